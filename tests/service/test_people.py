"""People with several phrases."""

import logging
import typing

import numpy as np
import pytest

import pocketsv
from pocketsv import profiles
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, in_turn, samples


def lock_words(number):
    return afresh(examples.WRONG_PHRASE, number)


@pytest.fixture
def two_phrases(store):
    store.enroll("ada", map(lock_words, range(3)), RATE, phrase="lock")
    return store


def ways_in(store, **wanted):
    """Each gives the label that one try lets in, if any."""

    def listen(sound):
        events = pocketsv.Listener(store, RATE, **wanted).feed(in_turn([sound]))
        return next((event.decision.phrase for event in events), None)

    return [
        lambda sound: store.verify("ada", sound, RATE, **wanted).phrase,
        lambda sound: store.identify(sound, RATE, **wanted).phrase,
        listen,
    ]


@pytest.mark.parametrize(
    ("wanted", "labels"),
    [
        ({}, ["default", None]),
        ({"phrase": "lock"}, [None, "lock"]),
        ({"phrase": ["lock", "default"]}, ["default", "lock"]),
        ({"any_phrase": True}, ["default", "lock"]),
    ],
)
def test_only_the_labels_asked_for_let_anyone_in(two_phrases, wanted, labels):
    for number, way in enumerate(ways_in(two_phrases, **wanted), 3):
        assert [way(afresh(examples.OWNER, number)), way(lock_words(number))] == labels
    accepts = [a.phrase for a in two_phrases.history() if a.reason == "accepted"]
    assert accepts == [label for label in labels if label] * 3


def test_a_person_with_no_default_phrase_opens_no_existing_door(two_phrases):
    two_phrases.remove("ada", phrase="default")
    assert two_phrases.identify(lock_words(5), RATE).reason == "nobody_enrolled"
    with pytest.raises(pocketsv.UnknownNameError, match="--phrase with one of 'lock'"):
        two_phrases.verify("ada", lock_words(5), RATE)


def test_a_phrase_that_holds_another_is_told_from_it(store):
    def longer(path, number):
        return np.concatenate((lock_words(number)[:12000], samples(path)[5200:]))

    takes = [longer(path, number) for number, path in enumerate(examples.TAKES)]
    store.enroll("ada", takes, RATE, phrase="longer")
    assert store.verify("ada", longer(examples.OWNER, 7), RATE).reason == "wrong_phrase"
    assert not store.verify("ada", examples.OWNER_AGAIN, phrase="longer")
    assert pocketsv.Listener(store, RATE).feed(in_turn([longer(examples.OWNER, 7)])) == []
    said = [longer(examples.OWNER, 7), samples(examples.OWNER_AGAIN)]
    labels = [store.verify("ada", sound, RATE, any_phrase=True).phrase for sound in said]
    assert labels == ["longer", "default"]


def test_phrases_that_cannot_be_told_apart_are_refused(store):
    with pytest.raises(pocketsv.ConfusablePhraseError, match="'lock' and 'default'"):
        store.enroll("ada", [afresh(path, 1) for path in examples.TAKES], RATE, phrase="lock")
    assert [entry.phrase for entry in store.list()] == ["default"]


def test_one_lock_covers_all_of_a_persons_phrases(two_phrases):
    for _ in range(5):
        assert not two_phrases.verify("ada", examples.IMPOSTOR, phrase="lock")
    assert two_phrases.verify("ada", examples.OWNER).reason == "locked"


def test_free_speech_stands_beside_phrases_and_all_go_with_the_person(two_phrases, tmp_path):
    talk = [afresh(path, 2)[4000:-4000] for path in examples.TAKES * 3]
    two_phrases.enroll("ada", [in_turn(talk, 0)], RATE, free_speech=True)
    two_phrases.export(tmp_path / "out")

    def labels():
        return [entry.phrase for entry in two_phrases.list()]

    assert labels() == ["default", "lock", None]
    assert two_phrases.identify(examples.OWNER, free_speech=True).name == "ada"
    two_phrases.suspend("ada")
    assert two_phrases.identify(examples.OWNER, free_speech=True).reason == "suspended"
    two_phrases.remove("ada", phrase="lock")
    two_phrases.remove("ada", free_speech=True)
    assert labels() == ["default"]
    two_phrases.import_(tmp_path / "out", replace=True)
    assert labels() == ["default", "lock", None]
    two_phrases.remove("ada")
    assert labels() == []


def test_a_renamed_person_keeps_all_that_was_theirs(two_phrases):
    store = two_phrases
    assert store.verify("ada", examples.OWNER)
    for _ in range(5):
        store.verify("ada", examples.IMPOSTOR)
    store.rename("ada", "Ada L.")
    assert [(entry.name, entry.retry_after > 0) for entry in store.list()] == [("Ada L.", True)] * 2
    assert len(store.history("Ada L.")) == 6
    store.unlock()
    assert store.verify("Ada L.", examples.OWNER).reason == "replay"
    store.enroll("bo", examples.TAKES[:3])
    with pytest.raises(pocketsv.NameTakenError):
        store.rename("bo", "Ada L.")


def test_import_takes_only_those_named(store, tmp_path):
    store.enroll("bo", examples.TAKES[:3])
    store.export(tmp_path / "both")
    other = pocketsv.Store(tmp_path / "other")
    with pytest.raises(pocketsv.UnknownNameError, match="choose from 'ada', 'bo'"):
        other.import_(tmp_path / "both", ["bo", "cy"])
    assert other.import_(tmp_path / "both", "bo") == ("bo",)
    assert [entry.name for entry in other.list()] == ["bo"]


def test_a_profile_counts_phrases(two_phrases, tmp_path):
    text = profiles.load("pi-4").text.replace("prints = 30", "prints = 2")
    (tmp_path / "two.toml").write_text(text)
    with pytest.raises(pocketsv.BudgetError, match="a phrase"):
        pocketsv.Store(profile=tmp_path / "two.toml").prepare("ada", phrase="third")


def test_the_log_holds_decisions_and_no_labels_or_audio(store, caplog):
    with caplog.at_level(logging.DEBUG, "pocketsv"):
        store.enroll("ada", map(lock_words, range(3)), RATE, phrase="sesame")
        store.verify("ada", lock_words(4), RATE, phrase="sesame")
        store.remove("ada", phrase="sesame")
    assert "verify: accepted" in caplog.text
    assert "sesame" not in caplog.text
    assert {type(value) for record in caplog.records for value in record.args} <= {str, int}


def test_every_type_that_a_public_call_returns_is_exported():
    def types_in(hint):
        inner = [kind for argument in typing.get_args(hint) for kind in types_in(argument)]
        return [typing.get_origin(hint) or hint, *inner]

    owners = (pocketsv.Store, pocketsv.Listener, pocketsv.MicrophoneStream, pocketsv.Voiceprint)
    calls = [pocketsv.enroll, pocketsv.verify, pocketsv.record, pocketsv.evaluate]
    calls += [getattr(owner, name) for owner in owners for name in dir(owner) if name[0] != "_"]
    returned = {
        kind
        for call in calls
        for hint in [getattr(getattr(call, "fget", call), "__annotations__", {}).get("return")]
        for kind in types_in(hint)
        if getattr(kind, "__module__", "").startswith("pocketsv")
    }
    assert {pocketsv.Decision, pocketsv.Entry, pocketsv.Event} <= returned
    assert {kind.__name__ for kind in returned} <= set(pocketsv.__all__)
