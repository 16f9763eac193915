import json
import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

import pocketsv
from pocketsv.cli.main import COMMANDS
from pocketsv.shipped import examples
from tests.helpers import RATE, refusal, run, samples, save


def test_from_enrolment_to_removal(tmp_path):
    assert (
        run("enroll", "ada", *examples.TAKES).stdout == "enrolled: ada (5 takes, recipe pocket)\n"
    )
    assert "--replace" in refusal("enroll", "ada", *examples.TAKES)
    assert run("enroll", "ada", "--replace", *examples.TAKES[:3]).returncode == 0
    assert "4 takes" in run("enroll", "--add", "ada", examples.TAKES[3]).stdout
    done = run("verify", "ada", examples.OWNER)
    assert (done.returncode, done.stdout.startswith("accepted: ada"), done.stdout.count("\n")) == (
        0,
        True,
        1,
    )
    done = run("verify", "ada", examples.IMPOSTOR, "--json")
    decision = json.loads(done.stdout)
    assert (done.returncode, decision["accepted"], decision["reason"]) == (1, False, "wrong_voice")
    assert decision["score"] < decision["threshold"]
    assert run("identify", examples.WRONG_PHRASE).stdout.startswith("unknown: wrong phrase")
    assert [a["name"] for a in json.loads(run("history", "--json").stdout)["attempts"]] == [
        "ada",
        "ada",
        None,
    ]
    assert run("export", tmp_path / "out").returncode == run("remove", "ada").returncode == 0
    assert "nobody named 'ada'" in refusal("verify", "ada", examples.OWNER_AGAIN)
    assert run("--store", tmp_path / "other", "import", tmp_path / "out").returncode == 0
    assert run("identify", examples.OWNER_AGAIN, f"--store={tmp_path}/other").stdout.startswith(
        "accepted: ada"
    )


def test_score_shows_terms_changes_nothing_and_decides_nothing(store, tmp_path):
    before = Path(store.database.file).read_bytes()
    odd_name = save(tmp_path / "$\\frac$.wav", samples(examples.IMPOSTOR))
    done = run("score", "ada", examples.OWNER, odd_name, "--plot", tmp_path / "a.png")
    assert done.returncode == 0
    assert done.stdout.count("source_model") == 2
    assert "accept" not in done.stdout
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert Path(store.database.file).read_bytes() == before


@pytest.mark.parametrize(
    "name", ["李 明", "O'Neil \"; DROP TABLE takes;--", "../../x", "-rf", "--help", "=1+1", "$(id)"]
)
def test_names_stay_names(name, tmp_path):
    assert run("enroll", "--", name, *examples.TAKES[:3]).returncode == 0
    assert json.loads(run("verify", "--json", "--", name, examples.OWNER).stdout)["name"] == name
    assert [entry["name"] for entry in json.loads(run("list", "--json").stdout)] == [name]
    assert run("remove", "--", name).returncode == 0
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["store", "store.sqlite3"]


def test_two_spellings_of_an_accent_are_one_name():
    pocketsv.Store().enroll("Zoë", examples.TAKES)
    assert run("verify", unicodedata.normalize("NFD", "Zoë"), examples.OWNER).returncode == 0


@pytest.mark.parametrize("name", ["--help", "-h"])
def test_a_name_spelt_like_an_option_never_exits_as_accepted(name):
    assert run("verify", name, examples.OWNER).returncode == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["enrol"], "no command"),
        (["verify"], "NAME"),
        (["enroll", "-bo"], "put -- before"),
        (["enroll", "a\nb", *examples.TAKES], "control character"),
        (["enroll", " ", *examples.TAKES], "blank"),
        (["enroll", "bo", *examples.TAKES[:2], "gone.wav"], "take 3"),
        (["enroll", "bo", "--add", examples.OWNER], "nobody named"),
        (["enroll", "bo", "--anti-model", "5-state", *examples.TAKES], "no option anti_model"),
        (["enroll", "bo", "--recipe", "siohan", "--alpha", "2", *examples.TAKES], "alpha"),
        (["enroll", "bo", "--recipe", "siohan", "--free-speech", examples.OWNER], "for passwords"),
        (["verify", "ada", examples.OWNER, "--false-accept", "10%"], "0.1% to 5%"),
        (["list", "--store", __file__], "not a folder"),
        (["budget"], "--profile"),
        (["budget", "--profile", "pi-9"], "pi-4"),
    ],
)
def test_bad_input_gets_one_line(store, arguments, cause):
    assert cause in refusal(*arguments)


def test_an_error_in_json_is_not_accepted():
    assert json.loads(run("verify", "ada", "gone.wav", "--json").stdout)["accepted"] is False


def test_percentages_and_fractions_mean_the_same(store):
    thresholds = {
        json.loads(run("verify", "ada", examples.OWNER, "--json", "--false-accept", s).stdout)[
            "threshold"
        ]
        for s in ("1%", "1", "0.01")
    }
    assert thresholds == {store.verify("ada", examples.OWNER, false_accept=0.01).threshold}


def test_a_very_short_phrase_gets_advice(tmp_path):
    fading = [min(n / 1000, 1) for n in range(int(0.7 * RATE), 0, -1)]
    words = [
        save(tmp_path / f"{n}.wav", samples(path)[: len(fading)] * fading)
        for n, path in enumerate(examples.TAKES)
    ]
    done = run("enroll", "ada", *words)
    assert (done.returncode, "1.5 to 3 s" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy"),
        (["list"], "numpy"),
        (["history"], "numpy"),
        (["verify", "ada", examples.OWNER], "sounddevice"),
    ],
)
def test_commands_import_no_more_than_they_need(store, arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pocketsv", *arguments],
        env={**os.environ, "POCKETSV_DEBUG": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "argparse" in done.stderr, unwanted in done.stderr) == (0, True, False)


def test_every_command_has_help():
    assert all(
        f"usage: pocketsv {command}" in run(command, "--help").stdout for command in COMMANDS
    )


def test_the_store_is_in_the_users_data_folder(tmp_path):
    environment = {**os.environ, "POCKETSV_STORE": "", "XDG_DATA_HOME": str(tmp_path / "data")}
    run("enroll", "ada", *examples.TAKES, env=environment)
    assert len(pocketsv.Store(tmp_path / "data/pocketsv").list()) == 1
