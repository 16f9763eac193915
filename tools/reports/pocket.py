"""The default recipe's error rates on each set, which is left out of its own calibration."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import combinations

import numpy as np

from pocketsv import limits
from pocketsv.decision import Reason
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation import plots
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE, Run, Trial
from pocketsv.recipes.pocket import model
from pocketsv.recipes.pocket.back_end import BackEnd
from pocketsv.recipes.pocket.password import Pocket
from tools import conditions, corpora
from tools.calibration import gathering, ways
from tools.calibration.gathering import Group
from tools.reports import promise
from tools.reports.pages import DOCS, percent, write_table
from tools.reports.promise import CONDITIONS


def run(rows: Sequence[Row], load: conditions.Loader = corpora.load) -> Run:
    return Run(rows, Pocket(), limits.DEFAULT_FALSE_ACCEPT, load=load, keep_terms=True)


@cache
def natural(name: str) -> Run:
    return run(corpora.passwords(name))


@cache
def enrolled(name: str) -> dict[Row, Voiceprint]:
    made = run([row for row in corpora.passwords(name) if row.enrols]).voiceprints
    return {owner: voiceprint for owner, voiceprint in made.items() if voiceprint}


def is_impostor(trial: Trial) -> bool:
    return trial.kind == IMPOSTOR and trial.owner.sex == trial.test.sex


def accepted(trials: Sequence[Trial]) -> float:
    return float(np.mean([trial.reason is Reason.ACCEPTED for trial in trials]))


def write_refusals() -> None:
    refusals = {name: _refusals(name) for name in corpora.FOUR_SETS}
    table = [["Owners refused once / twice in a row, %", "Clean", "Moved", "Over talk"]]
    mean = np.mean(list(refusals.values()), axis=0).tolist()
    for name, cells in {**refusals, "Mean": mean}.items():
        label = "**Mean**" if name == "Mean" else f"`{name}`"
        table.append([label, *(" / ".join(percent(each, 0) for each in pair) for pair in cells)])
    write_table("../README.md", "refusals", table)


@contextmanager
def _calibrated_without(name: str) -> Iterator[None]:
    back_ends = model.load().back_ends
    others = [group for group in promise.fitting_groups() if group.set != name]
    shipped = back_ends["pocket"]
    back_ends["pocket"] = BackEnd(**promise.without_set(name).to_fields(others, 0))
    try:
        yield
    finally:
        back_ends["pocket"] = shipped


def _refusals(name: str) -> list[list[float]]:
    """Through the product's own enrolment and decision. A refused enrolment refuses every try."""
    way = ways.as_recorded(name)
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in way.rows:
        rows[row.speaker, row.phrase].append(row)
    tries: dict[str, list[list[bool]]] = defaultdict(list)
    with _calibrated_without(name):
        for takes in gathering.takes_of(way.rows):
            trials = run(rows[takes[0].speaker, takes[0].phrase], way.load).trials
            for condition in CONDITIONS:
                own = [trial for trial in trials if trial.test.condition == condition]
                tries[condition].append([trial.reason is not Reason.ACCEPTED for trial in own])
    return [
        [
            float(np.mean([all(run) for own in tries[c] for run in combinations(own, count)]))
            for count in (1, 2)
        ]
        for c in CONDITIONS
    ]


def write_equal_errors() -> None:
    table = [["Clean / moved / talk, %", "Impostor EER", "Wrong-phrase EER"]]
    figure = plots.new_figure(16, 4.4)
    for axes, name in zip(figure.subplots(1, 4), corpora.FOUR_SETS, strict=True):
        groups = [g for g in promise.fitting_groups() if g.set == name and g.kind in CONDITIONS]
        curves = [{g.kind: _tradeoff(g, kind) for g in groups} for kind in (IMPOSTOR, WRONG_PHRASE)]
        cells = [" / ".join(percent(each[c].equal_error()) for c in CONDITIONS) for each in curves]
        table.append([f"`{name}`", *cells])
        plots.draw_det(axes, curves[0], name)
    (DOCS / "det-passwords.png").write_bytes(plots.to_png(figure))
    write_table("accuracy.md", "sets", table)


def _tradeoff(group: Group, against: str) -> Tradeoff:
    scores = promise.without_set(group.set).scores
    return Tradeoff(
        *(
            np.append(scores(group.trials[kind]), [-np.inf] * group.unheard[kind])
            for kind in (TARGET, against)
        )
    )
