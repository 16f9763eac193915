"""The one mixture fit: K-means and EM, for HMM states, GMMs and the shallow source model."""

from functools import lru_cache, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Ints, Whole
from pocketsv.models.gaussians import Mixtures

_SUM_BOUND = 1 << 46  # shares up to 2**8, terms up to 2**14, and 2**24 frames
_CELLS_PER_BLOCK = 1 << 16  # bounds the components x frames temporaries
_one_hot = lru_cache(maxsize=8)(np.eye)


class Shape(NamedTuple):
    states: int
    components: int  # at most: a state with few frames gets fewer
    variance_floor: "Ints | int"
    least_frames: int = 4  # for each component
    tied: bool = False


def even_edges(frames: int, stretches: int) -> list[int]:
    return [n * frames // stretches for n in range(stretches + 1)]


def cluster_sums(terms: Whole, shape: Shape, passes: int) -> Whole:
    """K-means on one state's frames. Gives each cluster's sum of terms: (clusters, 2d + 1).

    With no passes, the clusters are even stretches of time.
    """
    count = max(min(len(terms) // shape.least_frames, shape.components), 1)
    if count == 1 or not passes:
        return np.add.reduceat(terms, even_edges(len(terms), count)[:-1])
    frame = slice(terms.shape[1] // 2, -1)
    # Seeds are spread evenly through the frames: as good as random, and repeatable.
    seeds = terms.take([(2 * n + 1) * len(terms) // (2 * count) for n in range(count)], axis=0)
    sums = _nearest_sums(terms, frame, seeds[:, frame])
    for _ in range(passes - 1):
        sums = sums[sums[:, -1] >= shape.least_frames]
        sums = _nearest_sums(terms, frame, sums[:, frame] // sums[:, -1:])
    return sums


def _nearest_sums(terms: Whole, frame: slice, means: Whole) -> Whole:
    reach, one_hot, sums = (means * means).sum(axis=1) / 2, _one_hot(len(means)), []
    for block in _blocks(terms, len(means)):
        nearest = (fixed.product(block[:, frame], means.T, _SUM_BOUND) - reach).argmax(axis=1)
        sums.append(fixed.product(one_hot.take(nearest, axis=1), block, _SUM_BOUND))
    return reduce(add, sums)


def expected_sums_q8(model: Mixtures, terms: Whole, in_state_q8: "Ints | int" = 0) -> Ints:
    """The E step. `in_state_q8` is each state's log-probability at each frame."""
    scores_q8 = model.component_scores_q8(terms)
    surprise_q8 = np.maximum(fixed.log_sum_q8(scores_q8) - in_state_q8 - scores_q8, 0)
    shares_q8 = (fixed.decay_q15(surprise_q8) + 64) >> 7
    return fixed.product(shares_q8, terms, _SUM_BOUND).astype(np.int64)


def estimate(sums: Ints, shape: Shape) -> Mixtures:
    """The M step, from each component's sum of terms: (components, states, 2d + 1)."""
    dimensions = sums.shape[-1] // 2
    squares, firsts, sizes = sums[..., :dimensions], sums[..., dimensions:-1], sums[..., -1:]
    divisor = np.maximum(sizes, 1)
    means = fixed.divide(firsts, divisor)
    scatter = squares + means * (means * sizes - 2 * firsts)
    if shape.tied:
        scatter, divisor = scatter.sum((0, 1), keepdims=True), sizes.sum((0, 1), keepdims=True)
    variances = np.maximum(fixed.divide(scatter, divisor), shape.variance_floor)
    weights_q15 = sizes[..., 0] * 32767 // np.maximum(sizes[..., 0].sum(axis=0), 1)
    return Mixtures(means, variances, weights_q15)


def fit_gmm(terms: Whole, shape: Shape, kmeans_passes: int, em_passes: int) -> Mixtures:
    model = estimate(cluster_sums(terms, shape, kmeans_passes).astype(np.int64)[:, None], shape)
    for _ in range(em_passes):
        blocks = _blocks(terms, shape.components)
        model = estimate(reduce(add, (expected_sums_q8(model, block) for block in blocks)), shape)
    return model


def mean_score_q8(gmm: Mixtures, terms: Whole) -> int:
    """Log-likelihood for each frame, on average, under a one-state model."""
    blocks = _blocks(terms, len(gmm.means))
    return sum(int(gmm.scores_q8(block).sum(dtype=np.int64)) for block in blocks) // len(terms)


def variance_floor(terms: Whole, divisor: int) -> Ints:
    """A share of the frames' overall variance in each dimension."""
    whole = estimate(terms.sum(axis=0).astype(np.int64)[None, None], Shape(1, 1, 1))
    return np.asarray(np.maximum(whole.variances[0, 0] // divisor, 4))


def _blocks(terms: Whole, components: int) -> list[Whole]:
    size = max(_CELLS_PER_BLOCK // components, 256)
    return [terms[first : first + size] for first in range(0, len(terms), size)]
