import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

import pocketsv
from pocketsv.engine import analysis
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, in_turn, samples, stranger

OWNER, OTHER_WORDS = samples(examples.OWNER), samples(examples.WRONG_PHRASE)


def events(store, sound, chunk=3200, rate=RATE, **options):
    listener = pocketsv.Listener(store, rate, **options)
    found = [
        event
        for at in range(0, len(sound), chunk)
        for event in listener.feed(sound[at : at + chunk])
    ]
    return found + listener.finish()


def kinds(found):
    return [(event.event, event.decision.name or event.decision.reason) for event in found]


@pytest.mark.parametrize("rate", [16000, 22050])
def test_events_do_not_depend_on_chunk_size(tmp_path, rate):
    other, owner = (samples(path, rate) for path in (examples.WRONG_PHRASE, examples.OWNER))
    sound, seen = in_turn([other, owner, stranger(0, rate), owner], 2.5, rate), []
    for chunk in (37, 1600, 4999, len(sound)):
        store = pocketsv.Store(tmp_path / str(chunk))
        store.enroll("ada", examples.TAKES)
        seen.append(events(store, sound, chunk, rate))
    assert kinds(seen[0]) == [
        ("accepted", "ada"),
        ("refused", "wrong_voice"),
        ("refused", "replay"),
    ]
    assert all(found == seen[0] for found in seen)


@pytest.mark.parametrize("after", [hiss(1), OTHER_WORDS[4800:]], ids=["silence", "words"])
@pytest.mark.parametrize("lead", [0, 0.05, 0.1, 0.15])
def test_the_phrase_is_found_among_words_within_0_4_s(store, after, lead):
    until_its_end = np.concatenate((hiss(3 + lead), OTHER_WORDS[:-4800], OWNER[4800:-4800]))
    (event,) = events(store, np.concatenate((until_its_end, after)))
    assert event.event == "accepted"
    assert -0.1 < event.audio_seconds - len(until_its_end) / RATE <= 0.4


def test_a_phrase_that_ends_the_audio_is_decided(store):
    assert kinds(events(store, OWNER[:-4800])) == [("accepted", "ada")]


def test_one_utterance_is_at_most_one_accept(store):
    twice = np.concatenate((OWNER[:-4800], samples(examples.OWNER_AGAIN)[4800:]))
    assert kinds(events(store, in_turn([twice]))) == [("accepted", "ada")]


@pytest.mark.parametrize("who", ["ada", "bo"])
def test_a_phrase_may_begin_with_the_whole_of_another(store, who):
    def longer(path, number):
        words = samples(path)[:-5600], afresh(examples.WRONG_PHRASE, number)[5600:]
        return resample_poly(np.concatenate(words), 200, 228).astype(np.float32)

    store.enroll("bo", [longer(path, n) for n, path in enumerate(examples.TAKES)], RATE)
    said = OWNER if who == "ada" else longer(examples.OWNER_AGAIN, 6)
    (event,) = events(store, in_turn([said]))
    assert kinds([event]) == [("accepted", who)]
    assert event.audio_seconds - (len(said) - 4800) / RATE <= 0.4


def test_siohan_listens_too():
    store = pocketsv.Store()
    store.enroll("ada", examples.TAKES, recipe="siohan")
    assert kinds(events(store, in_turn([OTHER_WORDS, OWNER], 2))) == [("accepted", "ada")]


def test_other_speech_is_never_written_and_locks_nobody_out(store):
    before = Path(store.database.file).read_bytes()
    assert events(store, in_turn([afresh(examples.WRONG_PHRASE, n) for n in range(12)], 0.2)) == []
    assert Path(store.database.file).read_bytes() == before


def test_the_right_phrase_in_a_wrong_voice_locks_the_door(store):
    found = events(store, in_turn([*(stranger(n) for n in range(5)), OWNER]))
    assert [event.event for event in found] == ["refused"] * 5 + ["locked"]
    assert found[-1].decision.retry_after > 0


def test_changes_to_the_store_take_effect_at_once():
    store = pocketsv.Store()
    listener = pocketsv.Listener(store, RATE, ["ada"])

    def say(number):
        return kinds(listener.feed(in_turn([afresh(examples.OWNER, number)])))

    pocketsv.Store().enroll("bo", examples.TAKES)
    assert say(0) == []
    pocketsv.Store().enroll("ada", examples.TAKES)
    assert say(1) == [("accepted", "ada")]
    pocketsv.Store().remove("ada")
    assert say(2) == []


def test_arming_lasts_a_few_seconds_or_until_an_accept(store):
    listener = pocketsv.Listener(store, RATE, armed_only=True)
    attempts = (in_turn([afresh(examples.OWNER, n)], 0.6) for n in range(9))
    assert listener.feed(next(attempts)) == []
    listener.arm(5)
    assert listener.feed(hiss(5)) + listener.feed(next(attempts)) == []
    listener.arm(9)
    assert [len(listener.feed(next(attempts))) for _ in range(2)] == [1, 0]


def test_memory_stays_flat_over_a_day_of_audio(store):
    listener = pocketsv.Listener(store, 8000)
    quiet, talk = hiss(60, rate=8000), np.tile(samples(examples.WRONG_PHRASE, 8000), 10)
    held = []
    for hour in range(24):
        if hour in (1, 23):
            tracemalloc.start()
        for minute in range(60):
            listener.feed(quiet if minute else talk)
        if hour in (1, 23):
            held.append(tracemalloc.get_traced_memory())
            tracemalloc.stop()
    spotter = listener._spotter
    assert len(spotter._blocks) <= 5
    assert held[1][0] < 100_000
    assert held[1][1] < 1.2 * held[0][1]


def test_an_event_says_where_the_phrase_began_and_ended(store):
    (event,) = events(store, np.concatenate((hiss(7), OWNER, hiss(1))))
    assert event.start_seconds == pytest.approx(7.3, abs=0.15)
    assert event.end_seconds == pytest.approx(7 + len(OWNER) / RATE - 0.3, abs=0.15)


@pytest.mark.parametrize("said", [OWNER, stranger(0)], ids=["owner", "stranger"])
def test_listening_decides_as_verify_does_on_the_same_audio(store, monkeypatch, said):
    analysed, analyse = [], analysis.analyse
    monkeypatch.setattr(
        analysis, "analyse", lambda recipe, sound: analysed.append(sound) or analyse(recipe, sound)
    )
    (event,) = events(store, in_turn([OTHER_WORDS, said]))
    decision = pocketsv.verify(store.voiceprint("ada"), analysed[-1])
    assert (event.decision.reason, event.decision.score) == (decision.reason, decision.score)


def test_a_stranger_among_other_words_is_not_said_to_be_cut_off(store):
    before, after = OTHER_WORDS[:-4800], OTHER_WORDS[4800:]
    talks = [np.concatenate((before, stranger(n)[4000:-4000], after)) for n in range(8)]
    assert set(kinds(events(store, in_turn(talks)))) == {("refused", "wrong_voice")}
