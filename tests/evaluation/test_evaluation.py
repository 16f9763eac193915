import csv
import json
import shutil

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

import pocketsv
from pocketsv.evaluation import manifest
from pocketsv.evaluation.figures import Condition
from pocketsv.evaluation.rates import Tradeoff, exact_interval
from pocketsv.evaluation.trials import Trial
from pocketsv.shipped import examples
from tests.helpers import afresh, hiss, run, save


@pytest.mark.parametrize("seed", range(5))
def test_rates_equal_scikit_learns_with_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    targets, others = rng.normal(2, 1, 200).round(1), rng.normal(0, 1, 900).round(1)
    weights = rng.integers(0, 3, 1100).astype(float)
    accepted, hit, _ = roc_curve(
        [1] * 200 + [0] * 900,
        np.r_[targets, others],
        sample_weight=weights,
        drop_intermediate=False,
    )
    tradeoff = Tradeoff(targets, others)
    assert tradeoff.equal_error(weights[:200], weights[200:]) == pytest.approx(
        np.interp(0, accepted - (1 - hit), accepted)
    )
    assert tradeoff.least_cost(weights[:200], weights[200:]) == pytest.approx(
        min(0.33 * (1 - hit) + 0.67 * accepted)
    )


def test_a_wrongly_named_target_is_missed_at_every_threshold():
    assert Tradeoff(np.array([-np.inf, 5, 5, 5]), np.zeros(4)).equal_error() == 0.25
    assert Tradeoff(np.ones(3), np.zeros(3)).equal_error() == 0
    assert Tradeoff(np.ones(3), np.ones(3)).equal_error() == 0.5


@pytest.mark.parametrize(("errors", "trials"), [(0, 1), (0, 4), (4, 4), (3, 10), (700, 40000)])
def test_exact_intervals_equal_scipys(errors, trials):
    expected = tuple(binomtest(errors, trials).proportion_ci())
    assert exact_interval(errors / trials, trials) == pytest.approx(expected, abs=1e-8)


def test_four_trials_without_an_error_prove_little():
    ada, bo = (manifest.Row("", name, "gate", False, "clean", "f") for name in ("ada", "bo"))
    trials = [Trial(ada, ada, 1, pocketsv.Reason.ACCEPTED, None)] * 40
    trials += [Trial(ada, bo, -1, pocketsv.Reason.WRONG_VOICE, None)] * 4
    figures = Condition(trials, {"ada"}).figures
    assert figures.pop("owners_refused") == pytest.approx((0, 0, 1 - 0.025 ** (1 / 40)))
    assert {"impostors_accepted", "impostor_eer", "individual_eer"} <= set(figures)
    for figure in figures.values():
        assert figure == pytest.approx((0, 0, 1 - 0.025 ** (1 / 4)))


@pytest.fixture
def listed(tmp_path):
    (tmp_path / "in").mkdir()
    lines = ["path,speaker,phrase,role,condition,sex"]
    for number, path in enumerate(examples.TAKES[:3]):
        shutil.copy(path, tmp_path / f"in/a{number}.flac")
        save(
            tmp_path / f"in/b{number}.wav", afresh(examples.IMPOSTOR, number) if number else hiss(1)
        )
        lines += [
            f"in/a{number}.flac,=ada,gate,enroll,clean,f",
            f"in/b{number}.wav,bo,gate,enroll,clean,f",
        ]
    for name, path, labels in (
        ("o", examples.OWNER, "=ada,gate"),
        ("i", examples.IMPOSTOR, "bo,gate"),
        ("w", examples.WRONG_PHRASE, "=ada,rain"),
    ):
        shutil.copy(path, tmp_path / f"in/{name}.flac")
        lines.append(f"in/{name}.flac,{labels},test,clean,f")
    (tmp_path / "m.csv").write_text("\n".join([*lines, "in/gone.wav,=ada,gate,test,clean,f\n"]))
    return tmp_path / "m.csv"


def test_failures_count_as_errors_and_scores_are_verifys(listed, tmp_path):
    done = run(
        "evaluate", listed, "--json", "--scores", tmp_path / "s.csv", "--plot", tmp_path / "d.png"
    )
    report = json.loads(done.stdout)
    clean = report["conditions"]["clean"]
    assert (len(report["failed_enrolments"]), len(report["failed_takes"])) == (1, 1)
    assert clean["trials"] == {
        "target": 3,
        "impostor": 3,
        "wrong_phrase": 1,
        "same_sex_impostor": 3,
    }
    assert clean["owners_refused"]["value"] == pytest.approx(2 / 3)
    assert clean["owners_refused"]["low"] < 2 / 3 < clean["owners_refused"]["high"]
    assert "testing 4/4" in done.stderr
    with (tmp_path / "s.csv").open() as file:
        first = next(csv.DictReader(file))
    assert first["speaker"] == "'=ada"
    assert (
        float(first["score"])
        == pocketsv.verify(pocketsv.enroll(examples.TAKES[:3]), examples.OWNER).score
    )
    assert (tmp_path / "d.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "Wrong-phrase EER"
        in run("evaluate", listed, "--recipe", "siohan", "--anti-model", "reversed").stdout
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: text.replace(",", "\t").replace("/", "\\"),
        lambda text: text.replace("path,speaker", "Path, SPEAKER ").replace(
            "test,clean,f", "Test,Clean,Female"
        ),
        lambda text: "My voices, 2027,,,\n\n" + text.replace("\n", ",\n,,,,,,\n"),
        lambda text: (
            "sep=;\n"
            + "\n".join(";".join(f'"{c}"' for c in reversed(r.split(","))) for r in text.split())
        ),
    ],
)
def test_manifests_as_spreadsheets_save_them(listed, resave):
    expected = manifest.read(listed)
    listed.write_bytes(resave(listed.read_text()).encode())
    assert manifest.read(listed) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: text.replace("role", "use").encode(), "no role column"),
        (lambda text: text.replace(",test,", ",trial,").encode(), "line 8 has the role 'trial'"),
        (lambda text: text.replace("rain", "").encode(), "line 10 has no phrase"),
        (lambda text: text.replace("rain", "rain, again").encode(), "line 10 has more cells"),
        (
            lambda text: text.replace("gone.wav", "o.flac").encode(),
            "line 11 lists the same file as line 8",
        ),
    ],
)
def test_ambiguous_manifests_are_named(listed, change, cause):
    listed.write_bytes(change(listed.read_text()))
    with pytest.raises(pocketsv.FormatError, match=cause):
        manifest.read(listed)
