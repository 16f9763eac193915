"""A cheap test that a block of audio holds nothing but the room's own noise."""

from collections import deque

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats

_STEPS = 5  # in a block
_FLOOR_BLOCKS = 30
_RISE = 2.5  # 4 dB
_AWAKE_BLOCKS = 16  # after the last sound: longer than a pause inside a phrase


class EnergyVad:
    def __init__(self, rate: int) -> None:
        # x[n] - x[n - lag] passes vowels, and stops DC, hum and rumble.
        self._lag = rate // 2000
        self._floors: deque[float] = deque(maxlen=_FLOOR_BLOCKS)
        self._awake_for = _AWAKE_BLOCKS  # the floor is not known yet

    def feed(self, block: Floats) -> bool:
        cost.charge(2 * len(block))
        change = block[self._lag :] - block[: -self._lag]
        steps = change[: len(change) // _STEPS * _STEPS].reshape(_STEPS, -1)
        powers = np.einsum("ij,ij->i", steps, steps).tolist()
        self._floors.append(sum(powers) / _STEPS)
        loud = max(powers) > _RISE * min(self._floors)
        self._awake_for = _AWAKE_BLOCKS if loud else max(self._awake_for - 1, 0)
        return self._awake_for > 0
