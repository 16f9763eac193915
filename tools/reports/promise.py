"""The default recipe's promises over every group, and what each score feature is worth."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.recipes.pocket import model
from tools import corpora
from tools.calibration import back_end, gathering, ways
from tools.calibration.back_end import Fitted
from tools.calibration.gathering import NEAR_MISS, Group
from tools.edited_phrases import CHANGED
from tools.reports.pages import percent, write_table

CONDITIONS = ("clean", "moved", "talk")
_POOLED_SHARES, _GROUP_SHARES = FALSE_ACCEPTS[:3], FALSE_ACCEPTS[3:]


@cache
def fitting_groups() -> list[Group]:
    return gathering.for_fitting()


@cache
def without_set(name: str) -> Fitted:
    """Weights and thresholds from the other three sets."""
    return back_end.fit([group for group in fitting_groups() if group.set != name])


def shipped() -> Fitted:
    return Fitted.of(model.load().back_ends["pocket"])


def write() -> None:
    judging = gathering.kept(w for name in corpora.FOUR_SETS for w in ways.for_judging(name))
    groups = [*fitting_groups(), *judging]
    _write_strangers([group for group in groups if IMPOSTOR in group.trials])
    _write_wrong_words(groups)
    _write_added_takes(groups)


def _write_strangers(groups: Sequence[Group]) -> None:
    heads = [f"{100 * share:g}" for share in FALSE_ACCEPTS]
    table = [["Promised, %", "Groups", *heads, "2, set left out", "5, set left out"]]
    for kind in dict.fromkeys(group.kind for group in groups):
        own = [group for group in groups if group.kind == kind]
        sizes = [group.size(IMPOSTOR) for group in own]
        shares = [
            *(
                np.average([shipped().passing(g, IMPOSTOR, s) for g in own], weights=sizes)
                for s in _POOLED_SHARES
            ),
            *(max(shipped().passing(g, IMPOSTOR, s) for g in own) for s in _GROUP_SHARES),
            *(max(without_set(g.set).passing(g, IMPOSTOR, s) for g in own) for s in _GROUP_SHARES),
        ]
        table.append([kind.capitalize(), str(len(own)), *(percent(each, 2) for each in shares)])
    write_table("accuracy.md", "promise", table)


def _write_wrong_words(groups: Sequence[Group]) -> None:
    table = [["Worst group, %", "Limit", "Pass", "Pass, set left out", "Right ones that pass"]]
    for kind, most in {**back_end.WRONG_WORDS, NEAR_MISS: None}.items():
        own = [group for group in groups if kind in group.trials]
        worst = max(own, key=lambda group: shipped().passing(group, kind))
        right = [shipped().passing(g, TARGET) for g in own if g.kind == "joined words"]
        table.append(
            [
                kind.replace("_", " ").capitalize(),
                "" if most is None else f"{100 * most:g}",
                percent(shipped().passing(worst, kind)),
                percent(max(without_set(group.set).passing(group, kind) for group in own)),
                f"{percent(min(right), 0)} to {percent(max(right), 0)}" if right else "",
            ]
        )
    write_table("accuracy.md", "wrong words", table)


def _write_added_takes(groups: Sequence[Group]) -> None:
    table = [["Owners refused, %", "Five clean takes", "And three from the door"]]
    for place in ("door", "clean", "another room"):
        cells = [
            np.mean(
                [
                    _refused(without_set(g.set), g)
                    for g in groups
                    if (g.kind, g.detail) == (kind, place)
                ]
            )
            for kind in ("before adding", "takes added")
        ]
        table.append([place.capitalize(), *(percent(float(cell)) for cell in cells)])
    write_table("accuracy.md", "added takes", table)


def write_features() -> None:
    """Each row is fitted four times, each without a set, and judged on that set."""
    voice, phrase, groups = back_end.VOICE_FEATURES, back_end.PHRASE_FEATURES, fitting_groups()
    choices = {
        "Nothing": (voice, phrase),
        **{f"Voice: `{name}`": ([n for n in voice if n != name], phrase) for name in voice},
        **{f"Phrase: `{name}`": (voice, [n for n in phrase if n != name]) for name in phrase},
    }
    refused = ("Owners refused: clean", "Moved", "Talk", "Joined words")
    table = [["Removed; %", *refused, "Most strangers in", "Most with a word changed"]]
    for name, features in choices.items():
        fits = {
            left_out: back_end.fit([g for g in groups if g.set != left_out], *features)
            for left_out in corpora.FOUR_SETS
        }
        cells = [
            *(
                float(np.mean([_refused(fits[g.set], g) for g in groups if g.kind == c]))
                for c in (*CONDITIONS, "joined words")
            ),
            *(max(fits[g.set].passing(g, kind) for g in groups) for kind in (IMPOSTOR, CHANGED)),
        ]
        table.append([name, *(percent(float(cell)) for cell in cells)])
    write_table("accuracy.md", "features", table)


def _refused(fitted: Fitted, group: Group) -> float:
    return 1 - fitted.passing(group, TARGET)
