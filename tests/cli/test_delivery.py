"""An accept acts at once or never, whatever has become of standard output."""

import json
import os
import subprocess
import time
from contextlib import suppress

import pytest

from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, in_turn, pcm, samples

LISTEN = [*COMMAND, "listen", "-", "--rate", str(RATE)]
HOOK = ["--on-accept", 'echo "$POCKETSV_NAME $POCKETSV_PHRASE" > a; mv a opened']
OWNER = pcm(in_turn([samples(examples.OWNER)]))


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def reasons(store):
    return [attempt.reason for attempt in store.history()]


@pytest.fixture
def listen_into_a_full_pipe(tmp_path):
    """Gives a function that drains the pipe, and gives the kinds of event in it."""
    doors = []

    def start(*options):
        reading, writing = os.pipe()
        os.set_blocking(writing, False)
        with suppress(BlockingIOError):
            while True:
                os.write(writing, b"\n" * 4096)
        os.set_blocking(writing, True)
        door = subprocess.Popen(
            [*LISTEN, *options], stdin=subprocess.PIPE, stdout=writing, stderr=writing, cwd=tmp_path
        )
        doors.append(door)
        os.close(writing)
        door.stdin.write(OWNER)
        door.stdin.close()

        def drain():
            with open(reading, "rb") as pipe:
                return [json.loads(line)["event"] for line in pipe if line.startswith(b"{")]

        return drain

    yield start
    for door in doors:
        door.kill()
        door.wait()


def test_a_full_output_does_not_hold_up_the_hook(store, tmp_path, listen_into_a_full_pipe):
    drain = listen_into_a_full_pipe(*HOOK)
    wait_until((tmp_path / "opened").exists)
    assert (tmp_path / "opened").read_text() == "ada default\n"
    assert drain()[0] == "ready"
    assert reasons(store) == ["accepted"]


def test_an_accept_that_waited_in_a_full_output_opens_nothing(store, listen_into_a_full_pipe):
    drain = listen_into_a_full_pipe()
    wait_until(lambda: reasons(store) == ["undelivered"])
    assert drain() == ["ready", "late"]


@pytest.mark.parametrize("redirection", [">&-", ">&- 2>&-", ">/dev/full", "| true"])
def test_a_closed_output_does_not_lose_the_hook(store, tmp_path, redirection):
    command = ["sh", "-c", f'"$@" {redirection}', "-", *LISTEN, *HOOK]
    assert subprocess.run(command, input=OWNER, cwd=tmp_path, timeout=60).returncode == 0
    wait_until((tmp_path / "opened").exists)
    assert reasons(store) == ["accepted"]


def test_with_no_output_and_no_hook_it_stops_and_says_why(store):
    command = ["sh", "-c", '"$@" >&-', "-", *LISTEN]
    done = subprocess.run(command, input=OWNER, capture_output=True, timeout=60)
    assert (done.returncode, b"nothing reads the events" in done.stderr) == (2, True)
    assert "accepted" not in reasons(store)


def test_the_status_of_verify_agrees_with_the_history_when_it_cannot_print(store):
    command = ["sh", "-c", '"$@" >/dev/full', "-", *COMMAND, "verify", "ada", examples.OWNER]
    assert (subprocess.run(command).returncode, reasons(store)) == (0, ["accepted"])
