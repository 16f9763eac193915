"""The one decoder: the best path through left-to-right states, looping over states, not frames.

With `c` the running sum of a state's frame scores, the best path whose state `s` ends at `t` is
`D[s, t] = max over d of D[s - 1, t - d] + w[d] * (c[t] - c[t - d])`.
Each table entry keeps the winning `d`, or `t - d`, in its low bits, so the maximum finds both.
"""

from operator import sub
from typing import NamedTuple

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Ints

UNREACHABLE = -(1 << 19)
SKIP_PENALTY_Q8 = 512
SCORE_LIMIT_Q8 = 1 << 12  # so that 25 states, or twice UNREACHABLE, fit int32 above the low bits
MOST_FRAMES = 63  # in a state that is scored by its mean
_DURATION_BITS, _TIME_BITS = 10, 16
_HIGH_BITS = np.array(-1 << _DURATION_BITS, np.int32)
_FLOOR = np.int32(UNREACHABLE << _DURATION_BITS)


class Path(NamedTuple):
    score_q8: int
    edges: list[int]  # state s holds frames edges[s] to edges[s + 1]
    state_scores_q8: list[int]


def viterbi(scores_q8: Ints, optional: int = 0) -> Path:
    """The paper's decoding (w = 1) of all the frames of `scores_q8`: (states, frames).

    Each state takes a frame or more, but `optional` states at either end may take none.
    There must be a frame for each other state, and fewer than 2**16.
    """
    states, frames = scores_q8.shape
    cost.charge(2 * scores_q8.size)
    running = np.zeros((states, frames + 1), np.int64)
    np.cumsum(scores_q8, axis=1, dtype=np.int64, out=running[:, 1:])
    running <<= _TIME_BITS
    entry = np.arange(frames + 1) - running
    table = np.full((states + 1, frames + 1), UNREACHABLE << 41, np.int64)
    table[0, 0] = 0
    for state in range(states):
        least = int(optional <= state < states - optional)
        best = np.maximum.accumulate((table[state] & (-1 << _TIME_BITS)) + entry[state])
        np.add(best[: frames + 1 - least], running[state, least:], out=table[state + 1, least:])
    edges = [frames]
    for state in range(states, 0, -1):
        edges.append(table.item(state, edges[-1]) & ((1 << _TIME_BITS) - 1))
    edges.reverse()
    totals_q8 = [table.item(state, edge) >> _TIME_BITS for state, edge in enumerate(edges)]
    return Path(totals_q8[-1], edges, list(map(sub, totals_q8[1:], totals_q8)))


class Durations:
    """How long each state of several models may last: `least` and `most` are (models, states)."""

    def __init__(self, least: Ints, most: Ints) -> None:
        least, most = _folded(least.T[..., None]), _folded(most.T[..., None])
        self.longest: list[int] = most.max(axis=(1, 2)).tolist()
        frames = np.arange(max(self.longest) + 1, dtype=np.int32)[:, None, None]
        allowed = (least[:, None] <= frames) & (frames <= most[:, None])
        # (states, durations, models, 1): the duration itself, far below zero where it is barred.
        self.tags = np.where(allowed, frames, _FLOOR).astype(np.int32)
        self.tags[:, 0] -= SKIP_PENALTY_Q8 << _DURATION_BITS
        self.inverse_q10 = (1024 // np.maximum(frames, 1)).astype(np.int32)


def find(scores_q8: Ints, durations: Durations) -> list[Path]:
    """Each model's best stretch of `scores_q8`: (states, models, frames), within SCORE_LIMIT_Q8.

    A state scores the mean of its frames (w = 1 / d), so that a long vowel cannot make up for a
    missing consonant. One that may take no frame scores the next frame outwards, less a penalty.
    A model that does not fit in the frames scores under UNREACHABLE / 2.
    """
    states, models, frames = scores_q8.shape
    table = _table(_folded(scores_q8), durations)
    forwards, backwards = table[:, :models], table[: states // 2, models:]
    middles = (forwards[-1] & _HIGH_BITS) + backwards[-1, :, ::-1]
    paths = []
    for model, middle in enumerate(middles.argmax(axis=1).tolist()):
        before, first_q8 = _traced(forwards[:, model], middle)
        after, last_q8 = _traced(backwards[:, model], frames - middle)
        edges = [*reversed(before), middle, *(frames - edge for edge in after)]
        scores = [*reversed(first_q8), *last_q8]
        paths.append(Path(sum(scores), edges, scores))
    return paths


def _folded(values: Ints) -> Ints:
    """The later states, backwards in time, as further models: that halves the loop over states."""
    half = (len(values) + 1) // 2
    return np.concatenate((values[:half], values[::-1, :, ::-1][:half]), axis=1)


def _table(scores_q8: Ints, durations: Durations) -> Ints:
    """D, for paths that may begin anywhere: (states, models, frames + 1)."""
    states, models, frames = scores_q8.shape
    reach, width = len(durations.inverse_q10) - 1, (frames + 1) * models
    cost.charge(2 * width * sum(durations.longest))
    # Sums of each state's scores, and the table less its low bits. Both begin before the frames.
    running, totals = np.zeros((2, states + 1, models, reach + frames + 1), np.int32)
    np.add.accumulate(scores_q8, 2, np.int32, out=running[:-1, :, reach + 1 :])
    running[:-1, :, reach - 1] = -scores_q8[..., 0]  # so a skip before any frame scores the first
    totals[..., :reach] = _FLOOR
    table, now = np.empty((states, models, frames + 1), np.int32), totals[1:, :, reach:]
    earlier, before = _delayed(running[:-1], reach), _delayed(totals[:-1], reach)
    together = max((1 << 15) // ((reach + 1) * width), 1)  # states whose gains fit the cache
    for first in range(0, states, together):
        group = slice(first, first + together)
        options = max(durations.longest[group]) + 1
        gains = earlier[group, :options].copy()  # numpy copies short rows faster than it subtracts
        np.subtract(gains[:, :1].copy(), gains, gains)
        gains *= durations.inverse_q10[:options]
        gains &= _HIGH_BITS
        gains[:, 0] = gains[:, 1]
        gains += durations.tags[group, :options]
        steps = gains, before[group, :options], table[group], now[group]
        for gain, so_far, best, total in zip(*steps, strict=True):
            gain += so_far
            np.maximum.reduce(gain, out=best, initial=_FLOOR)
            np.bitwise_and(best, _HIGH_BITS, total)
    return table


def _traced(table: Ints, edge: int) -> tuple[list[int], list[int]]:
    """Where each state begins and what it scores, from the last state, which ends at `edge`."""
    entries, starts, totals_q8 = table.data, [], []
    for state in range(len(table) - 1, -1, -1):
        entry: int = entries[state, edge]
        if (edge := edge - (entry & MOST_FRAMES)) < 0:
            edge = 0
        starts.append(edge)
        totals_q8.append(entry >> _DURATION_BITS)
    return starts, list(map(sub, totals_q8, [*totals_q8[1:], 0]))


def _delayed(rows: Ints, reach: int) -> Ints:
    """A view whose [row, d, model, t] is rows[row, model, reach + t - d]."""
    count, models, length = rows.shape
    row, model, frame = rows.strides
    shape = (count, reach + 1, models, length - reach)
    return np.ndarray(shape, rows.dtype, rows, reach * frame, (row, -frame, model, frame))
