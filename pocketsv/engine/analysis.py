"""Audio, analysed once by a recipe's front end, and what can be said of its quality."""

from collections.abc import Iterable
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from pocketsv.arrays import Int16
from pocketsv.audio.sound import Sound
from pocketsv.features import speech
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Recipe

ENDS = ("start", "end")
_EDGE_MS = 60
_SHORT_SHARE = 0.8  # of the phrase's usual length
INNER_PAUSE_MS = 1500  # the longest pause that a phrase in a file may hold


class Analysis(NamedTuple):
    sound: Sound
    rows: Int16
    utterances: list[Span]
    lead_ms: int = 0  # the frames count from this long before the sound

    @property
    def spoken(self) -> Span:
        return Span(self.utterances[0].start, self.utterances[-1].stop)

    def between(self, span: Span, frame_ms: int) -> Sound:
        return self.sound.between(*self.times_ms(span, frame_ms))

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


def ends_broken_into(spoken: Span, frames: int, usual_frames: int, frame_ms: int) -> list[str]:
    """Those ENDS of a recording that its speech touches, if it is short of its usual length."""
    if spoken.length >= _SHORT_SHARE * usual_frames:
        return []
    near = _EDGE_MS // frame_ms
    return list(compress(ENDS, (spoken.start <= near, spoken.stop >= frames - near)))


def clipped_share(sound: Sound) -> float:
    """The share of samples on the waveform's highest or lowest plateau."""
    if not len(samples := sound.samples):
        return 0
    top, bottom = samples.max(), samples.min()
    margin = 0.01 * (top - bottom)
    return np.count_nonzero((samples > top - margin) | (samples < bottom + margin)) / len(samples)
