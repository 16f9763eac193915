"""Diagonal Gaussian mixtures, one for each state of a model. A plain GMM has one state."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Ints, Whole

_LN_TAU_Q16 = 120447
_ABSENT_Q20 = -(1 << 38)  # an unused component: under any real score, and inside int32 in q8
# A term is at most 2**14 and a coefficient 2**19, over at most 64 dimensions.
_SCORE_BOUND = 1 << 43


def terms_of(frames: Ints) -> Whole:
    """[x**2, x, 1] for frames within int8: all that scoring and fitting need. (frames, 2d + 1)."""
    count, dimensions = frames.shape
    terms, whole = np.empty((count, 2 * dimensions + 1)), frames.astype(np.float64)
    terms[:, :dimensions], terms[:, dimensions:-1], terms[:, -1] = whole * whole, whole, 1
    return terms


class Mixtures:
    def __init__(self, means: Ints, variances: Ints, weights_q15: Ints) -> None:
        """means: (components, states, d). variances: the same, or (1, 1, d) when tied."""
        self.means, self.variances, self.weights_q15 = means, variances, weights_q15

    @property
    def states(self) -> int:
        return int(self.means.shape[1])

    def reversed(self) -> "Mixtures":
        return Mixtures(self.means[:, ::-1], self.variances[:, ::-1], self.weights_q15[:, ::-1])

    @classmethod
    def side_by_side(cls, *models: "Mixtures") -> "Mixtures":
        """Each component of each model as a state of its own, so that one product scores all."""
        dimensions = models[0].means.shape[-1]
        parts = [(m.means, np.broadcast_to(m.variances, m.means.shape)) for m in models]
        means, variances = (
            np.concatenate(each, axis=None).reshape(1, -1, dimensions)
            for each in zip(*parts, strict=True)
        )
        return cls(means, variances, np.concatenate([m.weights_q15 for m in models], None)[None])

    def component_scores_q8(self, terms: Whole) -> Ints:
        """Weighted log-density of each frame: (components, states, frames)."""
        scores_q8 = fixed.product(self._coefficients_q8, terms.T, _SCORE_BOUND)
        return scores_q8.astype(np.int32).reshape(*self.weights_q15.shape, len(terms))

    def scores_q8(self, terms: Whole) -> Ints:
        """Log-likelihood of each frame under each state: (states, frames)."""
        return fixed.log_sum_q8(self.component_scores_q8(terms))

    @cached_property
    def _coefficients_q8(self) -> Whole:
        """Whole numbers in q20. A power of two rescales them without costing exactness."""
        dimensions = self.means.shape[-1]
        variances = self.variances.astype(np.int64)
        half_precision_q20 = fixed.divide(1 << 19, variances)
        pull_q20 = half_precision_q20 * self.means
        weight_q20 = fixed.ln_q16(np.maximum(self.weights_q15, 1)) << 4
        spread_q20 = ((fixed.ln_q16(variances) << 3) + pull_q20 * self.means).sum(axis=-1)
        constant_q20 = weight_q20 - spread_q20 - 8 * (dimensions * _LN_TAU_Q16 + 30 * fixed.LN2_Q16)
        constant_q20[self.weights_q15 <= 0] = _ABSENT_Q20
        coefficients_q20 = np.empty((*self.weights_q15.shape, 2 * dimensions + 1))
        coefficients_q20[..., :dimensions] = -half_precision_q20
        coefficients_q20[..., dimensions:-1] = pull_q20 + pull_q20
        coefficients_q20[..., -1] = constant_q20
        return coefficients_q20.reshape(-1, 2 * dimensions + 1) / 4096

    def to_arrays(self, name: str) -> dict[str, Ints]:
        return {
            f"{name}.means": self.means.astype(np.int8),
            f"{name}.variances": self.variances.astype(np.int16),
            f"{name}.weights": self.weights_q15.astype(np.int16),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Ints], name: str, dimensions: int) -> "Mixtures":
        """Raises KeyError or ValueError unless the arrays are what `to_arrays` gives."""
        means, variances, weights = (
            arrays[f"{name}.{n}"] for n in ("means", "variances", "weights")
        )
        sound = (
            means.dtype == np.int8
            and weights.dtype == variances.dtype == np.int16
            and weights.ndim == 2
            and means.shape == (*weights.shape, dimensions)
            and variances.shape in (means.shape, (1, 1, dimensions))
            and variances.min() > 0
            and weights.max(axis=0).min() > 0
        )
        if not sound:
            raise ValueError(f"its {name} model is malformed")
        return cls(means, variances, weights)
