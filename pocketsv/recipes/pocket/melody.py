"""The pitch of each state of a phrase. In a tone language it is part of the words."""

from collections.abc import Sequence
from math import isqrt

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.recipes.pocket import front_end

_SURE = 32  # log-odds of voicing, in sixteenths, past which a frame's pitch counts no more
_FLAT = front_end.PITCH_STEPS_AN_OCTAVE // 24 + 1  # half a semitone: less movement is no melody


def contour_of(rows: Int16, edges: Sequence[int]) -> Ints:
    """Each state's pitch, and how surely it is voiced: (2, states)."""
    sums = np.zeros((2, len(rows) + 1), np.int64)
    sums[1, 1:] = weight = rows[:, front_end.VOICING].clip(0, _SURE)
    sums[0, 1:] = weight * rows[:, front_end.PITCH]
    at = np.array(edges)
    so_far = sums.cumsum(axis=1).take(at, axis=1)
    totals = so_far[:, 1:] - so_far[:, :-1]
    return np.asarray(totals // np.maximum((totals[1], at[1:] - at[:-1]), 1))


def mean_contour(contours: Sequence[Ints]) -> Ints:
    """Each take is first moved to their common height, which differs from take to take."""
    pitch, weight = np.array(contours).swapaxes(0, 1)
    heights = (pitch * weight).sum(axis=1) // np.maximum(weight.sum(axis=1), 1)
    levelled = pitch - heights[:, None] + heights.sum() // len(heights)
    total = weight.sum(axis=0)
    usual = (levelled * weight).sum(axis=0) // np.maximum(total, 1), total // len(contours)
    return np.asarray(np.clip(usual, -127, 127), np.int8)


def correlation_q8(heard: Ints, usual: Ints) -> int:
    """Over the states that are voiced in both. It shrinks towards 0 where either is flat."""
    rows = np.array((np.ones_like(heard[0]), heard[0], usual[0]))
    moments = (rows * (heard[1] * usual[1])) @ rows.T
    (total, x, y), (_, xx, xy), (_, _, yy) = moments.tolist()
    spread_x, spread_y = isqrt(total * xx - x * x), isqrt(total * yy - y * y)
    flat = _FLAT * total + 1
    return int(256 * (total * xy - x * y) // ((spread_x + flat) * (spread_y + flat)))
