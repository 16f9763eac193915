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

# Running talk gives endless chances to fit, but seldom a pause on both sides of a long phrase. So
# such a phrase wakes at a lower phrase ratio than an attempt needs.
_LONG_SECONDS, _SET_OFF_SLACK_Q8, _SET_OFF_DB = 1, 704, 8
_BEFORE_MS, _FAINT_MS, _AFTER_MS = 400, 60, 60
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
        is_long = trial.member.voiceprint.phrase_seconds >= _LONG_SECONDS
        fits = is_long and recipe.is_surely_said(trial.match, _SET_OFF_SLACK_Q8)
        return recipe.is_surely_said(trial.match) or (fits and _is_set_off(trial))
    return trial.margin_q8(limits.MOST_FALSE_ACCEPT) >= 0


def _is_set_off(trial: Trial) -> bool:
    """Whether it is quieter just before the phrase, and at the sound's end, than in the phrase."""
    sound, (start_ms, stop_ms) = trial.analysis.sound, trial.span_ms
    before = sound.between(start_ms - _BEFORE_MS, start_ms - _FAINT_MS).samples
    after = sound.samples[-_AFTER_MS * sound.rate // 1000 :]
    quiet = sound.between(start_ms, stop_ms).samples.var() / 10 ** (_SET_OFF_DB / 10)
    return all(part.var() < quiet for part in (before, after) if len(part))
