"""What an enrolment take must pass whatever the others are like, and what most of them must."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import median
from pocketsv.engine import analysis
from pocketsv.features import frames, speech
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Recipe, Take

_CLIPPED_SHARE = 0.1
# A hoarse voice has a take as low as a whisper's now and then, but seldom most of its takes.
_WHISPERED_TAKE, _WHISPERED_TAKES = 0.16, 0.19
_LEAST_PHRASE_MS = 200
_EDGE_MS, _FULL_VOICE_SHARE = 10, 0.45
_MOST_PAUSE_MS = speech.PAUSE_MS - 200  # the pause will be longer on some days
_WORD_MS, _WORD_DB_Q2 = 200, 4 * 15  # a briefer or fainter sound is no part of the phrase

_WHISPERED = "is whispered, or is not speech, and would let strangers in: say it aloud"
_NOT_SPEECH = "does not sound like speech: say your phrase, close to the microphone"
_TOO_SHORT = "is too short to tell a voice by: say a whole word, or better, several"


class Fault(NamedTuple):
    take: int
    problem: str


def why_no_phrase(heard: analysis.Analysis) -> str:
    if 0 < 1000 * heard.sound.seconds < _LEAST_PHRASE_MS:
        return _TOO_SHORT
    return "is silent, or holds no speech: speak up, or check the microphone"


def problem_with(
    recipe: Recipe[Any], heard: analysis.Analysis, phrase: Span, periodicity: float
) -> str | None:
    if analysis.clipped_share(heard.between(phrase, recipe.frame_ms)) > _CLIPPED_SHARE:
        return "is badly clipped: move back, or lower the microphone's gain"
    if periodicity < _WHISPERED_TAKE:
        return _WHISPERED
    if not recipe.is_speech([heard.rows[phrase.slice]]):
        return _NOT_SPEECH
    seconds = phrase.length * recipe.frame_ms / 1000
    if not recipe.free_speech and seconds > limits.PHRASE_SECONDS:
        return (
            f"lasts {seconds:.1f} s and a phrase may last {limits.PHRASE_SECONDS} s:"
            " say it once, somewhere quiet"
        )
    return None


def cut_off(end: str) -> str:
    return f"is cut off at the {end}: record it with a moment of silence either side"


def unvoiced(
    recipe: Recipe[Any], takes: Sequence[Take], periodicities: Sequence[float]
) -> Fault | None:
    if median(periodicities) < _WHISPERED_TAKES:
        return Fault(int(np.argmin(periodicities)), _WHISPERED)
    if not recipe.is_speech([take.rows[take.phrase.slice] for take in takes]):
        return Fault(0, _NOT_SPEECH)
    return None


def fragments(recipe: Recipe[Any], takes: Sequence[Take]) -> Fault | None:
    """Takes that are all too short, or all cut alike, so that none stands out from the rest."""
    lengths_ms = [take.phrase.length * recipe.frame_ms for take in takes]
    if median(lengths_ms) < _LEAST_PHRASE_MS:
        return Fault(int(np.argmin(lengths_ms)), _TOO_SHORT)
    # A word can begin in full voice, but it dies away before it ends.
    shares = [edge_share(take, "end") for take in takes]
    if len(takes) >= limits.LEAST_TAKES and median(shares) > _FULL_VOICE_SHARE:
        return Fault(int(np.argmax(shares)), cut_off("end"))
    return None


def edge_share(take: Take, end: str) -> float:
    """The swing of the waveform at its "start" or "end", as a share of its whole swing."""
    samples, rate = take.recording.sound()
    width = rate * _EDGE_MS // 1000
    return float(np.ptp(samples[:width] if end == "start" else samples[-width:]) / np.ptp(samples))


def longest_pause_ms(recipe: Recipe[Any], heard: analysis.Analysis) -> int:
    """Between two words of a take."""
    flags, level_q2 = recipe.speech(heard.rows), heard.rows[:, frames.LEVEL]
    faint_q2 = level_q2[flags].max() - _WORD_DB_Q2
    words = [
        span
        for span in speech.utterances(flags, recipe.frame_ms, _MOST_PAUSE_MS, _WORD_MS)
        if level_q2[span.slice].max() > faint_q2
    ]
    return recipe.frame_ms * max((b.start - a.stop for a, b in pairwise(words)), default=0)


def paused(pauses_ms: Sequence[int]) -> Fault | None:
    """A long pause in most takes belongs to the phrase, and would end it at a microphone."""
    if median(pauses_ms) < _MOST_PAUSE_MS:
        return None
    index = int(np.argmax(pauses_ms))
    return Fault(
        index,
        f"has a pause of {pauses_ms[index] / 1000:.1f} s, at which a microphone would stop"
        f" listening: say the phrase once, with no pause over {_MOST_PAUSE_MS / 1000} s",
    )
