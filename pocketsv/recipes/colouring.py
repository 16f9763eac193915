"""Two tests of how much of an enrolled voice its room or microphone could give to anyone.

Each changes the takes' frames, and the voice network then says how much that mattered.
"""

from collections.abc import Sequence
from itertools import cycle

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features import encoder, logmel
from pocketsv.recipes.base import Take

_SHAPE = slice(encoder.INPUTS.start, encoder.INPUTS.start + logmel.BANDS)
_SHIFTS = (6, -6, 9, -4, 4)  # mel bands: another throat
_SMOOTHING = 12 - np.abs(np.arange(-11, 12))  # over mel bands
_UNHEARD_DB_Q1 = -70


def as_strangers(takes: Sequence[Take]) -> list[Int16]:
    """The takes with their mean spectrum kept, and all the rest moved in frequency."""
    mean, band = _mean_shape(takes), np.arange(logmel.BANDS)
    return [
        _reshaped(rows, (rows[:, _SHAPE] - mean).take(band + shift, axis=1, mode="clip") + mean)
        for (_, rows, _), shift in zip(takes, cycle(_SHIFTS))
    ]


def uncoloured(takes: Sequence[Take]) -> list[Int16]:
    """The takes without the peaks and notches of their mean spectrum."""
    mean = _mean_shape(takes)
    heard = mean > _UNHEARD_DB_Q1  # the edge of a narrow band is no notch
    totals, counts = (np.convolve(each, _SMOOTHING, "same") for each in (mean * heard, heard))
    colour = (mean - totals // np.maximum(counts, 1)) * heard
    return [_reshaped(take.rows, take.rows[:, _SHAPE] - colour) for take in takes]


def _mean_shape(takes: Sequence[Take]) -> Ints:
    spoken = np.concatenate([take.rows[take.phrase.slice, _SHAPE] for take in takes])
    return np.asarray(spoken.sum(axis=0) // len(spoken))


def _reshaped(rows: Int16, shape_db_q1: Ints) -> Int16:
    changed = rows.copy()
    changed[:, _SHAPE] = shape_db_q1.clip(-logmel.LIMIT_DB_Q1, logmel.LIMIT_DB_Q1)
    return changed
