import json
import re
from functools import cache

import numpy as np
import pytest

import pocketsv
from pocketsv import fixed, profiles
from pocketsv.cli.main import main
from pocketsv.device import budget, health
from pocketsv.shipped import examples
from tests.helpers import RATE, refusal, run, samples, save
from tools.arm import count, jobs

NAMES = ["handheld", "minimal", "pi-2", "pi-3", "pi-4", "pi-5", "pi-zero-2w", "pi-zero-w"]


def alike(name):
    """The first profile with the same worst case, so that each is measured once."""
    cases = {
        n: (p.recipe, p.longest_phrase, p.most_voiceprints)
        for n in NAMES
        for p in [profiles.load(n)]
    }
    return next(other for other in NAMES if cases[other] == cases[name])


@cache
def usage(name):
    return budget.measure(profiles.load(name))


instructions = cache(count.instructions)


def edited(tmp_path, name="pi-3", **values):
    text = profiles.load(name).text
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key} = .*", f"{key} = {json.dumps(value)}", text, count=1)
    (tmp_path / "own.toml").write_text(text)
    return tmp_path / "own.toml"


def assert_holds_and_bites(used, allowed):
    assert {
        name: value for name, value in used.items() if not value <= allowed[name] <= 1.5 * value
    } == {}


@pytest.mark.parametrize("name", NAMES)
def test_budgets_hold_at_the_worst_case_and_are_tight(name):
    used, allowed = usage(alike(name)).used, profiles.load(name).budgets
    of_passwords = allowed.keys() - profiles.VOCABULARY_BUDGETS
    assert set(used) == {budget for budget in of_passwords if "instructions" not in budget}
    assert_holds_and_bites(used, allowed)


def test_so_do_those_of_a_vocabulary():
    done = run("budget", "--words", "--json", "--profile", "handheld")
    used = {line["budget"]: line["used"] for line in json.loads(done.stdout)["budgets"]}
    peak = used.pop("working_memory")
    assert (done.returncode, set(used)) == (0, set(profiles.VOCABULARY_BUDGETS))
    for profile in (profiles.load(name) for name in NAMES if name != "minimal"):
        assert_holds_and_bites(used, profile.budgets)
        assert peak <= profile.budgets["working_memory"]


@pytest.mark.parametrize(
    ("name", "machine"),
    [(n, m) for n in NAMES for m in profiles.load(n).architectures if m != "armv6"],
)
def test_instruction_budgets_hold_and_are_tight(arm, name, machine):
    used = {
        f"{machine}_instructions.{job}": value
        for job, value in instructions(machine, alike(name)).items()
    }
    assert_holds_and_bites(used, profiles.load(name).budgets)


def test_the_instruction_count_follows_the_work(arm):
    small, large = (instructions("armhf", name)["verify"] for name in ("handheld", "pi-3"))
    with pytest.raises(AssertionError):
        assert_holds_and_bites(
            {"armhf_instructions.verify": large}, profiles.load("handheld").budgets
        )
    assert large > 1.5 * small


def test_a_typical_verification_takes_30_million_arm64_instructions_or_fewer(arm):
    assert instructions("arm64", "typical")["verify"] <= 30e6


def test_a_typical_verification_fits_its_memory(store, tmp_path):
    verify = jobs.typical()
    assert verify()
    assert budget.peak_bytes(verify) <= 2 << 20
    audio = save(tmp_path / "a.wav", np.resize(samples(examples.OWNER), 2 * RATE))
    assert budget.resident_bytes(["verify", "ada", audio]) <= 46 << 20


def test_code_that_grows_breaks_the_budgets(monkeypatch):
    product = fixed.product

    def wasteful(*given):
        ballast = np.ones(1 << 20)
        return [product(*given) for _ in ballast[:3]][0]  # noqa: RUF015

    monkeypatch.setattr(fixed, "product", wasteful)
    profile = profiles.load("handheld")
    broken = {line.budget for line in budget.measure(profile).against(profile) if line.exceeded}
    assert broken == {"working_memory", *(f"multiply_adds.{job}" for job in profiles.JOBS)}


@pytest.mark.parametrize("name", NAMES)
def test_a_larger_python_fails_the_check_only_where_the_board_cannot_hold_it(name):
    profile = profiles.load(name)

    def exceeds(resident):
        lines = budget.Usage({"resident_memory": resident}, {}).against(profile)
        return any(line.exceeded for line in lines)

    assert not exceeds(profile.budgets["resident_memory"] + (2 << 20))
    assert exceeds(profile.spare_memory + 1)


def test_on_its_own_board_the_jobs_are_timed(monkeypatch, capsys):
    monkeypatch.setattr(profiles, "board_model", lambda: "Raspberry Pi Zero W Rev 1.1")
    main(["budget", "--json", "--profile", "pi-zero-w"])
    report = json.loads(capsys.readouterr().out)
    assert (tuple(report["seconds"]), report["seconds_method"]) == (
        profiles.JOBS,
        "measured on this board",
    )


