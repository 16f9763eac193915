import json
import os
import re
import signal
import subprocess
import time

import pytest

import pocketsv
from pocketsv.engine import household
from pocketsv.guards import lockout
from pocketsv.shipped import examples
from pocketsv.storage import history
from tests.helpers import COMMAND, RATE, afresh, hiss, in_turn, run, samples, stranger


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
    monkeypatch.delattr(household, "identify")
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


def ways_in(store):
    """Each gives the reason for one try at ada's phrase."""

    def listen(sound):
        (event,) = pocketsv.Listener(store, RATE).feed(in_turn([sound]))
        return event.decision.reason

    return [
        lambda sound: store.verify("ada", sound, RATE).reason,
        lambda sound: store.identify(sound, RATE).reason,
        listen,
    ]


def enrol_bo(store):
    store.enroll("bo", [afresh(examples.WRONG_PHRASE, n) for n in range(1, 4)], RATE)


@pytest.mark.parametrize("company", [False, True])
def test_switching_commands_buys_no_tries_and_a_lock_holds_for_all(store, clock, company):
    if company:
        enrol_bo(store)
    ways = ways_in(store)
    assert "locked" not in [ways[n % 3](stranger(n)) for n in range(5)]
    assert [way(samples(examples.OWNER)) for way in ways] == ["locked"] * 3
    clock["age"] += 30
    assert store.verify("ada", examples.OWNER)


def test_one_persons_lock_keeps_nobody_else_out_and_is_not_theirs_to_clear(store, clock):
    enrol_bo(store)
    fail(store, 5)
    for number in range(6):
        decision = store.identify(afresh(examples.OWNER, number), RATE)
        assert (decision.reason, decision.score, decision.retry_after) == ("locked", -999, 30)
    assert store.identify(afresh(examples.WRONG_PHRASE, 7), RATE).name == "bo"
    assert (store.retry_after("ada"), store.retry_after()) == (30, 0)


def test_an_accept_takes_back_that_persons_misses_from_the_others(store, clock):
    enrol_bo(store)
    for number in range(3):
        assert not any(store.identify(stranger(2 * number + n), RATE) for n in (0, 1))
        assert store.identify(afresh(examples.OWNER, number), RATE)
    assert store.retry_after("bo") == 0


def test_list_doctor_and_history_show_a_lock_and_its_refusals(store):
    for number in range(7):
        store.identify(stranger(number), RATE)
    for command in (["list"], ["doctor", "--no-microphone"], ["history", "ada"]):
        assert re.search(r"locked for \d+ s; 6 refused", run(*command).stdout)
    reasons = [attempt.reason for attempt in store.history("ada")]
    assert (len(reasons), reasons.count("locked")) == (6, 1)
    assert "try again in" in run("verify", "ada", examples.OWNER).stdout
    assert run("unlock", "ada").returncode == 0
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
            household.identify = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
            try:
                store.verify("ada", examples.IMPOSTOR)
            finally:
                os._exit(0)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
    assert store.verify("ada", examples.OWNER).reason == "locked"


def test_someone_removed_in_mid_attempt_is_not_accepted(store, monkeypatch):
    identify = household.identify
    monkeypatch.setattr(
        household, "identify", lambda *given: (store.remove("ada"), identify(*given))[1]
    )
    assert not store.verify("ada", examples.OWNER)


def test_history_is_bounded_and_tells_of_drift(store, monkeypatch):
    monkeypatch.setattr(history, "KEPT", 12)
    for number in range(14):
        store.verify("ada", afresh(examples.OWNER, number), RATE)
    assert len(store.history(limit=99)) == 12
    assert "drifted" not in run("history").stdout
    with store.database.writing() as repository:
        for _ in range(6):
            reason = pocketsv.Reason.ACCEPTED
            narrow = pocketsv.Attempt(time.time(), "ada", "default", "verify", reason, 1.1, 1.0)
            repository.history.add(narrow)
    assert "enroll --add -- ada" in run("history").stdout
    store.enroll("ada", [examples.OWNER_AGAIN], add=True)
    assert "drifted" not in run("history").stdout
