"""A plain wake word: an enrolled phrase, in any voice. It lets nobody in."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.engine import household
from pocketsv.engine.household import Member, Trial
from pocketsv.engine.spotter import Spotter
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.recipes.base import PasswordRecipe, Recipe

_TOLERATED_TAKES = 1  # any two phrases may have one take that passes for the other


class Wake(NamedTuple):
    speaker: str | None  # if the voice is surely theirs; no guard stands behind it


class WakeSpotter:
    """Fed as a `Spotter` is. `members` is asked afresh whenever there is something to hear."""

    def __init__(
        self, rate: int, members: Callable[[], Sequence[Member]], false_accept: float
    ) -> None:
        self._members, self._false_accept = members, false_accept
        self._spotter = Spotter(rate, lambda: [member.voiceprint for member in members()])

    def feed(self, block: Floats, last: bool = False) -> Wake | None:
        if (spotted := self._spotter.feed(block, last)) is None:
            return None
        members, sound = self._members(), spotted.sound
        analyses = household.analyse(members, sound)
        if not any(map(_is_said, household.trials(members, sound, analyses))):
            return None
        self._spotter.use_up()
        self._spotter.rest()
        return Wake(household.identify(members, sound, self._false_accept, analyses).decision.name)


def hears_any_voice(recipe: Recipe[Any]) -> bool:
    """Whether it can tell the phrase apart from the voice, as a wake phrase needs."""
    return isinstance(recipe, PasswordRecipe) and recipe.name != "siohan"


def share_words(one: Voiceprint, other: Voiceprint) -> bool:
    """Whether either phrase is the other, or holds it, whoever said them. Both need their takes."""
    heard = sum(
        _is_said(trial)
        for said, listening in ((one, other), (other, one))
        for recording in said.recordings
        for trial in household.trials([Member("", listening)], recording.sound())
    )
    return heard > _TOLERATED_TAKES


def _is_said(trial: Trial) -> bool:
    recipe = trial.recipe
    if isinstance(recipe, PasswordRecipe) and hears_any_voice(recipe):
        return recipe.is_surely_said(trial.match)
    return trial.margin_q8(limits.MOST_FALSE_ACCEPT) >= 0
