"""The shipped voice network: from the frames of a phrase to vectors that say who spoke."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.recipes.pocket import layers
from pocketsv.recipes.pocket.layers import Layer

VOICE_SIZE = 128
VOICE_LENGTH, COHORT_LENGTH = 1024, 512
LAG = 3  # a causal network speaks of a frame from this many frames later, to twice as many
DAMAGE_STEP_Q8 = 2
PARTS = 3
DOT_BOUND = 2 * VOICE_LENGTH**2
_NEAREST = 30  # of the cohort

_ATTENTION_Q8 = fixed.sigmoid_q8(np.arange(-127, 128) * layers.LOGIT_STEP_Q8) + 1
# How much each place in the phrase counts for the whole, and for each part. Parts overlap, so
# a change of pace moves little from one to the next.
_PLACES = 48
_PART_CENTRES = np.arange(1, 2 * PARTS, 2)[:, None] * _PLACES // PARTS
_EMPHASIS = np.vstack(
    (np.ones(_PLACES, int), np.maximum(36 - abs(np.arange(1, 2 * _PLACES, 2) - _PART_CENTRES), 1))
)


class Voice(NamedTuple):
    vectors: Ints  # each of VOICE_LENGTH: the whole, then its PARTS in order
    damage_q8: int  # rises by the cosine that a room and its noise take from the whole


class VoiceEncoder:
    def __init__(self, parts: Mapping[str, Layer], arrays: Mapping[str, Ints]) -> None:
        self._layers = [layer for name, layer in parts.items() if name.startswith("voice")]
        self._attention, self._embedding = parts["attention"], parts["embedding"]
        self._least_variance_q32 = arrays["pooled.least"].astype(np.int64) ** 2 << 16
        self._gain_q16 = arrays["pooled.gain"].astype(np.int64)
        self._offset_q16 = (1 << 15) - arrays["pooled.centre"] * self._gain_q16
        self._cohort: Whole = arrays["cohort"].astype(np.float32)  # (VOICE_SIZE, voices)

    def embed(self, inputs: Int16) -> Voice:
        """`inputs` hold speech alone."""
        features = self.features(inputs)
        output = self._embedding(self.pooled(features, self.shares_q16(features)))
        return Voice(
            fixed.rescale(output[:, :VOICE_SIZE], VOICE_LENGTH),
            DAMAGE_STEP_Q8 * int(output.item(0, VOICE_SIZE)),
        )

    def closeness_to_cohort_q8(self, vector: Whole) -> int:
        """A voice that is close to many strangers proves less by being close to the owner."""
        cosines_q19 = fixed.product(vector, self._cohort, DOT_BOUND)
        cosines_q19.sort()
        nearest_q19 = cosines_q19[-_NEAREST:].tolist()
        return int(sum(nearest_q19)) // len(nearest_q19) >> 11

    def features(self, inputs: Int16) -> Whole:
        """For each pair of frames."""
        padded = np.zeros((len(inputs) + len(inputs) % 2 + 2 * LAG, inputs.shape[1]), np.float32)
        padded[: len(inputs)] = inputs
        run, block = layers.Run(self._layers), layers.FRAMES_PER_BLOCK
        blocks = [run.feed(padded[at : at + block]) for at in range(0, len(padded), block)]
        return np.concatenate(blocks)[(LAG + 1) // 2 :]

    def shares_q16(self, features: Whole) -> Ints:
        """Each row's share of the whole, and of each part. A pause draws no attention."""
        attention_q8 = _ATTENTION_Q8.take(self._attention(features)[:, 0].astype(np.intp) + 127)
        so_far_q8 = np.add.accumulate(attention_q8)
        place = (so_far_q8 + so_far_q8 - attention_q8) * (_PLACES // 2) // so_far_q8[-1]
        weights = _EMPHASIS.take(place.astype(np.intp), axis=1) * attention_q8
        return fixed.divide(weights << 16, weights.sum(axis=1, keepdims=True))

    def pooled(self, features: Whole, shares_q16: Ints) -> Whole:
        """Each feature's mean and deviation under each row of shares, standardised."""
        mean_q16 = fixed.product(shares_q16, features, 127 << 17).astype(np.int64)
        square_q16 = fixed.product(shares_q16, features * features, 1 << 31).astype(np.int64)
        deviation_q16 = fixed.square_root(
            np.maximum((square_q16 << 16) - mean_q16 * mean_q16, self._least_variance_q32)
        )
        pooled_q8 = np.concatenate((mean_q16, deviation_q16), axis=1) >> 8
        standard = ((pooled_q8 * self._gain_q16 + self._offset_q16) >> 16).astype(np.float32)
        return np.asarray(standard.clip(layers.BOTTOM, layers.TOP, standard))
