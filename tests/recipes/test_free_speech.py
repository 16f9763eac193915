from itertools import cycle

import pytest

from pocketsv import Siohan
from pocketsv.cli import guided, sentences
from pocketsv.engine import diarisation, household
from pocketsv.engine.enrolment import Enrolment
from pocketsv.evaluation import manifest
from pocketsv.recipes import registry
from pocketsv.recipes.pocket.by_length import ByLength
from pocketsv.shipped import examples
from tools import conditions
from tools.reports import free_speech


@pytest.mark.parametrize(("seconds", "least_named"), [(3, 0.78), (1.5, 0.55)])
def test_households_are_named_and_strangers_are_not(corpora, seconds, least_named):
    found = free_speech.naming("pocket", seconds)
    assert found.strangers_named <= 0.02
    assert found.named >= least_named
    assert found.first_is_right >= 0.92


def test_members_commands_are_seldom_lost(corpora):
    found = list(free_speech.stretches("pocket", every=2).values())
    dropped, partly_dropped, _, strangers_named = found[:4]
    assert dropped + partly_dropped <= 0.03
    assert strangers_named <= 0.03  # of only 120


def test_nor_are_those_from_another_room(corpora):
    rooms = [conditions.measured_room(path, 15) for path in corpora.rooms(False)]
    everyone, dropped = free_speech.members("pocket"), []
    names = [member.name for member in everyone]
    rows = manifest.read(corpora.ROOT / "free-speech/manifest.csv")
    for row, room in zip([r for r in rows if r.speaker in names and not r.enrols], cycle(rooms)):
        first = names.index(row.speaker) // free_speech.HOUSEHOLD * free_speech.HOUSEHOLD
        found = diarisation.stretches(everyone[first:][: free_speech.HOUSEHOLD], room(row), 0.02)
        dropped.append(all(stretch.stranger for stretch in found))
    assert sum(dropped) <= 0.03 * len(dropped)


def test_no_noise_is_named(corpora):
    home = free_speech.members("pocket")[: free_speech.HOUSEHOLD]
    sounds = [corpora.read(str(path)) for path in corpora.noises()]
    assert [s for s in sounds if household.identify(home, s, 0.05).decision.accepted] == []


def test_the_score_follows_the_length_between_and_beyond_those_measured():
    back_end = ByLength({"voice": 4096, "bias": 0}, (256, 768), (0, 100), (256, 512), (10, 30), ())
    features = [{"voice": 500, "damage": 0, "seconds": q8} for q8 in (0, 256, 512, 768, 9999)]
    assert [back_end.score_q8(each) for each in features] == [500, 500, 300, 200, 200]
    assert [back_end.stranger_q8(each) for each in features] == [10, 10, 20, 30, 30]
    assert back_end.stranger_q8({"voice": 500, "damage": 40, "seconds": 768}) == 10


def test_a_guided_enrolment_gives_other_sentences_for_each_take():
    def prompts(recipe):
        given = []
        takes = iter(examples.TAKES)
        guided.gather(Enrolment(recipe), lambda prompt: (given.append(prompt), next(takes))[1])
        return given

    asked = prompts(registry.choose("pocket", free_speech=True))
    assert [sentences.PASSAGES[n] in prompt for n, prompt in enumerate(asked)] == [True] * 3
    assert prompts(Siohan())[0] == "Take 1 of 5: say your phrase."
