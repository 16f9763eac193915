"""Fixes the frames of a whole recording to its sound, and not to its first sample.

Where frames happen to fall moves a score by some tenths. Once they are fixed to the sound, silence
or steady noise before the phrase moves nothing, however long it lasts.
"""

import math
from functools import lru_cache

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats

_PADDING_SHARE = 1 / 2048  # of the peak: 66 dB under it, which no room with a microphone reaches


def without_padding(samples: Floats) -> slice:
    """What is left without digital silence at either end, which editors and codecs add."""
    if not len(samples):
        return slice(0, 0)
    size = np.abs(samples)
    live = (size > size.max() * _PADDING_SHARE).tobytes()
    return slice(max(live.find(1), 0), live.rfind(1) + 1)


def lead(samples: Floats, period: int) -> int:
    """The delay, under `period` samples, after which the energy swells as each period begins."""
    periods = samples[: len(samples) // period * period].reshape(-1, period)
    cost.charge(periods.size)
    cosine, sine = (_turn(period) @ np.einsum("ij,ij->j", periods, periods)).tolist()
    return round(-math.atan2(sine, cosine) / math.tau * period) % period


@lru_cache(maxsize=4)
def _turn(period: int) -> Floats:
    angle = np.arange(period) * (math.tau / period)
    return np.array((np.cos(angle), np.sin(angle)), np.float32)
