"""Zamalloa et al.'s experiments on `free-speech/`, and `pocket` beside them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.evaluation import manifest, plots
from pocketsv.evaluation.figures import Condition
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.rates import TARGET_PRIOR
from pocketsv.evaluation.report import by_condition
from pocketsv.evaluation.trials import Run, Trial
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe
from pocketsv.recipes.zamalloa import SSM_SIZES, Zamalloa
from tools import corpora
from tools.reports.pages import DOCS, percent, write_table
from tools.reports.rescoring import rescored
from tools.training.corpus import RATE

_ALPHAS = [tenths / 10 for tenths in range(11)]
_FOREIGN = ("music", "noise", "telephone")


def write() -> None:
    rows = manifest.read(corpora.ROOT / "free-speech/manifest.csv")
    enrolled = {row.speaker for row in rows if row.enrols}
    foreign = [
        Row(str(p), "", "", False, "music" if p.parent.name == "music" else "noise", "")
        for p in corpora.noises()
    ]
    foreign += [r._replace(condition="telephone") for r in rows if r.speaker not in enrolled]

    by_size = [_measured(_run(rows, Zamalloa(alpha=0, ssm_size=size))) for size in SSM_SIZES]
    write_table(
        "papers.md",
        "ssm sizes",
        [["SSM components", *SSM_SIZES], ["Open-set EER", *map(_eer, by_size)]],
    )

    runs = {ubm: _run(rows + foreign, Zamalloa(ubm)) for ubm in ("small", "large")}
    mixed = {(ubm, alpha): _mixed(runs[ubm], alpha) for ubm in runs for alpha in _ALPHAS}
    measured = {key: _measured(trials) for key, trials in mixed.items()}
    sweep = [
        [f"{ubm.capitalize()} UBM", *(_eer(measured[ubm, alpha]) for alpha in _ALPHAS)]
        for ubm in runs
    ]
    write_table("papers.md", "alpha sweep", [["Alpha", *_ALPHAS], *sweep])

    published = {
        "Large UBM": (1.0, "47.5 / 4.7"),
        "SSM": (0.0, "0 / 0"),
        "Both, alpha 0.9": (0.9, "0 / 0.6"),
    }
    table = [
        [
            "Normalised by",
            "Least cost x 100",
            "Music",
            "Noise",
            "Telephone band",
            "Published: music / telephone",
        ]
    ]
    for name, (alpha, theirs) in published.items():
        cost = percent(measured["large", alpha].figures["least_detection_cost"].value)
        table.append([name, cost, *_foreign_accepts(mixed["large", alpha], enrolled), theirs])
    write_table("papers.md", "foreign sounds", table)

    curves = {
        "SSM": measured["small", 0],
        "small UBM": measured["small", 1],
        "large UBM": measured["large", 1],
    }
    table = [["Recipe", "Open-set EER, 3 s", "1.5 s", "Owners missed, 3 s", "Strangers named, 3 s"]]
    for name in ("zamalloa", "pocket"):
        recipe = registry.choose(name, free_speech=True)
        curves[name] = whole = _measured(_run(rows, recipe))
        brief = _measured(_run(rows, recipe, seconds=1.5))
        shares = (
            percent(whole.figures[key].value) for key in ("owners_missed", "strangers_accepted")
        )
        table.append([f"`{name}`", _eer(whole), _eer(brief), *shares])
    write_table("accuracy.md", "free speech", table)
    tradeoffs = {name: condition.tradeoffs["open_set"] for name, condition in curves.items()}
    (DOCS / "det-free-speech.png").write_bytes(plots.det(tradeoffs, "Open-set identification, 3 s"))


def _run(rows: Sequence[Row], recipe: Recipe[Any], seconds: float = 3) -> list[Trial]:
    def load(row: Row) -> Sound:
        if row.condition == "telephone":
            return corpora.load(row).resampled(8000).resampled(RATE)
        return (
            corpora.load(row) if row.enrols else corpora.load(row).between(0, round(1000 * seconds))
        )

    return Run(rows, recipe, limits.DEFAULT_FALSE_ACCEPT, load=load, keep_terms=True).trials


def _mixed(trials: list[Trial], alpha: float) -> list[Trial]:
    weights: Mapping[str, float] = {"speaker": 1, "ubm": -alpha, "source_model": alpha - 1}
    return [rescored(trial, weights) for trial in trials]


def _measured(trials: list[Trial]) -> Condition:
    return by_condition([t for t in trials if t.test.condition not in _FOREIGN], resamples=0)[
        "clean"
    ]


def _eer(condition: Condition) -> str:
    return percent(condition.figures["open_set_eer"].value)


def _foreign_accepts(trials: list[Trial], enrolled: set[str]) -> list[str]:
    """At the threshold that costs least on the ordinary tests, as in the paper."""
    best = {trial.test: trial for trial in sorted(trials, key=lambda trial: trial.score)}.values()
    clean = [trial for trial in best if trial.test.condition == "clean"]
    owners = np.array(
        [t.score if t.kind == "target" else -np.inf for t in clean if t.test.speaker in enrolled]
    )
    strangers = np.array([t.score for t in clean if t.test.speaker not in enrolled])
    threshold = min(
        owners,
        key=lambda t: (
            TARGET_PRIOR * np.mean(owners < t) + (1 - TARGET_PRIOR) * np.mean(strangers >= t)
        ),
    )
    return [
        percent(float(np.mean([t.score >= threshold for t in best if t.test.condition == kind])))
        for kind in _FOREIGN
    ]
