import asyncio
import os
import stat
import subprocess

import pytest
from wyoming.audio import AudioStart
from wyoming.wake import Detect

import pocketsv
from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, afresh, hiss, in_turn, refusal, samples
from tools import serving
from tools.serving import answers_so_far, chunks, detect, transcribe

TAKES = [in_turn([hiss(0), samples(path)], 0.7) for path in examples.TAKES]


class Satellite:
    """One that streams for a wake word, on a connection that stays open."""

    def __init__(self, server, stack):
        self._runner = stack.enter_context(asyncio.Runner())
        connection = serving.connected(server.uri)
        self._client = self._runner.run(connection.__aenter__())
        stack.callback(lambda: self._runner.run(connection.__aexit__(None, None, None)))
        self._runner.run(answers_so_far(self._client, [Detect(), AudioStart(RATE, 2, 1)]))

    def hears(self, sound):
        """Gives the types of the server's answers."""
        return [a.type for a in self._runner.run(answers_so_far(self._client, chunks(sound)))]


@pytest.fixture
def enroll(stack):
    def start(answer, *arguments):
        command = [*COMMAND, "enroll", "ada", "--via-server", *arguments]
        enrolling = serving.Printing(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT)
        enrolling.process.stdin.write(answer)
        enrolling.process.stdin.close()
        return stack.enter_context(enrolling)

    return start


def test_takes_come_from_the_chosen_satellite_and_none_is_acted_on(
    store, serve, asr, stack, enroll
):
    server = serve("--asr", asr.uri)
    other, chosen = Satellite(server, stack), Satellite(server, stack)
    chosen.hears(hiss(1, level=0.01))
    enrolling = enroll("\n2\n", "--replace")
    assert "-100 dB" in enrolling.wait_for("1. 127.0.0.1")
    assert "-29 dB" in enrolling.wait_for("2. 127.0.0.1")
    enrolling.wait_for("Recording from 127.0.0.1")
    assert "somebody else" in enroll("1\n", "--replace").wait_for("pocketsv:")

    assert (
        other.hears(in_turn([samples(examples.OWNER_AGAIN), samples(examples.WRONG_PHRASE)])) == []
    )
    assert (transcribe(server.uri, TAKES[0]).data, asr.heard) == ({"text": ""}, [])
    assert chosen.hears(in_turn([(100 * TAKES[0]).clip(-1, 1)])) == []
    assert "clip" in enrolling.wait_for("Once more")
    takes = in_turn([afresh(examples.OWNER_AGAIN, number) for number in range(5)])
    assert chosen.hears(takes) == []
    enrolling.wait_for("enrolled: ada (5 takes")
    assert store.history() == []
    assert chosen.hears(in_turn([samples(examples.OWNER)])) == ["detection"]


def test_a_satellite_that_wakes_by_itself_gives_a_take_in_each_command(serve, asr, enroll):
    server = serve("--asr", asr.uri)
    assert "No satellite" in enroll("").line()
    transcribe(server.uri, hiss(1))
    enrolling = enroll("y\n")
    for take in TAKES:
        enrolling.wait_for("Wake the satellite")
        assert transcribe(server.uri, take).data == {"text": ""}
    enrolling.wait_for("enrolled: ada (5 takes")
    assert len(asr.heard) == 1
    assert pocketsv.Store().verify("ada", examples.OWNER)


def test_it_ends_unconfirmed_at_the_deadline_or_with_its_command(store, serve, stack, enroll):
    assert "no `pocketsv serve`" in refusal("enroll", "bob", "--via-server")
    server = serve(ENROLMENT_SECONDS=2)
    assert stat.S_IMODE(os.stat(f"{store.path}/serve.socket").st_mode) == 0o600
    satellite = Satellite(server, stack)
    for answer in ("", "n\n", "2\n"):
        assert "confirmed" in enroll(answer, "--add").wait_for("pocketsv:")
    assert "those are over" in enroll("y\n", "--add").wait_for("pocketsv:")
    assert satellite.hears(in_turn([samples(examples.OWNER)])) == ["detection"]
    assert store.list()[0].takes == 5

    server.stop()
    server = serve()
    Satellite(server, stack)
    (enrolling := enroll("y\n", "--add")).wait_for("Recording")
    enrolling.stop()
    said = (in_turn([afresh(examples.OWNER, number)]) for number in range(20))
    assert any(detect(server.uri, sound)[0].type == "detection" for sound in said)
