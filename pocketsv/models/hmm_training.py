"""Training of left-to-right HMMs: segmental K-means, then Baum-Welch."""

from collections.abc import Sequence

import numpy as np

from pocketsv import cost, fixed
from pocketsv.arrays import Ints, Whole
from pocketsv.models import decoder, fitting
from pocketsv.models.gaussians import Mixtures

_KMEANS_PASSES = 4


def fit_states(
    takes: Sequence[Whole], edges: Sequence["Ints | list[int]"], shape: fitting.Shape
) -> Mixtures:
    """Fit each state to its frames of each take. One that got no frame borrows the next."""
    frames, states = [], []
    for terms, edge in zip(takes, map(np.asarray, edges), strict=True):
        lengths = np.maximum(np.diff(edge), 1)
        time = np.arange(lengths.sum()) + np.repeat(edge[:-1] + lengths - lengths.cumsum(), lengths)
        frames.append(terms[np.minimum(time, len(terms) - 1)])
        states.append(np.repeat(np.arange(shape.states), lengths))
    terms, state_of = np.concatenate(frames), np.concatenate(states)
    sums = np.zeros((shape.components, shape.states, terms.shape[1]), np.int64)
    for state in range(shape.states):
        clusters = fitting.cluster_sums(terms[state_of == state], shape, _KMEANS_PASSES)
        sums[: len(clusters), state] = clusters
    return fitting.estimate(sums, shape)


def train(takes: Sequence[Whole], shape: fitting.Shape, em_passes: int) -> Mixtures:
    """`takes` are terms, each with a frame or more for every state."""
    edges = [fitting.even_edges(len(take), shape.states) for take in takes]
    # One Gaussian a state first: mixtures would learn the even split instead of mending it.
    for components in (1, 1, 1, shape.components):
        model = fit_states(takes, edges, shape._replace(components=components))
        edges = [decoder.viterbi(model.scores_q8(take)).edges for take in takes]
    model = fit_states(takes, edges, shape)
    for _ in range(em_passes):
        model = reestimate(model, takes, shape)
    return model


def reestimate(model: Mixtures, takes: Sequence[Whole], shape: fitting.Shape) -> Mixtures:
    """One pass of EM over every path."""
    sums_q8 = sum(
        fitting.expected_sums_q8(model, take, _in_state_q8(model.scores_q8(take))) for take in takes
    )
    return fitting.estimate(np.asarray(sums_q8), shape)


def forward_q8(scores_q8: Ints) -> Ints:
    """ln P(frames up to t, state at t), for (..., states, frames)."""
    cost.charge(4 * scores_q8.size)
    by_frame = np.moveaxis(scores_q8, -1, 0)
    table = np.full((*by_frame.shape[:-1], by_frame.shape[-1] + 1), decoder.UNREACHABLE << 19)
    table[0, ..., 1] = by_frame[0, ..., 0]
    for time in range(1, len(by_frame)):
        stay_or_step = np.array((table[time - 1, ..., 1:], table[time - 1, ..., :-1]))
        table[time, ..., 1:] = fixed.log_sum_q8(stay_or_step) + by_frame[time]
    return np.moveaxis(table[..., 1:], 0, -1)


def _in_state_q8(scores_q8: Ints) -> "Ints | int":
    if len(scores_q8) == 1:
        return 0
    forward, backward = forward_q8(np.array((scores_q8, scores_q8[::-1, ::-1])))
    joint_q8 = forward + backward[::-1, ::-1] - scores_q8
    return np.asarray(joint_q8 - fixed.log_sum_q8(joint_q8))
