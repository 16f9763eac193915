"""Seeded random numbers for the simulated rooms of an enrolment.

numpy's generator would add 5 MiB to the process, and may give other numbers in another release.
"""

import random
from collections.abc import Sequence

import numpy as np

from pocketsv.arrays import Floats


class Draws:
    """The few methods of `numpy.random.Generator` that `rooms` calls."""

    def __init__(self, seed: int) -> None:
        self._source = random.Random(seed)

    def random(self, size: int) -> Floats:
        return np.asarray((np.frombuffer(self._source.randbytes(4 * size), "<u4") + 0.5) / 2**32)

    def uniform(self, low: "float | Sequence[float]", high: "float | Sequence[float]") -> Floats:
        shares = self.random(np.size(low)).reshape(np.shape(low))
        return np.asarray(np.add(low, shares * np.subtract(high, low)))

    def standard_normal(self, size: int) -> Floats:
        """By the Box-Muller transform."""
        radius = np.sqrt(-2 * np.log(self.random(size)))
        return np.asarray(radius * np.cos(2 * np.pi * self.random(size)))
