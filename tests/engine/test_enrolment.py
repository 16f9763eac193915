import numpy as np
import pytest
from scipy.signal import resample_poly

import pocketsv
from pocketsv import limits
from pocketsv.recipes import registry
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, refusal, run, samples, save, stranger
from tools import faults

TAKES = [samples(path) for path in examples.TAKES]
RECIPES = ["pocket", "siohan"]


def refused(takes, recipe="pocket", **options):
    with pytest.raises(pocketsv.TakeError) as caught:
        pocketsv.enroll(takes, RATE, recipe, **options)
    return str(caught.value)


def trimmed(sound):
    (loud,) = (np.abs(sound) > np.abs(sound).max() / 8).nonzero()
    return sound[loud[0] : loud[-1]]


@pytest.mark.parametrize(
    "copy",
    [
        TAKES[1],
        np.pad(TAKES[1], 777) / 3 + hiss(9, 1e-3)[: len(TAKES[1]) + 1554],
        resample_poly(resample_poly(TAKES[1], 1, 2), 2, 1),
        resample_poly(TAKES[1], 100, 103),
    ],
    ids=["exact", "noisy", "narrow", "faster"],
)
def test_a_copy_is_named_with_its_original(copy):
    assert "take 4 is a copy of take 2" in refused([*TAKES[:3], copy])


def test_a_stored_take_is_not_added_again_even_anyway(store):
    with pytest.raises(pocketsv.TakeError, match="enrolled already"):
        store.enroll("ada", examples.TAKES[:1], add=True, anyway=True)


@pytest.mark.parametrize("recipe", RECIPES)
def test_fragments_are_refused(recipe):
    fragments = [take[np.abs(take).argmax() - 1200 :][:2400] for take in TAKES]
    assert "too short" in refused(fragments, recipe)


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("zeros", [0, RATE // 2])
def test_trimmed_takes_enrol(recipe, zeros):
    made = pocketsv.enroll([np.pad(trimmed(take), zeros) for take in TAKES], RATE, recipe)
    assert len(made.recordings) == 5


def test_a_take_that_lacks_its_start_or_its_end_is_cut_off():
    middle = len(TAKES[3]) // 2
    assert "take 4 is cut off at the end" in refused([*TAKES[:3], TAKES[3][:middle]])
    assert "take 4 is cut off at the start" in refused([*TAKES[:3], TAKES[3][middle:]])


def test_takes_that_all_stop_in_full_voice_are_cut_off():
    def stopped(take):
        return take[: 10000 + np.abs(take[10000:]).argmax()]

    assert "cut off at the end" in refused(list(map(stopped, TAKES)))


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("pause", [1.2, 2])
def test_a_phrase_that_a_microphone_would_cut_in_two_is_refused(recipe, pause):
    takes = [
        np.concatenate((take[:-4800], hiss(pause), afresh(examples.WRONG_PHRASE, n)[4800:]))
        for n, take in enumerate(TAKES[:3])
    ]
    assert "has a pause of" in refused(takes, recipe)


def test_another_voice_or_phrase_is_not_added(store):
    before = bytes(store.voiceprint("ada"))
    strangers = [stranger(n) for n in range(3)]
    with pytest.raises(pocketsv.TakeError, match=r"another voice.*--anyway"):
        store.enroll("ada", strangers, RATE, add=True)
    with pytest.raises(pocketsv.TakeError, match="take 2 sounds like another voice"):
        store.enroll("ada", [examples.OWNER, strangers[0], examples.OWNER_AGAIN], RATE, add=True)
    with pytest.raises(pocketsv.TakeError, match="another phrase"):
        store.enroll("ada", [examples.WRONG_PHRASE], add=True, anyway=True)
    assert bytes(store.voiceprint("ada")) == before
    assert len(store.enroll("ada", strangers, RATE, add=True, anyway=True).recordings) == 8


def test_one_take_in_another_voice_is_named():
    assert "take 2 sounds like another voice" in refused(
        [TAKES[0], samples(examples.IMPOSTOR), *TAKES[2:]]
    )


def test_siohan_compares_added_takes_too():
    store = pocketsv.Store()
    store.enroll("ada", examples.TAKES, recipe="siohan")
    with pytest.raises(pocketsv.TakeError, match="another"):
        store.enroll("ada", [examples.IMPOSTOR], add=True)
    assert len(store.enroll("ada", [examples.OWNER], add=True).recordings) == 6


def test_adding_to_many_takes_keeps_ten():
    store = pocketsv.Store()
    store.enroll("ada", [afresh(examples.TAKES[n % 5], n) for n in range(12)], RATE)
    assert len(store.enroll("ada", [examples.OWNER], add=True).recordings) == limits.KEPT_TAKES


def test_the_command_ends_with_the_grade_and_who_shares_the_phrase(store, tmp_path):
    assert store.advice("ada").shared_with == ()
    store.enroll("cy", [afresh(examples.WRONG_PHRASE, n) for n in range(3)], RATE)
    paths = [save(tmp_path / f"{n}.wav", afresh(examples.IMPOSTOR, n)) for n in range(3)]
    grade, shared = run("enroll", "bo", *paths).stderr.splitlines()
    assert grade.startswith(f"This phrase is {store.advice('bo').grade} (")
    assert "give 5 takes" in grade
    assert "a phrase of ada. " in shared
    assert "with --add" in refusal("enroll", "dee", "--anyway", *paths)


def test_a_take_is_not_taken_for_the_name():
    assert "put the person's name before" in refusal("enroll", *examples.TAKES)


def test_a_short_phrase_has_a_lower_grade_and_is_told_why(store):
    store.enroll(
        "bo", [take[:11500] * np.linspace(12, 0, 11500).clip(0, 1) for take in TAKES], RATE
    )
    assert store.advice("bo").grade == "weak" != store.advice("ada").grade
    assert "longer phrase" in store.advice("bo").improvements[0]


def problems(each_persons_takes):
    found = []
    for takes in each_persons_takes:
        enrolment = pocketsv.Enrolment(registry.choose(None))
        try:
            for take in takes:
                enrolment.add(take)
            found.append(str(enrolment.odd_take() or ""))
        except pocketsv.TakeError as error:
            found.append(str(error))
    return found


@pytest.fixture
def people(corpora):
    return [person for name in corpora.FOUR_SETS for person in faults.enrolling(name)[:4]]


def test_real_trimmed_words_enrol(people):
    found = problems(map(faults.trimmed, person.takes) for person in people)
    assert found.count("") >= 13  # such trimming leaves only 150 ms of some digits
    assert sum("cut off" in problem for problem in found) <= 1


def test_real_talk_behind_is_named(people):
    found = problems(map(faults.talk_behind(), person.takes) for person in people)
    assert sum("other talk" in problem for problem in found) >= 13


def test_five_real_people_are_not_one(people, corpora):
    crowds = [[person, *faults.strangers(person)[:4]] for person in people]
    found = problems([corpora.load(each.takes[0]) for each in crowd] for crowd in crowds)
    assert sum("sounds like another" in problem for problem in found) >= 12


def test_no_kind_of_noise_enrols(corpora):
    kinds = {path.parent for path in corpora.noises()}
    sounds = ([corpora.read(str(path)) for path in sorted(kind.iterdir())[:3]] for kind in kinds)
    assert "" not in problems(sounds)


def test_one_noise_behind_every_take_makes_no_copy():
    takes = [take + hiss(3, 0.01)[: len(take)] for take in TAKES]
    assert len(pocketsv.enroll(takes, RATE).recordings) == 5
