import math
from itertools import pairwise, product

import numpy as np
import pytest

import pocketsv
from pocketsv import Sound
from pocketsv.engine import diarisation, household
from pocketsv.engine.household import Member
from pocketsv.server import command_filter
from pocketsv.server.enrolled import Enrolled
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, in_turn, samples

ADA, BO = samples(examples.OWNER), samples(examples.IMPOSTOR)
TALK = {
    "ada": in_turn([afresh(p, 1) for p in [*examples.TAKES, examples.WRONG_PHRASE] * 2], 0),
    "bo": in_turn([afresh(examples.IMPOSTOR, number) for number in range(9)], 0),
}


def member(name, recipe="pocket"):
    return Member(name, pocketsv.enroll([TALK[name]], RATE, recipe, free_speech=True))


@pytest.fixture(scope="module")
def ada():
    return member("ada")


def said(*parts):
    return Sound(np.concatenate(parts), RATE)


def whose(members, sound):
    return [stretch[1:] for stretch in diarisation.stretches(members, sound, 0.02)]


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_each_turn_is_a_stretch_in_its_place(ada, rate):
    turns = [ADA, BO, np.tile(ADA, 2)]
    sound = said(np.zeros(RATE, np.float32), *turns).resampled(rate)
    found = diarisation.stretches([ada, member("bo")], sound, 0.02)
    assert [stretch.name for stretch in found] == ["ada", "bo", "ada"]
    edges_ms = 1000 * np.cumsum([RATE, *map(len, turns)]) // RATE
    for stretch, (start, stop) in zip(found, pairwise(edges_ms), strict=True):
        assert start <= stretch.span_ms.start <= start + 500
        assert stop - 500 <= stretch.span_ms.stop <= stop


def test_one_voice_is_one_stretch_and_is_decided_as_identify_does(ada):
    sound = said(ADA, hiss(3), samples(examples.OWNER_AGAIN), samples(examples.WRONG_PHRASE))
    assert whose([ada], sound) == [("ada", False)]
    assert household.identify([ada], sound, 0.02).decision.name == "ada"
    assert whose([ada], said(BO, BO)) == [(None, True)]


def test_no_speech_and_no_members(ada):
    assert [whose([ada], said(hiss(seconds))) for seconds in (0, 0.01, 2)] == [[]] * 3
    assert whose([], said(ADA, BO)) == [(None, True)]


def test_recipes_mix_and_one_with_no_measured_floor_leaves_strangers_in_doubt(ada):
    assert whose([ada, member("bo", "zamalloa")], said(ADA))[0] == ("ada", False)
    assert whose([member("ada", "zamalloa")], said(BO)) == [(None, False)]


def test_the_best_path_is_the_best_of_all():
    def worth(path):
        changes = np.count_nonzero(np.diff(path))
        return evidence[range(5), path].sum() - changes * diarisation._CHANGE_COST_Q8

    for seed in range(30):
        evidence = np.random.default_rng(seed).integers(-600, 600, (5, 3))
        best = max(map(worth, map(list, product(range(3), repeat=5))))
        assert worth(diarisation._best_path(evidence)) == best


def test_the_proxy_cuts_strangers_from_the_ends_and_names_only_one_voice(ada):
    def find(*parts, suspended=()):
        return command_filter.find(Enrolled([], [], [ada], suspended), said(*parts), 0.02)

    (start, stop), speaker = find(BO, ADA, BO)
    assert speaker == "ada"
    assert np.allclose((start, stop), np.cumsum([len(BO), len(ADA)]) * 1000 / RATE, atol=200)
    assert find(ADA, BO, BO, ADA) == ((0, math.ceil(2000 * (len(ADA) + len(BO)) / RATE)), None)
    assert find(BO) is find(ADA, suspended={"ada"}) is None


def test_the_store_gives_stretches_and_names_nobody_who_is_suspended():
    store, talk = pocketsv.Store(), np.concatenate((ADA, BO, BO))
    store.enroll("ada", [TALK["ada"]], RATE, free_speech=True)
    assert [stretch[1:] for stretch in store.stretches(talk, RATE)] == [
        ("ada", False),
        (None, True),
    ]
    store.suspend("ada")
    assert [stretch.name for stretch in store.stretches(talk, RATE)] == [None, None]
