"""Partly cancels the colouring of the enrolment, in its takes and in every test alike.

A room or microphone that two people share makes them sound alike. Taking a share of the takes'
mean spectrum from both weakens that, and leaves the difference between two throats as it was.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features import logmel
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import front_end, gain, model

_SHARE_Q8 = 128
_UNHEARD_DB_Q1 = -50  # under the usual: past the edge of a telephone's or a headset's band
_FLOORED_DB_Q1 = 2 * gain.LIMIT_DB_Q1  # takes any input to the lower limit


class Equaliser:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        self._cut_db_q1 = np.zeros(gain.INPUTS, np.int16)
        self._cut_db_q1[: logmel.BANDS] = arrays["equaliser"].reshape(logmel.BANDS)
        self.unheard_bands = int(np.count_nonzero(self._cut_db_q1 == _FLOORED_DB_Q1))

    def colouring_db_q1(self) -> Ints:
        """That of the takes. Bands that they lack read as only just unheard."""
        cut_db_q1 = self._cut_db_q1[: logmel.BANDS].astype(np.int32)
        return np.where(cut_db_q1 == _FLOORED_DB_Q1, _UNHEARD_DB_Q1, (cut_db_q1 << 8) // _SHARE_Q8)

    def inputs(self, rows: Int16) -> Int16:
        equalised = rows[:, front_end.INPUTS] - self._cut_db_q1
        return equalised.clip(*gain.LIMITS_DB_Q1, equalised)


def mean_shape_db_q1(takes: Sequence[Take]) -> Ints:
    spoken = np.concatenate([take.rows[take.phrase.slice, front_end.SHAPE] for take in takes])
    return np.asarray(spoken.sum(axis=0) // len(spoken))


def train(takes: Sequence[Take]) -> dict[str, Ints]:
    """Bandwidth is read from the sound, whatever its rate. Bands that the takes lack are floored.

    They hold only a converter's noise, and a test that has them has nothing to be compared with.
    """
    colour_db_q1 = mean_shape_db_q1(takes) - model.load().usual_shape_db_q1
    cut_db_q1 = colour_db_q1 * _SHARE_Q8 >> 8
    heard = np.flatnonzero(colour_db_q1 > _UNHEARD_DB_Q1).max(initial=0) + 1
    cut_db_q1[heard:] = _FLOORED_DB_Q1
    return {"equaliser": cut_db_q1.astype(np.int16)}
