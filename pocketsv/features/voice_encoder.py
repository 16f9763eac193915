"""The shipped voice network: from the frames of a phrase to a vector that says who spoke."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import layers
from pocketsv.features.layers import Layer

VOICE_SIZE = 128
VOICE_LENGTH, COHORT_LENGTH = 1024, 512
LAG = 3  # a causal network speaks of a frame from this many frames later, to twice as many
DAMAGE_STEP_Q8 = 2


class Voice(NamedTuple):
    vector: Ints  # of VOICE_LENGTH
    damage_q8: int  # rises by the cosine that a room and its noise take from a vector


class VoiceEncoder:
    def __init__(self, parts: Mapping[str, Layer], arrays: Mapping[str, Ints]) -> None:
        self._layers = [layer for name, layer in parts.items() if name.startswith("voice")]
        self._attention, self._embedding = parts["attention"], parts["embedding"]
        self._damage = parts["damage"]
        self._least_variance_q16 = arrays["pooled.least"].astype(np.int64) ** 2
        self._pooled_centre_q8 = arrays["pooled.centre"].copy()
        self._pooled_gain_q16 = arrays["pooled.gain"].astype(np.int64)
        self.cohort: Whole = arrays["cohort"].astype(np.float32)  # (VOICE_SIZE, voices)

    def hear(self, inputs: Int16) -> Voice:
        """`inputs` hold speech alone."""
        features = self._features(inputs)[(LAG + 1) // 2 :]
        logits_q8 = self._attention(features).T.astype(np.int32) * layers.LOGIT_STEP_Q8
        statistics = self._statistics(features, fixed.sigmoid_q8(logits_q8) + 1)
        return Voice(
            fixed.rescale(self._embedding(statistics)[0], VOICE_LENGTH),
            DAMAGE_STEP_Q8 * int(self._damage(statistics).item()),
        )

    def _features(self, inputs: Int16) -> Whole:
        """For every second frame."""
        padded = np.zeros((len(inputs) + 2 * LAG, inputs.shape[1]), np.int16)
        padded[: len(inputs)] = inputs
        run, block = layers.Run(self._layers), layers.FRAMES_PER_BLOCK
        return np.concatenate(
            [run.feed(padded[at : at + block]) for at in range(0, len(padded), block)]
        )

    def _statistics(self, features: Whole, weights_q8: Ints) -> Whole:
        """Each feature's mean and deviation under (1, frames) of weights, standardised."""
        bound = (len(features) * 127 * 127) << 9
        total = int(weights_q8.sum())
        firsts = fixed.product(weights_q8, features, bound >> 6).astype(np.int64)
        squares = fixed.product(weights_q8, features * features, bound).astype(np.int64)
        mean_q8 = (firsts << 8) // total
        deviation_q8 = fixed.square_root(
            np.maximum((squares << 16) // total - mean_q8**2, self._least_variance_q16)
        )
        pooled_q8 = np.concatenate((mean_q8, deviation_q8), axis=1)
        standard = ((pooled_q8 - self._pooled_centre_q8) * self._pooled_gain_q16 + (1 << 15)) >> 16
        return np.asarray(standard.astype(np.float32).clip(layers.BOTTOM, layers.TOP))
