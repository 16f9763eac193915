import json
import signal
import time

import pocketsv
from pocketsv.shipped import examples
from tests.helpers import RATE, Listening, afresh, hiss, in_turn, run, samples, save, stranger

ATTEMPTS = in_turn([stranger(0), samples(examples.OWNER)])


def test_a_wav_on_standard_input_gives_json_lines_of_one_schema(store, tmp_path):
    with open(save(tmp_path / "a.wav", ATTEMPTS), "rb") as file:
        done = run("listen", "ada", "-", data=file.read())
    found = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, [event["event"] for event in found]) == (
        0,
        ["ready", "refused", "accepted"],
    )
    assert len({tuple(event) for event in found}) == 1


def test_commands_get_the_event_as_variables_and_cannot_hold_it_up(tmp_path):
    name = "$(touch oops); `touch oops`"
    pocketsv.Store().enroll(name, examples.TAKES)
    hooks = [
        "--on-accept",
        'echo noise; echo "$POCKETSV_NAME" > a; mv a who; exit 3',
        "--on-event",
        "sleep 5",
    ]
    with Listening("-", "--rate", RATE, *hooks, cwd=tmp_path) as door:
        door.send(in_turn([ATTEMPTS, samples(examples.OWNER_AGAIN)]))
        assert [door.next()["event"] for _ in range(4)] == [
            "ready",
            "refused",
            "accepted",
            "accepted",
        ]
        for _ in range(200):
            time.sleep(0.05 * (not (tmp_path / "who").exists()))
        assert (tmp_path / "who").read_text() == name + "\n"
    assert not (tmp_path / "oops").exists()


def test_a_signal_arms_it_and_a_stall_is_announced(store):
    with Listening("-", "--rate", RATE, "--armed-by-signal") as door:
        assert door.next()["event"] == "ready"
        door.send(in_turn([afresh(examples.OWNER, 0)]))
        assert door.next()["event"] == "microphone_lost"
        door.process.send_signal(signal.SIGUSR1)
        door.send(in_turn([hiss(0), afresh(examples.OWNER, 1)], 0.6))
        assert [door.next()["event"] for _ in range(2)] == ["ready", "accepted"]
        door.process.terminate()
        assert (door.process.wait(30), door.process.stderr.read()) == (143, b"")
