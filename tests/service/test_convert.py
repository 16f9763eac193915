import pytest

import pocketsv
from pocketsv import Reason, Sound
from pocketsv.device import health
from pocketsv.service import conversion
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, refusal, run
from tests.rig.words import WORDS, saying


@pytest.fixture
def everything(store):
    """ada has a password, a wake phrase and free speech, and bo a password."""
    other = [Sound(afresh(examples.WRONG_PHRASE, number), RATE) for number in range(5)]
    store.enroll("ada", other, wake=True)
    store.enroll("ada", [*examples.TAKES, *other], free_speech=True)
    store.enroll("bo", [afresh(examples.IMPOSTOR, number) for number in range(3)], RATE)
    return store


def recipes(store):
    return {(entry.name, entry.key.kind): entry.recipe for entry in store.list()}


def test_there_and_back_keeps_takes_kinds_and_guards(everything, voice_model):
    store, before = everything, recipes(everything)
    takes = store.voiceprint("ada").takes_in_parts()
    assert store.verify("ada", examples.OWNER)
    store.suspend("bo")
    for number, recipe in enumerate(("large", "pocket")):
        assert len(store.convert(recipe=recipe)) == 4
        assert recipes(store) == dict.fromkeys(before, recipe)
        assert store.voiceprint("ada").takes_in_parts() == takes
        assert store.verify("ada", examples.OWNER).reason is Reason.REPLAY
        assert store.verify("ada", afresh(examples.OWNER_AGAIN, number), RATE)
        assert store.verify("bo", examples.IMPOSTOR).reason is Reason.SUSPENDED
        assert store.identify(examples.OWNER, free_speech=True).name == "ada"
        assert store.convert(recipe=recipe) == []


def test_a_vocabulary_converts_and_still_answers(words_store, voice_model):
    for take, recipe in enumerate(("large", "pocket"), 10):
        assert [entry.recipe for entry in words_store.convert(recipe=recipe)] == [recipe]
        assert words_store.vocabulary("ada").words == WORDS
        challenge = words_store.challenge("ada")
        assert words_store.answer(challenge, saying(challenge.words, take), RATE)
    with pytest.raises(pocketsv.UsageError, match="siohan recipe cannot take"):
        words_store.convert(recipe="siohan")


def test_the_command_says_that_a_vocabulary_was_converted(words_store, voice_model):
    assert run("convert", "--recipe", "large").stdout == "converted: ada, words (recipe large)\n"


def test_a_challenge_without_the_model_costs_no_failure(words_store, voice_model, monkeypatch):
    words_store.convert(recipe="large")
    monkeypatch.setenv("POCKETSV_VOICE_MODEL", "missing.onnx")
    assert "missing.onnx" in refusal("verify", "ada", "a.wav", "--challenge", "--on-prompt", "true")
    assert words_store.history() == []
    assert run("doctor", "--no-microphone").stdout.count("holds 0 sound voiceprints, of 1") == 1


def test_what_the_recipe_cannot_take_stays_and_is_named(everything):
    done = run("convert", "ada", "--recipe", "siohan", "--alpha", 0.25)
    assert (done.returncode, done.stdout) == (0, "converted: ada (recipe siohan)\n")
    assert done.stderr.count("siohan cannot take it") == 2
    assert everything.voiceprint("ada").recipe == pocketsv.Siohan(alpha=0.25)
    assert [entry.free_speech for entry in everything.convert(recipe="zamalloa")] == [True]
    assert recipes(everything)["bo", "password"] == recipes(everything)["ada", "wake"] == "pocket"


def test_doctor_finds_every_kind_sound(everything):
    everything.remove("ada", phrase="default")
    assert "holds 3 sound voiceprints" in next(health.of_store(everything)).text


def test_a_refusal_changes_nobody(everything):
    before = recipes(everything)
    assert "--recipe" in refusal("convert")
    assert "nobody named 'cy'" in refusal("convert", "ada", "cy", "--recipe", "siohan")
    assert "cannot take" in refusal("convert", "bo", "--recipe", "zamalloa")
    assert "no room" in refusal("convert", "--recipe", "large", "--profile", "pi-zero-2w")
    assert recipes(everything) == before


def test_an_enrolment_meanwhile_is_not_overwritten(everything, monkeypatch):
    def rebuild_then_enrol(*given, rebuild=conversion.rebuild):
        rebuilt = rebuild(*given)
        if rebuilt.key.name == "bo":
            everything.enroll("bo", examples.TAKES, replace=True)
        return rebuilt

    monkeypatch.setattr(conversion, "rebuild", rebuild_then_enrol)
    with pytest.raises(pocketsv.StoreError, match="changed meanwhile"):
        everything.convert(recipe="siohan")
    assert set(recipes(everything).values()) == {"pocket"}
