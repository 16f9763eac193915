import numpy as np
from scipy.special import logsumexp
from scipy.stats import norm

from pocketsv.models import fitting, hmm_training, shallow_source, silence
from pocketsv.models.gaussians import terms_of

CENTRES = np.array([[-60, 0, 30], [0, 50, -40], [70, -50, 0]])


def clusters(sizes, seed=0, spread=12):
    rng = np.random.default_rng(seed)
    return rng.normal(np.repeat(CENTRES, sizes, axis=0), spread).round().clip(-127, 127).astype(int)


def test_scores_equal_a_float_calculation():
    frames = clusters((80, 80, 80))
    model = fitting.fit_gmm(terms_of(frames), fitting.Shape(1, 4, 4), 3, 2)
    densities = norm.logpdf(frames[:, None], model.means[:, 0], np.sqrt(model.variances[:, 0])).sum(
        -1
    )
    expected = logsumexp(densities, b=model.weights_q15[:, 0] / 32768, axis=1)
    assert np.abs(model.scores_q8(terms_of(frames))[0] / 256 - expected).max() < 0.02


def test_a_gmm_recovers_its_source():
    model = fitting.fit_gmm(terms_of(clusters((300, 600, 300))), fitting.Shape(1, 3, 4), 4, 5)
    order = model.means[:, 0, 0].argsort()
    assert np.abs(model.means[order, 0] - CENTRES).max() <= 2
    assert np.abs(np.sqrt(model.variances) - 12).max() < 1.5
    assert np.abs(model.weights_q15[order, 0] / 32768 - [0.25, 0.5, 0.25]).max() < 0.01


def test_em_never_lowers_the_likelihood_by_more_than_rounding():
    terms = terms_of(clusters((200, 200, 200), spread=35))
    scores = [
        fitting.mean_score_q8(fitting.fit_gmm(terms, fitting.Shape(1, 5, 4), 1, n), terms)
        for n in range(8)
    ]
    assert np.diff(scores).min() >= -1
    assert scores[-1] > scores[0] + 10


def test_hmm_training_finds_uneven_states_and_baum_welch_improves_it():
    takes = [terms_of(clusters((8 + n, 40, 15), seed=n, spread=30)) for n in range(5)]
    shape = fitting.Shape(3, 2, 4, tied=True)
    model = hmm_training.train(takes, shape, 0)
    centres = (model.means * model.weights_q15[..., None]).sum(axis=0) / 32768
    assert np.abs(centres - CENTRES).max() < 12
    assert model.variances.shape == (1, 1, 3)
    totals = []
    for _ in range(5):
        totals.append(sum(hmm_training.forward_q8(model.scores_q8(t))[-1, -1] for t in takes))
        model = hmm_training.reestimate(model, takes, shape)
    assert np.diff(totals).min() > -64
    assert totals[-1] > totals[0]


def test_few_frames_get_few_components_and_constant_ones_a_floor():
    model = fitting.fit_gmm(terms_of(clusters((3, 3, 3))), fitting.Shape(1, 4, 4), 2, 1)
    assert np.count_nonzero(model.weights_q15) <= 2
    expected = 3 * norm.logpdf(0, 0, 5)
    assert abs(shallow_source.score_q8(terms_of(np.full((50, 3), 9)), 25) / 256 - expected) < 0.02


def test_without_passes_the_clusters_are_even_stretches():
    terms = terms_of(np.arange(12)[:, None])
    assert fitting.cluster_sums(terms, fitting.Shape(1, 8, 1), 0)[:, 1].tolist() == [6, 22, 38]


def test_a_trimmed_take_lends_its_quietest_frames_to_the_silence_model():
    level = np.array([9, 1, 9, 9, 2, 2, 9, 9, 1, 3, 9, 0])
    (stretch,) = silence.stretches(terms_of(level[:, None]), level, 0, len(level))
    assert stretch[:, 1].tolist() == [1, 2, 2, 1, 3, 0]
    assert silence.train([stretch], 4, 5).states == 3
