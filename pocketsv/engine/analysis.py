"""Audio, analysed once by a recipe's front end, and what can be said of its quality."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pocketsv.arrays import Int16
from pocketsv.audio.sound import Sound
from pocketsv.features import frames, speech
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Recipe

_EDGE_MS = 40
_SURELY_CUT_DB, _PERHAPS_CUT_DB = 3, 20  # under the phrase's peak, at the recording's edge
INNER_PAUSE_MS = 1500  # the longest pause that a phrase in a file may hold


class Analysis(NamedTuple):
    sound: Sound
    rows: Int16
    utterances: list[Span]
    lead_ms: int = 0  # the frames count from this long before the sound

    @property
    def spoken(self) -> Span:
        return Span(self.utterances[0].start, self.utterances[-1].stop)

    def times_ms(self, edges: Iterable[int], frame_ms: int) -> list[int]:
        return [max(edge * frame_ms - self.lead_ms, 0) for edge in edges]


def analyse(recipe: Recipe[Any], sound: Sound) -> Analysis:
    return _analysis(recipe, sound, *recipe.frames_of_attempt(sound))


def analyse_take(recipe: Recipe[Any], sound: Sound) -> Analysis:
    """A take's frames count from its first sample, as those of its echoes do."""
    return _analysis(recipe, sound, recipe.frames_of(sound), 0)


def _analysis(recipe: Recipe[Any], sound: Sound, rows: Int16, lead_ms: int) -> Analysis:
    utterances = speech.utterances(recipe.speech(rows), recipe.frame_ms, INNER_PAUSE_MS)
    return Analysis(sound, rows, utterances, lead_ms)


def phrase_in(recipe: Recipe[Any], heard: Analysis) -> Span | None:
    """What to learn from a take: all its speech, or for a password its longest utterance."""
    if not heard.utterances:
        return None
    return heard.spoken if recipe.free_speech else max(heard.utterances, key=lambda u: u.length)


def cut_end(rows: Int16, phrase: Span, frame_ms: int, surely: bool) -> str | None:
    """The end, "start" or "end", at which the recording breaks into the phrase.

    Trimmed audio and pops look much the same, so `surely` asks for a sustained sound at the peak.
    """
    level_q2, near = rows[:, frames.LEVEL], _EDGE_MS // frame_ms
    depth_db, width = (_SURELY_CUT_DB, near) if surely else (_PERHAPS_CUT_DB, 1)
    loud_q2 = frames.percentile(level_q2[phrase.slice], 90) - 4 * depth_db
    if phrase.start <= near and level_q2[:width].min() > loud_q2:
        return "start"
    return "end" if phrase.stop >= len(rows) - near and level_q2[-width:].min() > loud_q2 else None
