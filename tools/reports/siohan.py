"""Siohan et al.'s Tables 1 to 4, on the password sets."""

from collections.abc import Sequence

import numpy as np

from pocketsv import limits
from pocketsv.evaluation.figures import Condition
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.report import by_condition
from pocketsv.evaluation.trials import Run, Trial
from pocketsv.recipes.siohan import Siohan
from tools import corpora
from tools.reports.pages import percent, write_table
from tools.reports.rescoring import rescored

# Options, then the published raw and normalised EER for men, women and both.
_TABLES = {
    "1: 1-state": (Siohan("1-state", 5, 5, 1), "7.63 / 4.67", "9.38 / 6.59", "8.49 / 5.61"),
    "2: 5-state": (Siohan("5-state", 5, 5, 1), "7.63 / 5.62", "9.38 / 7.15", "8.49 / 6.37"),
    "3: 1-state, no EM for the customer": (
        Siohan("1-state", 0, 5, 1),
        "6.49 / 4.99",
        "7.69 / 6.62",
        "7.08 / 5.79",
    ),
    "4: reversed, no EM": (
        Siohan("reversed", 0, 0, 1),
        "6.49 / 5.29",
        "7.69 / 6.80",
        "7.08 / 6.03",
    ),
}


def write() -> None:
    sets = {name: corpora.passwords(name) for name in corpora.SETS}
    table = [
        [
            "Table",
            "Published",
            "Published, men",
            "Published, women",
            "mandarin",
            "arabic",
            "english",
            "english, men",
            "english, women",
        ]
    ]
    for title, (recipe, men, women, both) in _TABLES.items():
        cells = []
        for rows in sets.values():
            trials = _run([row for row in rows if row.condition == "clean"], recipe)
            trials = [
                t for t in trials if t.owner.sex == t.test.sex
            ]  # as in the paper, where known
            cells.append(_raw_and_normalised(trials))
        cells += [_raw_and_normalised([t for t in trials if t.owner.sex == sex]) for sex in "mf"]
        table.append([title, both, men, women, *cells])
    write_table("papers.md", "siohan tables", table)

    keys = ("individual_eer", "impostor_eer", "wrong_phrase_eer", "owners_refused")
    table = [
        [
            "Normalised by",
            "Individual EER",
            "Impostor EER",
            "Wrong-phrase EER",
            "Owners refused",
            "Impostors in, worst set",
        ]
    ]
    runs = [_run(rows, Siohan(alpha=0.5)) for rows in sets.values()]
    for alpha, title in ((1, "the anti-model"), (0.5, "both, alpha 0.5"), (0, "the SSM")):
        threshold = Siohan(alpha=alpha).threshold_q8(limits.DEFAULT_FALSE_ACCEPT) / 256
        weights = {"raw": 1, "anti_model": -alpha, "source_model": alpha - 1}
        measured = [
            by_condition([rescored(t, weights, threshold) for t in trials], resamples=0)
            for trials in runs
        ]
        cells = [
            " / ".join(
                percent(float(np.mean([m[c].figures[key].value for m in measured])))
                for c in ("clean", "moved")
            )
            for key in keys
        ]
        worst = max(
            c.figures.get("same_sex_impostors_accepted", c.figures["impostors_accepted"]).value
            for m in measured
            for c in m.values()
        )
        table.append([title, *cells, percent(worst)])
    write_table("papers.md", "siohan one threshold", table)


def _run(rows: Sequence[Row], recipe: Siohan) -> list[Trial]:
    """Without the few enrolments that are refused, since the paper has no such checks."""
    run = Run(rows, recipe, limits.DEFAULT_FALSE_ACCEPT, load=corpora.load, keep_terms=True)
    return [trial for trial in run.trials if run.voiceprints[trial.owner]]


def _raw_and_normalised(trials: list[Trial]) -> str:
    both = ([rescored(t, {"raw": 1}) for t in trials], trials)
    return " / ".join(
        percent(Condition(each, set(), 0).figures["individual_eer"].value, 2) for each in both
    )
