import subprocess

import numpy as np
import pytest
from scipy.signal import resample_poly

import pocketsv
from pocketsv import cost
from pocketsv.features import rooms
from pocketsv.guards import replay
from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, afresh, hiss, samples, save, stranger
from tools.reports import phrases


def played_back(path):
    heard = rooms.reverberate(
        np.pad(samples(path), 5003), rooms.room_response(np.random.default_rng(1), RATE, 0.3, 3)
    )
    return 0.3 * heard + hiss(len(heard) / RATE + 1, 3e-4)[: len(heard)]


def at_speed(sound, percent):
    return resample_poly(sound, 100, 100 + percent).astype(np.float32)


def test_takes_and_attempts_played_through_a_room_are_replays(store, tmp_path):
    refused = save(tmp_path / "stranger.wav", stranger(0))
    assert store.verify("ada", examples.OWNER)
    assert store.verify("ada", refused).reason == "wrong_voice"
    for path in (examples.TAKES[2], examples.OWNER, refused):
        assert store.verify("ada", played_back(path), RATE).reason == "replay"
    store.unlock()
    assert store.identify(samples(examples.OWNER, 44100), 44100).reason == "replay"
    assert store.verify("ada", examples.OWNER_AGAIN)


def test_an_exact_copy_is_caught_however_old(store):
    assert store.verify("ada", examples.OWNER)
    # They are all made from one recording, so now and then one is itself taken for a replay.
    later = [store.verify("ada", afresh(examples.OWNER_AGAIN, n), RATE) for n in range(24)]
    assert sum(map(bool, later)) > replay.KEPT["accepted"]
    assert store.verify("ada", examples.OWNER).reason == "replay"
    assert store.verify("ada", np.pad(samples(examples.OWNER) / 2, 777), RATE).reason == "replay"


def test_failures_cannot_flush_an_accept(store):
    assert store.verify("ada", examples.OWNER)
    for number in range(sum(replay.KEPT[kind] for kind in ("accepted", "refused")) + 1):
        assert not store.verify("ada", afresh(examples.IMPOSTOR, number), RATE)
        store.unlock()
    assert store.verify("ada", played_back(examples.OWNER), RATE).reason == "replay"


def test_replaced_takes_are_still_replays(store):
    store.enroll("ada", [examples.OWNER, *examples.TAKES[:2]], replace=True)
    assert store.verify("ada", played_back(examples.TAKES[4]), RATE).reason == "replay"


def test_two_processes_never_both_accept_one_recording(store):
    racing = [subprocess.Popen([*COMMAND, "verify", "ada", examples.OWNER]) for _ in range(4)]
    assert sorted(process.wait() for process in racing) == [0, 1, 1, 1]


def test_a_recording_is_a_replay_under_any_name(store):
    store.enroll("back", [afresh(path, 3) for path in examples.TAKES], RATE)
    assert store.verify("ada", examples.OWNER)
    for path in (examples.OWNER, examples.TAKES[0]):
        for copy in (samples(path), samples(path) + hiss(9, 1e-3)[: len(samples(path))]):
            assert store.verify("back", copy, RATE).reason == "replay"
    assert store.verify("back", examples.OWNER_AGAIN)


@pytest.mark.parametrize("percent", [-3, -1, 1, 3])
def test_a_recording_played_at_another_speed_is_a_replay(store, percent):
    assert store.verify("ada", examples.OWNER)
    for path in (examples.OWNER, examples.TAKES[1]):
        assert store.verify("ada", at_speed(samples(path), percent), RATE).reason == "replay"
    assert store.verify("ada", at_speed(samples(examples.OWNER_AGAIN), percent), RATE)


def test_an_export_carries_the_memory_of_its_people_and_no_others(store, tmp_path):
    store.enroll("back", [afresh(path, 3) for path in examples.TAKES], RATE)
    assert store.verify("ada", examples.OWNER)
    assert store.verify("back", examples.OWNER_AGAIN)
    store.export(tmp_path / "out", ["ada"])
    other = pocketsv.Store(tmp_path / "other")
    other.import_(tmp_path / "out")
    for copy in (samples(examples.OWNER), played_back(examples.OWNER)):
        assert other.verify("ada", copy, RATE).reason == "replay"
    assert other.verify("ada", examples.OWNER_AGAIN)


def test_importing_an_old_export_forgets_no_attempt(store, tmp_path):
    store.export(tmp_path / "old")
    assert store.verify("ada", examples.OWNER)
    store.import_(tmp_path / "old", replace=True)
    assert store.verify("ada", played_back(examples.OWNER), RATE).reason == "replay"


def test_a_removed_persons_memory_goes_with_them(store):
    store.enroll("back", [afresh(path, 3) for path in examples.TAKES], RATE)
    assert store.verify("back", examples.OWNER)
    store.remove("back")
    assert store.verify("ada", examples.OWNER)


def test_the_work_of_a_check_hardly_grows_with_the_household():
    def trace(path, number):
        sound = pocketsv.Sound(afresh(path, number), RATE)
        return replay.trace_of(sound, sound)

    memory = [trace(examples.OWNER, n).as_entry("accepted") for n in range(replay.USUAL_ENTRIES)]
    others = [trace(examples.IMPOSTOR, n).as_entry("accepted") for n in range(102)]

    def work(everyones):
        with cost.counting() as counted:
            assert not replay.is_copy(trace(examples.OWNER_AGAIN, 0), memory, everyones)
        return sum(counted)

    assert work(memory + others) < 1.5 * work(memory)


def test_real_sentences_are_caught_at_another_speed_and_new_takes_are_not(corpora):
    store, rows = pocketsv.Store(), corpora.passwords("english")
    people = [owner.speaker for owner in phrases.enrol_some(rows, 8)]
    caught, fresh = [], []
    for name in people:
        store.enroll(name, [corpora.load(r) for r in rows if r.speaker == name and r.enrols])
    tests = [r for r in rows if r.speaker in people and not r.enrols and r.condition == "clean"]
    for number, row in enumerate(tests):
        sound = corpora.load(row)
        fresh.append(store.verify(row.speaker, sound))
        if fresh[-1]:
            copy = at_speed(sound.samples, (-3, -1, 1, 3)[number % 4])
            caught.append(store.verify(row.speaker, copy, sound.rate).reason == "replay")
        store.unlock()
    assert [decision.reason for decision in fresh].count("replay") <= 1  # the set has some twice
    assert len(caught) >= 10
    assert np.mean(caught) >= 0.9
