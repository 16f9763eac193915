"""Siohan's silence model: three states, learned from what surrounds the phrase in its takes."""

from collections.abc import Sequence

import numpy as np

from pocketsv.arrays import Ints, Whole
from pocketsv.models import fitting, hmm_training
from pocketsv.models.gaussians import Mixtures

STATES = 3
_LEAST_FRAMES = 2 * STATES


def stretches(terms: Whole, level: Ints, start: int, stop: int) -> list[Whole]:
    """The frames before and after the phrase, or the quietest ones of a take that came trimmed."""
    around = [part for part in (terms[:start], terms[stop:]) if len(part) >= _LEAST_FRAMES]
    return around or [terms[np.sort(np.argsort(level, kind="stable")[:_LEAST_FRAMES])]]


def train(silences: Sequence[Whole], variance_floor: "Ints | int", em_passes: int) -> Mixtures:
    return hmm_training.train(silences, fitting.Shape(STATES, 4, variance_floor), em_passes)
