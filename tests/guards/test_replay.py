import subprocess

import numpy as np

from pocketsv.features import rooms
from pocketsv.guards import replay
from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, afresh, hiss, samples


def played_back(path):
    heard = rooms.reverberate(
        np.pad(samples(path), 5003), rooms.room_response(np.random.default_rng(1), RATE, 0.3, 3)
    )
    return 0.3 * heard + hiss(len(heard) / RATE + 1, 3e-4)[: len(heard)]


def test_takes_and_attempts_played_through_a_room_are_replays(store):
    assert store.verify("ada", examples.OWNER)
    assert store.verify("ada", examples.IMPOSTOR).reason == "wrong_voice"
    for path in (examples.TAKES[2], examples.OWNER, examples.IMPOSTOR):
        assert store.verify("ada", played_back(path), RATE).reason == "replay"
    store.unlock()
    assert store.identify(samples(examples.OWNER, 44100), 44100).reason == "replay"
    assert store.verify("ada", examples.OWNER_AGAIN)


def test_an_exact_copy_is_caught_however_old(store):
    assert store.verify("ada", examples.OWNER)
    for number in range(replay.KEPT["accepted"] + 1):
        assert store.verify("ada", afresh(examples.OWNER_AGAIN, number), RATE)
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
