"""What a new enrolment take must pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pocketsv import fixed, limits
from pocketsv.arrays import Int16, Ints
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.features.periodicity import periodicity
from pocketsv.features.speech import Span
from pocketsv.models import decoder, fitting
from pocketsv.recipes.base import PasswordRecipe, Recipe, Take

_CLIPPED_SHARE = 0.1
_SHORT_SHARE, _UNLIKE_SHARE = 0.7, 0.47  # of the other takes' length, and likeness
_MARGIN_MS = 160
_STATES = 25
_UNIT = 128
# A hoarse voice has a take as low as a whisper's now and then, but seldom most of its takes.
_WHISPERED_TAKE, _WHISPERED_TAKES = 0.16, 0.19
_WHISPERED = "is whispered, or is not speech, and would let strangers in: say it aloud"


def problem_with(recipe: Recipe[Any], heard: analysis.Analysis, phrase: Span | None) -> str | None:
    if phrase is None:
        return "is silent, or holds no speech: speak up, or check the microphone"
    said = heard.sound.between(*(at * recipe.frame_ms for at in phrase))
    if clipped_share(said) > _CLIPPED_SHARE:
        return "is badly clipped: move back, or lower the microphone's gain"
    if periodicity(said) < _WHISPERED_TAKE:
        return _WHISPERED
    if recipe.free_speech:
        return None
    if (seconds := phrase.length * recipe.frame_ms / 1000) > limits.PHRASE_SECONDS:
        return (
            f"lasts {seconds:.1f} s and a phrase may last {limits.PHRASE_SECONDS} s:"
            " say it once, somewhere quiet"
        )
    return _cut_off(heard.rows, phrase, recipe.frame_ms, surely=True)


def _cut_off(rows: Int16, phrase: Span, frame_ms: int, surely: bool) -> str | None:
    end = analysis.cut_end(rows, phrase, frame_ms, surely)
    return end and f"is cut off at the {end}: record it with a moment of silence either side"


def clipped_share(sound: Sound) -> float:
    """The share of samples on the waveform's highest or lowest plateau."""
    samples = sound.samples
    top, bottom = samples.max(), samples.min()
    margin = 0.01 * (top - bottom)
    return np.count_nonzero((samples > top - margin) | (samples < bottom + margin)) / len(samples)


def whispered_take(takes: Sequence[Take]) -> tuple[int, str] | None:
    each = [periodicity(t.recording.sound().between(*t.recording.phrase_ms)) for t in takes]
    return (int(np.argmin(each)), _WHISPERED) if np.median(each) < _WHISPERED_TAKES else None


def odd_take(
    recipe: PasswordRecipe[Any], takes: Sequence[Take], first_new: int
) -> tuple[int, str] | None:
    """A new take that does not go with the others, and why."""
    new = range(first_new, len(takes))
    usual_length = _median([take.phrase.length for take in takes])
    for index in new:
        _, rows, phrase = takes[index]
        short = phrase.length < _SHORT_SHARE * usual_length
        if short and (problem := _cut_off(rows, phrase, recipe.frame_ms, surely=False)):
            return index, problem
    likeness_q8 = likenesses_q8(recipe, takes)
    odd = min(new, key=lambda index: likeness_q8[index])
    if likeness_q8[odd] < max(recipe.least_likeness_q8, _UNLIKE_SHARE * _median(likeness_q8)):
        return odd, "sounds like another phrase than the rest: say the same words each time"
    return None


def likenesses_q8(recipe: PasswordRecipe[Any], takes: Sequence[Take]) -> list[int]:
    """For each take, the median cosine with which it and another follow each other's sounds."""
    sounds = [fixed.rescale(recipe.sounds(take), _UNIT) for take in takes]
    outlines = np.stack(
        [_outline(own[t.phrase.slice]) for own, t in zip(sounds, takes, strict=True)], 1
    )
    pace = np.array([[take.phrase.length] for take in takes])
    most = np.minimum(2 * pace // _STATES + 2, decoder.MOST_FRAMES).repeat(_STATES, 1)
    durations = decoder.Durations(
        np.diff(np.arange(_STATES + 1) * pace // (3 * _STATES)).clip(0, most - 1), most
    )
    follows_q11 = []
    for own, take in zip(sounds, takes, strict=True):
        around = own[take.phrase.widened(_MARGIN_MS // recipe.frame_ms, len(own)).slice]
        cosines_q11 = fixed.product(outlines, around.T, 2 * _UNIT**2).astype(np.int32) >> 3
        follows_q11.append(
            [max(p.score_q8 // _STATES, 0) for p in decoder.find(cosines_q11, durations)]
        )
    mutual_q8 = (np.add(follows_q11, np.transpose(follows_q11)) >> 4).tolist()
    return [_median(row[:index] + row[index + 1 :]) for index, row in enumerate(mutual_q8)]


def _outline(sounds: Ints) -> Ints:
    edges = fitting.even_edges(len(sounds), _STATES)
    return fixed.rescale(np.add.reduceat(sounds, edges[:-1]), _UNIT)


def _median(values: Sequence[int]) -> int:
    return sorted(values)[len(values) // 2]
