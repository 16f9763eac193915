"""`pocket`'s voice check: pooled voice vectors, compared by cosine and set against a cohort."""

from collections.abc import Mapping, Sequence
from math import isqrt
from operator import mul
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import encoder
from pocketsv.features.speech import Span
from pocketsv.features.voice_encoder import PARTS, VOICE_LENGTH, VOICE_SIZE, Voice

_MARGIN_FRAMES = 2  # heard either side of the speech; other words may follow closely
_KEPT_TAKES = 8
_BYTE_STEP = 4  # of the vectors that are kept as bytes
_NEAREST = 30  # of the cohort
_DOT_BOUND = 2 * VOICE_LENGTH**2


class HeardVoice(NamedTuple):
    vectors: Whole  # (VOICE_SIZE, the whole and its PARTS)
    damage_q8: int
    cohort_q8: int
    steadiness_q8: int


class VoiceModel:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        centres, parts, takes = arrays["voice"], arrays["parts"], arrays["each_voice"]
        sound = (
            centres.dtype == np.int16
            and parts.dtype == takes.dtype == np.int8
            and (centres.shape, parts.shape) == ((2, VOICE_SIZE), (PARTS, VOICE_SIZE))
            and takes.shape[1:] == (VOICE_SIZE,)
            and 0 < len(takes) <= _KEPT_TAKES
        )
        if not sound:
            raise ValueError("its voice model is malformed")
        voices = np.vstack((centres, np.vstack((parts, takes)).astype(np.int16) * _BYTE_STEP))
        if np.square(voices, dtype=np.int64).sum(axis=1).max() > _DOT_BOUND:
            raise ValueError("its voice vectors are too long")
        # As enrolled, and with rooms too; each part; and each take.
        self.voices: Whole = voices.astype(np.float32)
        self.cohort_q8 = _closeness_to_cohort_q8(self.voices[1])
        self.steadiness_q8 = _steadiness_q8(self.voices[1 : 2 + PARTS])


def voice_in(rows: Int16, span: Span) -> Voice:
    start, stop = span.widened(_MARGIN_FRAMES, len(rows))
    start -= start % 2  # the network pairs frames; a doubtful onset should not change the pairs
    return encoder.load().voice.hear(rows[start:stop, encoder.INPUTS])


def vectors(takes: Sequence[Int16], spans: Sequence[Span]) -> Ints:
    """(takes, the whole and its PARTS, VOICE_SIZE)."""
    return np.array([voice.vectors for voice in map(voice_in, takes, spans)])


def train(near: Ints, far: Ints) -> dict[str, Ints]:
    """From the vectors of the takes, and of the same takes in simulated rooms."""
    centres = fixed.rescale(np.array((near, near + far))[:, :, 0].sum(axis=1), VOICE_LENGTH)
    mixed = 2 * near + far
    return {
        "voice": centres.astype(np.int16),
        "parts": _as_bytes(mixed[:, 1:].sum(axis=0)),
        "each_voice": _as_bytes(mixed[-_KEPT_TAKES:, 0]),
    }


def _as_bytes(voices: Ints) -> Ints:
    return fixed.rescale(voices, VOICE_LENGTH // _BYTE_STEP).clip(-127, 127).astype(np.int8)


def cosine_q8(first: Ints, second: Ints) -> int:
    one, other = fixed.rescale(np.array((first, second)), VOICE_LENGTH)
    return int(one @ other) >> 12


def hear(rows: Int16, span: Span) -> HeardVoice:
    voice = voice_in(rows, span)
    voices = voice.vectors.astype(np.float32)
    return HeardVoice(
        voices.T, voice.damage_q8, _closeness_to_cohort_q8(voices[0]), _steadiness_q8(voices)
    )


def compare(model: VoiceModel, heard: HeardVoice) -> dict[str, int]:
    cosines_q20 = fixed.product(model.voices, heard.vectors, _DOT_BOUND).astype(np.int32)
    near, anywhere, *others = cosines_q20[:, 0].tolist()
    parts = cosines_q20[2 : 2 + PARTS, 1:].ravel().tolist()
    # A voice that differs as the takes differ from one another is nearer than their mean shows.
    takes = others[PARTS:]
    scatter = sum(map(mul, takes, takes)) - sum(takes) ** 2 // len(takes)
    return {
        "voice": near >> 12,
        "voice_in_rooms": anywhere >> 12,
        "voice_by_parts": sum(parts[:: PARTS + 1]) // PARTS >> 12,
        "parts_in_any_order": sum(parts) // len(parts) >> 12,
        "steadiness": heard.steadiness_q8,
        "own_steadiness": model.steadiness_q8,
        "among_takes": isqrt(scatter // max(len(takes) - 1, 1)) >> 12,
        "few_takes": 256 // len(takes),
        "cohort_of_test": heard.cohort_q8,
        "cohort_of_owner": model.cohort_q8,
    }


def _steadiness_q8(whole_and_parts: Whole) -> int:
    """Parts that are like their whole match in any order, so their order proves less."""
    cosines_q20 = fixed.product(whole_and_parts[1:], whole_and_parts[0], _DOT_BOUND).tolist()
    return int(sum(cosines_q20)) // PARTS >> 12


def _closeness_to_cohort_q8(voice: Whole) -> int:
    """A voice that is close to many strangers proves less by being close to the owner."""
    cosines_q19 = fixed.product(voice, encoder.load().voice.cohort, _DOT_BOUND)
    cosines_q19.sort()
    nearest_q19 = cosines_q19[-_NEAREST:].tolist()
    return int(sum(nearest_q19)) // len(nearest_q19) >> 11
