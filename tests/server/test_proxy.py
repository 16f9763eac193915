from contextlib import closing
from itertools import product

import numpy as np
import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.info import Describe, Info
from wyoming.wake import Detect

import pocketsv
from pocketsv.server.addresses import Address
from pocketsv.server.command_stream import tagged
from pocketsv.server.pcm import Format
from pocketsv.server.protocol import Peer
from pocketsv.server.upstream import Upstream
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, refusal, samples
from tools import serving
from tools.serving import chunks, exchange, pcm, transcribe

MEMBER, STRANGER = samples(examples.OWNER), samples(examples.IMPOSTOR)


@pytest.fixture
def member(other_takes):
    made = pocketsv.Store()
    made.enroll("ada", [*examples.TAKES, examples.OWNER_AGAIN, *other_takes], free_speech=True)
    return made


def described(server):
    (answer,) = exchange(server.uri, [Describe()])
    return Info.from_event(answer).asr


def test_a_members_command_passes_whole_and_named(member, serve, asr):
    server = serve("--asr", asr.uri, "--tag", "--on-accept", "echo opened >&2")
    assert transcribe(server.uri, MEMBER).data == {"text": "[ada] turn on the light"}
    assert (asr.heard, asr.requests[0].language) == ([pcm(MEMBER)], "en")
    event = server.event()
    assert (event["event"], event["name"], event["speaker"]) == ("command", None, "ada")
    assert (member.history(), server.log()) == ([], "")


def test_with_no_voice_enrolled_all_pass_and_it_says_so(store, serve, asr):
    server = serve("--asr", asr.uri, "--tag")
    assert transcribe(server.uri, STRANGER).data == {"text": "turn on the light"}
    assert "--free-speech" in server.log()


def test_nothing_but_a_name_makes_a_tag():
    assert tagged(" [ada] open", None) == "(ada) open"
    assert tagged("open", "ada] [x") == "[ada) (x] open"
    assert tagged(" ", "ada") == ""


def test_an_upstream_that_is_down_or_slow_is_reported_and_outlived(member, serve, stack):
    port = serving.free_port()
    arguments = "--asr", f"tcp://127.0.0.1:{port}", "--asr-timeout", 0.5
    server = serve(*arguments)
    assert described(server) == []
    answer = transcribe(server.uri, MEMBER)
    assert (answer.type, "refused" in answer.data["text"]) == ("error", True)
    assert "speech-to-text service" in server.log()

    with serving.StandInAsr(port) as asr:
        (program,) = described(server)
        assert (program.models[0].languages, program.requires_external_vad) == (["en", "de"], True)
        asr.text = None
        assert "took over 0.5 s" in transcribe(server.uri, MEMBER).data["text"]
        asr.text = "hello"
        assert transcribe(server.uri, MEMBER).data == {"text": "hello"}

    server.stop()
    assert described(serve(*arguments)) == [program]


def test_an_upstream_that_finds_the_end_itself_needs_no_audio_stop(member, serve, asr):
    asr.ends_after_bytes = len(pcm(MEMBER))
    server = serve("--asr", asr.uri, "--tag")
    assert not described(server)[0].requires_external_vad
    opening = [Transcribe(), AudioStart(RATE, 2, 1)]
    (answer,) = exchange(server.uri, [*opening, *chunks(np.concatenate((MEMBER, hiss(20))))])
    assert answer.data == {"text": "[ada] turn on the light"}


def test_its_answer_is_read_though_it_hangs_up_during_a_write(asr, tmp_path, monkeypatch):
    monkeypatch.setattr(Peer, "has_sent", lambda _: False)
    asr.ends_after_bytes = 1
    upstream = Upstream(Address("127.0.0.1", asr.port), 5, str(tmp_path), print)
    with closing(upstream.begin(Transcribe(), Format(RATE, 2, 1))) as transcription:
        answers = (transcription.feed(pcm(MEMBER)) for _ in range(1000))
        assert next(filter(None, answers)).text == "turn on the light"


def test_a_command_past_the_limit_is_refused_and_not_passed_on(serve, asr):
    server = serve("--asr", asr.uri)
    assert transcribe(server.uri, hiss(30)).type == "transcript"
    assert "at most 30 s" in transcribe(server.uri, hiss(30.01)).data["text"]
    assert len(asr.heard) == 1


def test_the_proxy_needs_an_upstream(serve):
    assert "give --asr" in refusal("serve", "--tag")
    assert "tcp://HOST:PORT" in refusal("serve", "--asr", "127.0.0.1:10300")
    assert "--asr" in transcribe(serve().uri, MEMBER).data["text"]


def test_next_to_no_audio_gets_an_ordinary_answer(member, serve, asr):
    server = serve("--asr", asr.uri)
    for frames, channels in product((0, 1, 400), (1, 2)):
        audio = [AudioChunk(RATE, 2, channels, bytes(2 * channels * frames)), AudioStop()]
        answers = exchange(server.uri, [Transcribe(), *audio, Detect(), *audio])
        assert [answer.type for answer in answers] == ["transcript", "not-detected"]
