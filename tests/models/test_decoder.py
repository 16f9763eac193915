from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from pocketsv.models import decoder, hmm_training


def every_path(states, frames):
    return [list(edges) for edges in combinations_with_replacement(range(frames + 1), states + 1)]


def summed(scores, edges):
    return sum(int(scores[s, a:b].sum()) for s, (a, b) in enumerate(pairwise(edges)))


@pytest.mark.parametrize("optional", [0, 1])
@pytest.mark.parametrize("seed", range(10))
def test_viterbi_equals_brute_force(seed, optional):
    scores = np.random.default_rng(seed).integers(-30000, 0, (4, 7)).astype(np.int32)
    allowed = [
        edges for edges in every_path(4, 7)
        if (edges[0], edges[-1]) == (0, 7) and min(np.diff(edges)[optional : 4 - optional]) > 0
    ]  # fmt: skip
    best = max(allowed, key=lambda edges: summed(scores, edges))
    path = decoder.viterbi(scores, optional)
    assert (path.edges, path.score_q8) == (best, summed(scores, best))
    assert sum(path.state_scores_q8) == path.score_q8


def by_means(scores, edges):
    states, frames = scores.shape
    return sum(
        int(scores[s, a:b].sum()) * (1024 // (b - a)) >> 10
        if b > a
        else scores[s, np.clip(a - (2 * s < states), 0, frames - 1)] - decoder.SKIP_PENALTY_Q8
        for s, (a, b) in enumerate(pairwise(edges))
    )


@pytest.mark.parametrize("states", [3, 4, 5])
@pytest.mark.parametrize("seed", range(15))
def test_bounded_search_equals_brute_force_for_each_model(seed, states):
    rng = np.random.default_rng(seed)
    scores = rng.integers(-decoder.SCORE_LIMIT_Q8, decoder.SCORE_LIMIT_Q8, (states, 2, 10)).astype(
        np.int32
    )
    least = rng.integers(0, 3, (2, states))
    most = least + rng.integers(1, 3, (2, states))
    for model, path in enumerate(decoder.find(scores, decoder.Durations(least, most))):
        allowed = [
            e
            for e in every_path(states, 10)
            if (least[model] <= np.diff(e)).all() and (np.diff(e) <= most[model]).all()
        ]
        assert path.edges in allowed
        assert path.score_q8 == by_means(scores[:, model], path.edges)
        assert path.score_q8 == max(by_means(scores[:, model], edges) for edges in allowed)


def test_a_model_longer_than_the_audio_is_unreachable():
    scores = np.full((25, 1, 30), decoder.SCORE_LIMIT_Q8, np.int32)
    (path,) = decoder.find(scores, decoder.Durations(np.full((1, 25), 2), np.full((1, 25), 4)))
    assert path.score_q8 < decoder.UNREACHABLE // 2


def test_forward_sums_every_path():
    scores = np.random.default_rng(0).integers(-600, 0, (3, 8))
    totals = [
        summed(scores, e) / 256
        for e in every_path(3, 8)
        if (e[0], e[-1]) == (0, 8) and min(np.diff(e)) > 0
    ]
    assert hmm_training.forward_q8(scores)[-1, -1] / 256 == pytest.approx(
        np.logaddexp.reduce(totals), abs=0.02
    )
