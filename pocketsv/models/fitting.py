"""The one mixture fit: K-means and EM, for HMM states, GMMs and the shallow source model."""

from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Ints, Whole
from pocketsv.models.gaussians import Mixtures

_SUM_BOUND = 1 << 46  # shares up to 2**8, terms up to 2**14, and 2**24 frames
_CELLS_PER_BLOCK = 1 << 16  # bounds the components x frames temporaries


class Shape(NamedTuple):
    states: int
    components: int  # at most: a state with few frames gets fewer
    variance_floor: "Ints | int"
    least_frames: int = 4  # for each component
    tied: bool = False


def kmeans(terms: Whole, state: Ints, shape: Shape, passes: int = 4) -> Mixtures:
    """Cluster each state's frames. `state` names each frame's state; each state has a frame."""
    dimensions = terms.shape[1] // 2
    frames = terms[:, dimensions:-1]
    counts = np.bincount(state, minlength=shape.states)
    wanted = np.minimum(np.maximum(counts // shape.least_frames, 1), shape.components)
    index = np.arange(shape.components)[:, None]
    # Seeds are spread evenly through the state's frames: as good as random, and repeatable.
    rank = np.minimum((2 * index + 1) * counts // (2 * wanted), counts - 1)
    means = frames[np.argsort(state, kind="stable")[counts.cumsum() - counts + rank]]
    used = index < wanted
    for done in range(1, passes + 1):
        sums: Whole = reduce(
            add,
            (
                _cluster_sums(terms[block], state[block], means, used)
                for block in _blocks(len(terms), used.size)
            ),
        )
        sizes = sums[..., -1]
        if done < passes:
            used = (sizes >= shape.least_frames) | (index == sizes.argmax(axis=0))
            means = sums[..., dimensions:-1] // np.maximum(sizes, 1)[..., None]
    return estimate(sums.astype(np.int64), shape)


def _cluster_sums(terms: Whole, state: Ints, means: Whole, used: Whole) -> Whole:
    components, states, dimensions = means.shape
    flat = means.reshape(-1, dimensions)
    reach = np.where(used.ravel(), np.einsum("ij,ij->i", flat, flat), 1 << 30)
    distance = reach - 2 * fixed.product(terms[:, dimensions:-1], flat.T, _SUM_BOUND)
    time = np.arange(len(terms))
    nearest = distance.reshape(-1, components, states)[time, :, state].argmin(axis=1)
    member = np.zeros((components * states, len(terms)))
    member[nearest * states + state, time] = 1
    return fixed.product(member, terms, _SUM_BOUND).reshape(components, states, -1)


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
    model = kmeans(terms, np.zeros(len(terms), np.intp), shape, kmeans_passes)
    for _ in range(em_passes):
        blocks = _blocks(len(terms), shape.components)
        model = estimate(np.asarray(sum(expected_sums_q8(model, terms[b]) for b in blocks)), shape)
    return model


def mean_score_q8(gmm: Mixtures, terms: Whole) -> int:
    """Log-likelihood for each frame, on average, under a one-state model."""
    blocks = _blocks(len(terms), len(gmm.means))
    return sum(int(gmm.scores_q8(terms[b]).sum(dtype=np.int64)) for b in blocks) // len(terms)


def variance_floor(terms: Whole, divisor: int) -> Ints:
    """A share of the frames' overall variance in each dimension."""
    whole = estimate(terms.sum(axis=0).astype(np.int64)[None, None], Shape(1, 1, 1))
    return np.asarray(np.maximum(whole.variances[0, 0] // divisor, 4))


def _blocks(frames: int, components: int) -> list[slice]:
    size = max(_CELLS_PER_BLOCK // components, 256)
    return [slice(first, first + size) for first in range(0, frames, size)]
