"""The promise, on a fixed subset of the groups. `python -m tools.reports promise` runs them all."""

import numpy as np
import pytest

from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from tools import corpora as corpora_module
from tools.calibration import back_end, gathering, ways
from tools.reports.promise import shipped

# Those that come nearest to the limits, and each set as it was recorded.
SUBSET = {
    *((name, ways.AS_RECORDED, "") for name in corpora_module.FOUR_SETS),
    ("digits", "phone band", ""),
    ("digits", "ten takes", ""),
    ("digits", "joined words", "3"),
    ("digits", "one channel", "binaural_lecture_6"),
    ("arabic", "one channel", "binaural_meeting"),
    ("arabic", "takes added", ""),
    ("arabic", "phone band", ""),
    ("english", "phone band", ""),
    ("arabic", "joined words", "5"),
    ("english", "one channel", ways.KITCHEN),
    ("english", "joined words", "parts"),
}


@pytest.fixture(scope="module")
def groups(corpora):
    wanted = [
        way
        for name in corpora.FOUR_SETS
        for way in ways.for_fitting(name)
        if (way.set, way.kind, way.detail) in SUBSET
    ]
    assert len(wanted) == len(SUBSET)
    return [group for way in wanted for group in gathering.gather(way, gathering.Unfitted())]


def over(groups, fitted, kind, most, share=0.02):
    passing = {group.name: fitted.passing(group, kind, share) for group in groups}
    return {name: value for name, value in passing.items() if value > most}


@pytest.mark.parametrize("share", [0.02, 0.05])
def test_no_group_lets_in_more_strangers_than_promised(groups, share):
    assert sum(group.size(IMPOSTOR) for group in groups) > 50_000
    assert over(groups, shipped(), IMPOSTOR, share, share) == {}


@pytest.mark.parametrize("share", FALSE_ACCEPTS[:3])
def test_stricter_promises_hold_for_the_groups_pooled(groups, share):
    passing = [shipped().passing(group, IMPOSTOR, share) for group in groups]
    assert np.average(passing, weights=[group.size(IMPOSTOR) for group in groups]) <= share


@pytest.mark.parametrize("name", corpora_module.FOUR_SETS)
def test_a_set_left_out_of_the_fit_lets_in_at_most_half_as_many_again(groups, name):
    fitted = back_end.fit([group for group in groups if group.set != name])
    own = [group for group in groups if group.set == name]
    for share in (0.02, 0.05):
        assert over(own, fitted, IMPOSTOR, 1.5 * share, share) == {}


@pytest.mark.parametrize("kind", back_end.WRONG_WORDS)
def test_wrong_words_and_noise_keep_their_limits(groups, kind):
    assert sum(group.size(kind) for group in groups) > 250
    assert over(groups, shipped(), kind, back_end.WRONG_WORDS[kind]) == {}


@pytest.mark.parametrize(("kind", "most"), [("clean", 0.38), ("moved", 0.69), ("talk", 0.74)])
def test_owners_are_not_refused_more_often(groups, kind, most):
    passing = [shipped().passing(group, TARGET) for group in groups if group.kind == kind]
    assert 1 - np.mean(passing) <= most
