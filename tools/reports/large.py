"""`large` beside `pocket` and CAM++ alone, on `large`'s own trials."""

import time
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.engine import enrolment, scoring
from pocketsv.errors import TakeError
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.recipes.large import network
from pocketsv.recipes.large.base import FEATURE
from pocketsv.recipes.pocket import model
from tools import conditions, corpora
from tools.calibration import back_end, gathering, large
from tools.calibration.back_end import Fitted
from tools.calibration.gathering import Features, Group
from tools.reports.pages import percent, write_table

_CONDITIONS = ("clean", "moved", "talk")
_TIMED = 4  # speakers of each set


@cache
def _groups() -> list[Group]:
    return large.groups(corpora.ROOT, corpora.WORK)


@cache
def without_set(name: str) -> dict[str, Fitted]:
    pocket = back_end.fit([group for group in gathering.for_fitting() if group.set != name])
    return {"pocket": pocket, "large": large.fit([g for g in _groups() if g.set != name], pocket)}


def write() -> None:
    _write_passwords()
    _write_time()
    _write_promise()


def _write_passwords() -> None:
    by_condition = [[g for g in _groups() if g.kind == kind] for kind in _CONDITIONS]

    def row(name: str, figure: Callable[[Group], float]) -> list[str]:
        return [name, *(percent(float(np.mean([*map(figure, each)]))) for each in by_condition)]

    def refused(recipe: str, group: Group) -> float:
        return 1 - without_set(group.set)[recipe].passing(group, TARGET)

    def eer(recipe: str, group: Group) -> float:
        return _eer(without_set(group.set)[recipe].scores, group)

    table = [["Mean of the four sets", "Clean", "Moved", "Talk"]]
    table += [row(f"Owners refused: `{r}`", partial(refused, r)) for r in ("pocket", "large")]
    table += [row(f"Impostor EER: `{r}`", partial(eer, r)) for r in ("pocket", "large")]
    table.append(row("Impostor EER: its CAM++ cosine alone", partial(_eer, lambda t: t[FEATURE])))
    write_table("large.md", "passwords", table)


def _eer(scores: Callable[[Features], Floats], group: Group) -> float:
    own, others = (scores(group.trials[kind]) for kind in (TARGET, IMPOSTOR))
    return Tradeoff(own, others).equal_error()


def _write_promise() -> None:
    groups = [group for group in _groups() if IMPOSTOR in group.trials]
    shipped = Fitted.of(model.load().back_ends["large"])
    table = [["%", "Groups", "As shipped", "With the set left out of the fit"]]
    for kind in dict.fromkeys(group.kind for group in groups):
        own = [group for group in groups if group.kind == kind]
        worst = (
            max(shipped.passing(group, IMPOSTOR) for group in own),
            max(without_set(group.set)["large"].passing(group, IMPOSTOR) for group in own),
        )
        table.append([kind.capitalize(), str(len(own)), *map(percent, worst)])
    write_table("large.md", "promise", table)


def _write_time() -> None:
    seconds = [_seconds(name) for name in corpora.FOUR_SETS]
    table = [
        ["", *(f"`{name}`" for name in corpora.FOUR_SETS)],
        ["`large`, ms", *(f"{1000 * ours:.0f}" for ours, _ in seconds)],
        ["Against CAM++ alone", *(f"{ours / alone:.2f}" for ours, alone in seconds)],
    ]
    write_table("large.md", "time", table)


def _seconds(name: str) -> Sequence[float]:
    """Each recording is new to both, and they take turns to go first."""
    rows = conditions.clean(corpora.passwords(name))
    every, totals = gathering.takes_of(rows), np.zeros((_TIMED, 2))
    for total, takes in zip(totals, every[:: len(every) // _TIMED], strict=False):
        try:
            made = enrolment.enroll(map(corpora.load, takes[:3]), recipe="large")
        except TakeError:
            continue
        tests = [r for r in rows if not r.enrols and r[1:3] == takes[0][1:3]][:2]
        for turn, sound in enumerate(map(corpora.load, tests)):
            jobs = (
                partial(scoring.verify, made, sound),
                partial(network.load().embed, sound.samples),
            )
            for which in (turn, 1 - turn):
                started = time.process_time()
                jobs[which]()
                total[which] += (time.process_time() - started) / len(tests)
    return list(totals[totals.any(axis=1)].mean(axis=0))