def test_every_measured_budget_can_fail_the_command(tmp_path):
    done = run("budget", "--profile", "handheld")
    assert (done.returncode, "estimate" in done.stdout) == (0, True)
    tight = {
        **dict.fromkeys((*profiles.MEMORY_BUDGETS, "spare_memory"), "1 kB"),
        **dict.fromkeys(profiles.JOBS, "1 k"),
    }
    done = run("budget", "--json", "--profile", edited(tmp_path, "handheld", **tight))
    measured = [line for line in json.loads(done.stdout)["budgets"] if line["used"] is not None]
    assert (done.returncode, [line["exceeded"] for line in measured]) == (1, [True] * 8)


@pytest.mark.parametrize(
    ("key", "value", "named"),
    [
        ("most_voiceprints", 1, "most_voiceprints would be 2, which is 1 over"),
        ("longest_phrase", "500 ms", "longest_phrase"),
        ("model_bytes", "100 kB", "model_bytes"),
        ("voiceprint_bytes", "1 kB", "voiceprint_bytes"),
        ("store_bytes", "1 MB", "store_bytes"),
        ("verify", "1 M", "multiply_adds.verify"),
        ("enroll", "1 M", "multiply_adds.enroll"),
    ],
)
def test_what_would_break_the_profile_is_refused_on_the_device(store, tmp_path, key, value, named):
    profile = edited(tmp_path, **{key: value})
    assert re.search(
        f"{named}.* the .* that profile own allows",
        refusal("enroll", "bo", *examples.TAKES, "--profile", profile),
    )
    if key != "enroll":
        other = pocketsv.Store(tmp_path / "other")
        other.enroll("bo", examples.TAKES)
        other.export(tmp_path / "bo")
        assert named in refusal("import", tmp_path / "bo", "--profile", profile)
    assert [entry.name for entry in store.list()] == ["ada"]


def test_the_minimal_profile_uses_no_shipped_model():
    store = pocketsv.Store(profile="minimal")
    assert store.enroll("ada", examples.TAKES).recipe.name == "siohan"
    with pytest.raises(pocketsv.BudgetError, match="model_bytes"):
        store.enroll("bo", examples.TAKES, recipe="pocket")


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("Raspberry Pi Zero W Rev 1.1", "pi-zero-w"),
        ("Raspberry Pi Zero 2 W Rev 1.0", "pi-zero-2w"),
        ("Raspberry Pi Compute Module Rev 1.0", "pi-zero-w"),
        ("Raspberry Pi Compute Module 0 Rev 1.0", "pi-zero-2w"),
        ("Raspberry Pi Compute Module 3 Plus Rev 1.0", "pi-3"),
        ("Raspberry Pi 2 Model B Rev 1.1", "pi-2"),
        ("Raspberry Pi 2 Model B Rev 1.2", "pi-zero-2w"),
        ("Raspberry Pi 3 Model B Plus Rev 1.3", "pi-3"),
        ("Raspberry Pi 400 Rev 1.0", "pi-4"),
        ("Raspberry Pi 5 Model B Rev 1.0\0", "pi-5"),
    ],
)
def test_a_pi_finds_its_profile(model, name, monkeypatch):
    monkeypatch.delenv("POCKETSV_PROFILE")
    monkeypatch.setattr(profiles, "board_model", lambda: model)
    assert pocketsv.Store().profile.name == name
    assert "dtoverlay=" in health.no_microphone(model).text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("store_bytes", "stor_bytes", "no key memory.stor_bytes: did you mean memory.store_bytes"),
        ('"5 s"', '"5 min"', "longest_phrase cannot be '5 min'.*ms, s"),
        ('"5 s"', "5", "longest_phrase.*unit"),
        ("most_voiceprints = 10", "", "most_voiceprints is missing"),
        ("= 10", "= -1", "over 0"),
        ('"pocket"', '"rocket"', "recipe.*siohan"),
        ("[memory]", "[memory", "line"),
    ],
)
def test_a_wrong_key_or_unit_is_named(tmp_path, old, new, cause):
    (tmp_path / "p.toml").write_text(profiles.load("pi-3").text.replace(old, new))
    with pytest.raises(pocketsv.FormatError, match=cause):
        profiles.load(str(tmp_path / "p.toml"))


def test_a_profile_as_windows_saves_it(tmp_path):
    expected = profiles.load("pi-3")
    text = (
        expected.text.replace("\n", "\r\n\r\n")
        .replace("[memory]", "[Memory]")
        .replace("recipe =", "RECIPE =")
    )
    (tmp_path / "pi-3.toml").write_text(text, encoding="utf-8-sig")
    assert profiles.load(str(tmp_path / "pi-3.toml"))[:-1] == expected[:-1]
    assert profiles.shipped_names() == NAMES
