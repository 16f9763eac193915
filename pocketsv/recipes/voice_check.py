"""`pocket`'s voice check: pooled voice vectors, compared by cosine and set against a cohort."""

from collections.abc import Mapping, Sequence
from math import isqrt

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import encoder
from pocketsv.features.speech import Span
from pocketsv.features.voice_encoder import VOICE_LENGTH, VOICE_SIZE, Voice

_MARGIN_FRAMES = 2  # heard either side of the speech; other words may follow closely
_KEPT_TAKES, _TAKE_STEP = 8, 4  # they are kept as bytes
_NEAREST = 30  # of the cohort
_DOT_BOUND = 2 * VOICE_LENGTH**2


class VoiceModel:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        centres, takes = arrays["voice"], arrays["each_voice"]
        sound = centres.dtype == np.int16 and takes.dtype == np.int8 and len(centres) == 2
        voices = np.vstack((centres, takes.astype(np.int16) * _TAKE_STEP))
        if not sound or voices.shape[1:] != (VOICE_SIZE,) or not 0 < len(takes) <= _KEPT_TAKES:
            raise ValueError("its voice model is malformed")
        if np.square(voices, dtype=np.int64).sum(axis=1).max() > _DOT_BOUND:
            raise ValueError("its voice vectors are too long")
        self.voices: Whole = voices.astype(np.float32)  # as enrolled, with rooms too, and each take
        self.cohort_q8 = _closeness_to_cohort_q8(self.voices[1:2])[0]


def hear(rows: Int16, span: Span) -> Voice:
    start, stop = span.widened(_MARGIN_FRAMES, len(rows))
    start -= start % 2  # the network pairs frames; a doubtful onset should not change the pairs
    return encoder.load().voice.hear(rows[start:stop, encoder.INPUTS])


def vectors(takes: Sequence[Int16], spans: Sequence[Span]) -> Ints:
    return np.array([voice.vector for voice in map(hear, takes, spans)])


def train(near: Ints, far: Ints) -> dict[str, Ints]:
    """From the vectors of the takes, and of the same takes in simulated rooms."""
    centres = fixed.rescale(np.array((near, near + far)).sum(axis=1), VOICE_LENGTH)
    takes = fixed.rescale((2 * near + far)[-_KEPT_TAKES:], VOICE_LENGTH // _TAKE_STEP)
    return {"voice": centres.astype(np.int16), "each_voice": takes.clip(-127, 127).astype(np.int8)}


def cosine_q8(first: Ints, second: Ints) -> int:
    one, other = fixed.rescale(np.array((first, second)), VOICE_LENGTH)
    return int(one @ other) >> 12


def compare(models: Sequence[VoiceModel], heard: Ints) -> list[dict[str, int]]:
    """Each model's terms, against its own row of `heard`."""
    terms_q8 = []
    for model, voice, common_q8 in zip(models, heard, _closeness_to_cohort_q8(heard), strict=True):
        near, anywhere, *takes = map(int, fixed.product(model.voices, voice, _DOT_BOUND).tolist())
        # A voice that differs as the takes differ from one another is nearer than their mean shows.
        mean = sum(takes) // len(takes)
        spread = isqrt(sum((cosine - mean) ** 2 for cosine in takes) // max(len(takes) - 1, 1))
        terms_q8.append(
            {
                "voice": near >> 12,
                "voice_in_rooms": anywhere >> 12,
                "among_takes": spread >> 12,
                "few_takes": 256 // len(takes),
                "cohort_of_test": common_q8,
                "cohort_of_owner": model.cohort_q8,
            }
        )
    return terms_q8


def _closeness_to_cohort_q8(voices: Whole) -> list[int]:
    """A voice that is close to many strangers proves less by being close to the owner."""
    cosines_q19 = fixed.product(voices, encoder.load().voice.cohort, _DOT_BOUND)
    nearest_q19 = np.sort(cosines_q19, axis=1)[:, -_NEAREST:].astype(np.int32)
    return list((nearest_q19.sum(axis=1) // nearest_q19.shape[1] >> 11).tolist())
