"""The score features that say whose voice it is."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import logmel
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import equaliser, front_end, model
from pocketsv.recipes.pocket.equaliser import Equaliser
from pocketsv.recipes.pocket.voice_encoder import DOT_BOUND, PARTS, VOICE_LENGTH, VOICE_SIZE, Voice

_MARGIN_FRAMES = 2  # heard either side of the speech; other words may follow closely
_OTHER_THROATS = (6, -6, 9, -4, 4)  # in mel bands
_USUAL_AGREEMENT_Q8 = 154  # takes agree more only where words and microphone fill their vectors
_AGREEMENT_SPREAD_Q8, _CHANCE_DAMAGE_Q8 = 10, 5  # takes in one place differ by this much
_MOST_DAMAGE_Q8 = 64


class VoiceModel:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        self.equaliser = Equaliser(arrays)
        # The takes; the decoy; and the takes with their simulated rooms, whole and in parts.
        self.vectors = stored_vectors(arrays["voice"], 3 + PARTS)
        self.cohort_q8 = model.load().voice.closeness_to_cohort_q8(self.vectors[2])
        self.agreement_q8, self.damage_q8 = arrays["voice.takes"].reshape(2).tolist()


def stored_vectors(array: Ints, count: int, size: int = VOICE_SIZE) -> Whole:
    if array.dtype != np.int16 or array.shape != (count, size):
        raise ValueError("its voice model is malformed")
    if np.square(array, dtype=np.int64).sum(axis=1).max() > DOT_BOUND:
        raise ValueError("its voice vectors are too long")
    return array.astype(np.float32)


def with_margin(rows: Int16, span: Span) -> Int16:
    start, stop = span.widened(_MARGIN_FRAMES, len(rows))
    return rows[start - start % 2 : stop]  # a doubtful onset should not change how frames pair


def train(takes: Sequence[Take], in_rooms: Sequence[Int16]) -> dict[str, Ints]:
    arrays = equaliser.train(takes)
    spans, own = [take.phrase for take in takes], Equaliser(arrays)
    near, far, decoy = (
        [_voice(own, rows, span) for rows, span in zip(version, spans, strict=True)]
        for version in ([take.rows for take in takes], in_rooms, _in_other_throats(takes))
    )
    vectors = np.array([[voice.vectors for voice in each] for each in (near, far, decoy)])
    near_sum, far_sum, decoy_sum = vectors.sum(axis=1)
    centres = np.vstack((near_sum[0], decoy_sum[0], near_sum + far_sum))
    return {
        **arrays,
        "voice": fixed.rescale(centres, VOICE_LENGTH).astype(np.int16),
        "voice.takes": np.array((_agreement_q8(vectors[0, :, 0]), _damage_q8(near)), np.int16),
    }


def _agreement_q8(wholes: Ints) -> int:
    """The mean cosine between takes; but takes from two places go by the closer pairs."""
    pairs = np.triu_indices(len(wholes), int(len(wholes) > 1))
    cosines_q8: list[int] = sorted(((wholes @ wholes.T)[pairs] >> 12).tolist())
    closer_q8 = cosines_q8[len(cosines_q8) * 7 // 8]
    return max(sum(cosines_q8) // len(cosines_q8), closer_q8 - _AGREEMENT_SPREAD_Q8)


def _damage_q8(voices: Sequence[Voice]) -> int:
    """The mean; but two takes from a poor place put it in the centre, so it is no excuse."""
    damages_q8 = sorted(voice.damage_q8 for voice in voices)
    return max(sum(damages_q8) // len(voices), min(damages_q8[-2:]) - _CHANCE_DAMAGE_Q8 // 2)


def features_q8(owner: VoiceModel, rows: Int16, phrase: Span) -> dict[str, int]:
    """On the phrase alone: noise beside it would blur the voice, and other talk lend it credit."""
    voice = _voice(owner.equaliser, rows, phrase)
    vectors = voice.vectors.astype(np.float32)
    cosines_q20 = fixed.product(owner.vectors, vectors.T, DOT_BOUND).astype(np.int32)
    near_q20, decoy_q20 = cosines_q20[:2, 0].tolist()
    damage_q8 = voice.damage_q8 - owner.damage_q8 - _CHANCE_DAMAGE_Q8
    return {
        "voice": near_q20 >> 12,
        "voice_by_parts": sum(cosines_q20[3:, 1:].diagonal().tolist()) // PARTS >> 12,
        "decoy": decoy_q20 >> 12,
        "close_agreement": max(owner.agreement_q8 - _USUAL_AGREEMENT_Q8, 0),
        "cohort_of_owner": owner.cohort_q8,
        "cohort_of_test": model.load().voice.closeness_to_cohort_q8(vectors[0]),
        "damage": min(max(damage_q8, 0), _MOST_DAMAGE_Q8),
        "narrow_band": min(owner.equaliser.unheard_bands * 16, 256),
    }


def _in_other_throats(takes: Sequence[Take]) -> list[Int16]:
    """The takes with their mean spectrum kept, and all the rest moved in frequency.

    They stand for a stranger who says these words into this microphone: the decoy.
    """
    mean_db_q1, band, changed = equaliser.mean_shape_db_q1(takes), np.arange(logmel.BANDS), []
    for take, shift in zip(takes, cycle(_OTHER_THROATS)):
        changed.append(rows := take.rows.copy())
        shapes_db_q1 = rows[:, front_end.SHAPE] - mean_db_q1
        rows[:, front_end.SHAPE] = shapes_db_q1.take(band + shift, axis=1, mode="clip") + mean_db_q1
    return changed


def _voice(own: Equaliser, rows: Int16, span: Span) -> Voice:
    return model.load().voice.embed(own.inputs(with_margin(rows, span)))
