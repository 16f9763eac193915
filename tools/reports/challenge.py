"""The spoken challenge: owners, strangers who say the right words, and recorded answers."""

from collections.abc import Sequence

import numpy as np

from pocketsv import limits
from pocketsv.recipes import registry
from pocketsv.recipes.calibration import threshold_q8
from pocketsv.recipes.pocket import words
from tools import answers
from tools.answers import CLEAN, MOVED, OWNER, SETS, STRANGER, WAYS, Terms
from tools.calibration import words as fitting
from tools.reports.pages import percent, write_table

_STRANGERS = {
    CLEAN: "clean",
    MOVED: "moved",
    answers.KITCHEN: "all through the worst room",
    answers.ROOMS: "all through another room",
    answers.PHONE_BAND: "all at phone band",
}
_RECORDED = {
    answers.OTHER_PROMPT: "to another prompt",
    answers.ONE_WORD: "to one that differs in one word",
    answers.NEAR_MISS: "to one that differs by a near miss",
    answers.EXTRA_WORD: "with one more word in it",
}


def write(recipe: str = "pocket") -> None:
    """Each cell has the shipped thresholds; some also have those of the other two sets."""
    groups, default = answers.groups(recipe), limits.DEFAULT_FALSE_ACCEPT
    left_out_q8 = {
        name: threshold_q8(fitting.fit([g for g in groups if g.set != name]), default)
        for name in SETS
    }

    def row(label: str, kind: str, ways: Sequence[str], share: float = default) -> list[str]:
        cells = [label]
        for name in SETS:
            own = [group for group in groups if group.set == name and group.way in ways]
            trials = [terms for group in own for terms in group.trials.get(kind, ())]
            bounds_q8 = [words.threshold_q8(registry.choose(recipe), share)]
            if kind in (OWNER, STRANGER) and share == default:
                bounds_q8.append(left_out_q8[name])
            cells.append(_errors(trials, bounds_q8, kind == OWNER))
        return cells

    table = [
        [f"`{recipe}`, %", *(f"`{name}`" for name in SETS)],
        *(row(f"Owners refused, {way}", OWNER, [way]) for way in (CLEAN, MOVED)),
        *(row(f"Strangers in, {label}", STRANGER, [way]) for way, label in _STRANGERS.items()),
        *(
            row(
                f"Strangers in, all of those, with {100 * share:g}% promised", STRANGER, WAYS, share
            )
            for share in (0.005, 0.05)
        ),
        *(row(f"The owner's answer {label}", kind, WAYS) for kind, label in _RECORDED.items()),
    ]
    write_table("challenge.md", recipe, table)


def _errors(trials: Terms, thresholds_q8: Sequence[int], should_pass: bool) -> str:
    if not trials:
        return "none"
    scores_q8 = np.array([words.score_q8(terms) if terms else -np.inf for terms in trials])
    shares = [percent(np.mean((scores_q8 >= each) != should_pass)) for each in thresholds_q8]
    return f"{' / '.join(shares)} of {len(trials)}"
