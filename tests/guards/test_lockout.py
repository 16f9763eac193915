import json
import os
import signal
import subprocess
import time

import pytest

import pocketsv
from pocketsv.engine import scoring
from pocketsv.guards import lockout
from pocketsv.shipped import examples
from pocketsv.storage import history
from tests.helpers import COMMAND, RATE, afresh, hiss, run


@pytest.fixture
def clock(monkeypatch):
    state = {"boot": "first", "age": 1000.0}
    monkeypatch.setattr(lockout, "boot_clock", lambda: (state["boot"], state["age"]))
    return state


def fail(store, times):
    return [store.verify("ada", examples.WRONG_PHRASE).reason for _ in range(times)]


def test_waits_double_to_a_cap_and_an_accept_clears_them(store, clock):
    assert fail(store, 4) == ["wrong_phrase"] * 4
    for wait in (30, 60, 120, 240, 480, 900, 900):
        assert fail(store, 3) == ["wrong_phrase", "locked", "locked"]
        assert store.verify("ada", examples.OWNER).retry_after == wait
        clock["age"] += wait
    assert store.verify("ada", examples.OWNER)
    assert fail(store, 6)[-2:] == ["wrong_phrase", "locked"]


def test_a_locked_attempt_is_not_scored(store, monkeypatch):
    fail(store, 5)
    monkeypatch.delattr(scoring, "judge")
    assert store.verify("ada", examples.OWNER).reason == "locked"


def test_old_failures_fade_and_silence_is_none(store, clock):
    fail(store, 4)
    clock["age"] += lockout.FADE_SECONDS + 1
    assert {store.verify("ada", hiss(1), RATE).reason for _ in range(6)} == {"no_speech"}
    assert "locked" not in fail(store, 5)


def test_neither_a_reboot_nor_the_wall_clock_shortens_a_wait(store, clock, monkeypatch):
    fail(store, 5)
    monkeypatch.setattr(time, "time", lambda: 4e9)
    assert store.retry_after("ada") == 30
    clock.update(boot="second", age=12.0)
    assert pocketsv.Store().retry_after("ada") == 18
    clock["age"] = 30.0
    assert store.verify("ada", examples.OWNER)


def test_names_and_the_store_have_counters_of_their_own(store):
    store.enroll("bo", examples.TAKES)
    fail(store, 5)
    assert store.verify("bo", examples.OWNER)
    assert [store.identify(examples.WRONG_PHRASE).reason for _ in range(6)][-2:] == [
        "wrong_phrase",
        "locked",
    ]
    assert store.verify("bo", examples.OWNER_AGAIN)
    assert "try again in" in run("verify", "ada", examples.OWNER).stdout
    assert run("unlock").returncode == 0
    assert store.retry_after() == store.retry_after("ada") == 0


def test_parallel_processes_get_five_tries_between_them(store):
    command = [*COMMAND, "verify", "ada", examples.WRONG_PHRASE, "--json"]
    racing = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(9)]
    reasons = sorted(json.loads(process.communicate()[0])["reason"] for process in racing)
    assert reasons == ["locked"] * 4 + ["wrong_phrase"] * 5


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_kill_in_mid_attempt_counts(store):
    for _ in range(5):
        if (child := os.fork()) == 0:
            scoring.judge = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
            try:
                store.verify("ada", examples.IMPOSTOR)
            finally:
                os._exit(0)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert store.verify("ada", examples.OWNER).reason == "locked"


def test_someone_removed_in_mid_attempt_is_not_accepted(store, monkeypatch):
    judge = scoring.judge
    monkeypatch.setattr(scoring, "judge", lambda *given: (store.remove("ada"), judge(*given))[1])
    assert not store.verify("ada", examples.OWNER)


def test_history_is_bounded_and_tells_of_drift(store, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 12)
    for number in range(14):
        store.verify("ada", afresh(examples.OWNER, number), RATE)
    assert len(store.history(limit=99)) == 12
    assert "drifted" not in run("history").stdout
    with store.database.writing() as connection:
        for _ in range(6):
            history.add(
                connection, "ada", "verify", pocketsv.Decision(pocketsv.Reason.ACCEPTED, 1.1, 1.0)
            )
    assert "enroll --add -- ada" in run("history").stdout
    store.enroll("ada", [examples.OWNER_AGAIN], add=True)
    assert "drifted" not in run("history").stdout
