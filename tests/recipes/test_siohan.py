from itertools import product

import numpy as np
import pytest
from scipy.special import logsumexp

import pocketsv
from pocketsv.audio import files
from pocketsv.engine import analysis
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.evaluation.report import by_condition
from pocketsv.evaluation.trials import Run
from pocketsv.features import lpcc
from pocketsv.recipes import siohan
from pocketsv.shipped import examples
from tests.helpers import RATE, samples
from tools import conditions


@pytest.mark.parametrize(
    ("anti_model", "em", "alpha"), list(product(siohan.ANTI_MODELS, (0, 5), (0, 0.3, 1)))
)
def test_every_form_tells_the_examples_apart(anti_model, em, alpha):
    made = pocketsv.enroll(examples.TAKES, recipe=pocketsv.Siohan(anti_model, em, em, alpha))
    attempts = (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)
    owner, *others = (pocketsv.verify(made, path) for path in attempts)
    assert not any(others)
    assert owner.score > max(other.score for other in others)
    # Five states in order explain the owner nearly as well as 25 do, so that form is strict.
    assert owner.accepted or (anti_model, alpha) == ("5-state", 1)


def test_the_models_are_the_papers():
    plain, backwards = (
        pocketsv.enroll(examples.TAKES, recipe=pocketsv.Siohan(name)).model
        for name in ("5-state", "reversed")
    )
    assert plain.customer.means.shape == (4, 25, 24)
    assert plain.customer.variances.shape == (1, 1, 24)
    assert (plain.anti.means.shape, plain.silence.means.shape) == ((4, 5, 24), (4, 3, 24))
    assert np.array_equal(backwards.anti.means, plain.anti.means[:, ::-1])
    without_em = pocketsv.enroll(examples.TAKES, recipe=pocketsv.Siohan("5-state", anti_em=0)).model
    assert np.array_equal(without_em.customer.means, plain.customer.means)
    assert not np.array_equal(without_em.anti.means, plain.anti.means)


@pytest.mark.parametrize("raw", [False, True])
def test_trimmed_takes_still_give_a_silence_model(raw):
    made = pocketsv.enroll(
        [samples(path)[4480:-4800] for path in examples.TAKES], RATE, pocketsv.Siohan(raw=raw)
    )
    assert pocketsv.verify(made, examples.OWNER)
    assert not pocketsv.verify(made, examples.IMPOSTOR)


@pytest.fixture(scope="module")
def clean_runs(corpora):
    rows = {name: conditions.clean(corpora.passwords(name)) for name in ("mandarin", "arabic")}
    return {name: Run(own, pocketsv.Siohan(alpha=1), 0.02) for name, own in rows.items()}


@pytest.mark.parametrize(("name", "most"), [("mandarin", 0.062), ("arabic", 0.03)])
def test_average_individual_eer(clean_runs, name, most):
    run = clean_runs[name]
    enrolled = [trial for trial in run.trials if run.voiceprints[trial.owner]]
    figures = by_condition(enrolled, resamples=0)["clean"].figures
    assert figures["individual_eer"].value <= most
    assert figures["impostors_accepted"].value <= 0.03
    assert len(run.failed_enrolments) <= 0.025 * len(run.voiceprints)


def log_likelihoods(model, frames):
    precision = np.broadcast_to(1 / model.variances, model.means.shape)
    distance = precision @ frames.T**2 - 2 * (precision * model.means) @ frames.T
    constant = (precision * model.means.astype(float) ** 2 - np.log(precision / (2 * np.pi))).sum(
        -1, keepdims=True
    )
    return logsumexp(-(distance + constant) / 2, b=model.weights_q15[..., None] / 32768, axis=0)


def float_score(model, frames):
    """The paper's score, from unquantised frames."""
    quiet, customer = (log_likelihoods(part, frames) for part in (model.silence, model.customer))
    running = np.pad(np.vstack((quiet, customer, quiet)).cumsum(axis=1), ((0, 0), (1, 0)))
    best, entries = np.r_[0, np.full(len(frames), -np.inf)], []
    for state, own in enumerate(running):
        least = int(3 <= state < 28)
        entries.append((best - own, least))
        best = np.r_[[-np.inf] * least, np.maximum.accumulate(best - own)[: len(own) - least]] + own
    edges = [len(frames)]
    for entry, least in reversed(entries):
        edges.insert(0, entry[: edges[0] + 1 - least].argmax())
    raw = sum(running[s, edges[s + 1]] - running[s, edges[s]] for s in range(3, 28))
    return (raw - log_likelihoods(model.anti, frames[edges[3] : edges[28]]).sum()) / (
        edges[28] - edges[3]
    )


def test_integer_scoring_is_within_0_2_points_of_floats(clean_runs, corpora):
    run, frames = clean_runs["arabic"], {}
    trials = [
        trial
        for trial in run.trials
        if trial.kind != "wrong_phrase" and trial.owner.phrase < "r"
        if run.voiceprints[trial.owner]
    ]
    for row in {trial.test for trial in trials}:
        sound = corpora.load(row)
        heard = analysis.analyse(run.recipe, sound)
        unquantised = lpcc.LpccFrontEnd(sound.rate).feed_unquantised(sound.samples, last=True)[1]
        frames[row] = unquantised[heard.spoken.widened(30, len(heard.rows)).slice]
    exact = np.array([float_score(run.voiceprints[t.owner].model, frames[t.test]) for t in trials])
    integer, target = (
        np.array([t.score for t in trials]),
        np.array([t.kind == "target" for t in trials]),
    )
    rates = [Tradeoff(scores[target], scores[~target]).equal_error() for scores in (integer, exact)]
    assert rates[0] == pytest.approx(rates[1], abs=0.002)
    assert np.median(np.abs(integer - exact)) < 0.05


def test_no_noise_gets_in_by_default(clean_runs, corpora):
    recipe = pocketsv.Siohan()
    models = [
        made.model
        for run in clean_runs.values()
        for made in list(run.voiceprints.values())[::7]
        if made
    ]
    for path in corpora.noises():
        heard = analysis.analyse(recipe, files.read(str(path)))
        matches = recipe.match(models, heard.rows, heard.spoken) if heard.utterances else []
        assert all(match.score_q8 < recipe.threshold_q8(0.02) for match in matches)
