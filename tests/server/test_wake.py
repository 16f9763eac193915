import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.info import Describe, Info
from wyoming.wake import Detect

import pocketsv
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, in_turn, pcm, refusal, run, samples, stranger
from tools.serving import detect, exchange

OWNER = in_turn([hiss(0), samples(examples.OWNER)], 1)
STRANGER = in_turn([hiss(0), stranger(0)], 1)


def said(number, path=examples.OWNER):
    return in_turn([hiss(0), afresh(path, number)], 1)


def detections(answers):
    return [(a.data["name"], a.data["speaker"]) for a in answers if a.type == "detection"]


def models(server):
    (info,) = exchange(server.uri, [Describe()])
    return [model.name for model in Info.from_event(info).wake[0].models]


def test_models_follow_the_store_and_no_name_takes_anothers(serve):
    server = serve()
    assert models(server) == ["anyone", "household"]
    pocketsv.Store().enroll("anyone", examples.TAKES)
    assert models(server) == ["anyone", "household", "person:anyone"]
    assert detections(detect(server.uri, OWNER, "anyone")) == []
    assert detections(detect(server.uri, OWNER, "person:anyone")) == [("person:anyone", "anyone")]
    (answer,) = detect(server.uri, OWNER, "nobody")
    assert (answer.type, "no wake word 'nobody'" in answer.data["text"]) == ("error", True)


def test_a_password_wakes_its_models_behind_the_guards(store, other_takes, serve, tmp_path):
    store.enroll("bob", other_takes)
    server = serve("--on-accept", 'echo "$POCKETSV_NAME" >&2')
    (answer,) = detect(server.uri, OWNER, "household")
    assert answer.data.keys() == {"name", "timestamp", "speaker"}
    assert detections([answer]) == [("household", "ada")]
    assert 1000 < answer.data["timestamp"] < 1000 * len(OWNER) / RATE
    event = server.event()
    assert (event["event"], event["name"], event["host"]) == ("accepted", "ada", "127.0.0.1")

    assert detections(detect(server.uri, said(0), "bob")) == []
    assert detections(detect(server.uri, said(1), "ada")) == [("ada", "ada")]
    assert server.event()["event"] == "accepted"
    assert [answer.type for answer in detect(server.uri, OWNER, "ada")] == ["not-detected"]
    assert server.event()["reason"] == "replay"

    tries = in_turn([*map(stranger, range(6)), said(2)])
    assert detections(detect(server.uri, tries, "household")) == []
    assert store.retry_after("ada") > 0
    assert server.log() == "ada\nada\n"


def test_a_wake_phrase_wakes_in_any_voice_and_opens_nothing(waking, serve):
    server = serve("--on-accept", "echo opened >&2")
    heard = in_turn([OWNER, STRANGER, OWNER, said(9, examples.WRONG_PHRASE)], 0.5)
    speakers = ["ada", None, "ada"]
    assert detections(detect(server.uri, heard, "anyone")) == [("anyone", s) for s in speakers]
    events = [server.event() for _ in speakers]
    assert [(e["event"], e["name"], e["speaker"]) for e in events] == [
        ("woke", None, speaker) for speaker in speakers
    ]
    for model in ("household", "ada"):
        assert detections(detect(server.uri, OWNER, model)) == []
    assert (waking.history(), server.log()) == ([], "")
    assert detections(detect(server.uri, said(9, examples.WRONG_PHRASE))) == [("household", "ada")]
    waking.suspend("ada")
    assert detections(detect(server.uri, OWNER, "anyone")) == [("anyone", None)]


def test_no_command_accepts_a_wake_phrase(other_takes):
    assert run("enroll", "ada", "--wake", *examples.TAKES).returncode == 0
    assert "never lets anyone in" in refusal("verify", "ada", examples.OWNER)
    pocketsv.Store().enroll("ada", other_takes)
    for command in (["verify", "ada"], ["identify"]):
        assert run(*command, examples.OWNER, "--any-phrase").returncode == 1
    assert (
        'accepted": true'
        not in run("listen", "-", "--rate", RATE, "--any-phrase", data=pcm(OWNER)).stdout
    )
    assert [e["wake"] for e in json.loads(run("list", "--json").stdout)].count(True) == 1
    assert run("remove", "ada", "--wake").returncode == 0
    assert [entry.wake for entry in pocketsv.Store().list()] == [False]


@pytest.mark.parametrize("wake_first", [True, False])
def test_a_wake_phrase_is_nobodys_password(wake_first, tmp_path):
    in_another_voice = [stranger(number) for number in range(3)]
    holding_it = [
        in_turn([hiss(0), afresh(examples.WRONG_PHRASE, n), afresh(examples.OWNER, n)], 0.1)
        for n in range(3)
    ]
    store, elsewhere = pocketsv.Store(), pocketsv.Store(tmp_path / "elsewhere")
    store.enroll("ada", examples.TAKES, wake=wake_first)
    for name, takes in (("ada", in_another_voice), ("bob", in_another_voice), ("bob", holding_it)):
        with pytest.raises(pocketsv.ConfusablePhraseError, match="cannot be a password too"):
            store.enroll(name, takes, RATE, wake=not wake_first)
    elsewhere.enroll("bob", in_another_voice, RATE, wake=not wake_first)
    elsewhere.export(tmp_path / "bob")
    with pytest.raises(pocketsv.ConfusablePhraseError):
        store.import_(tmp_path / "bob")
    assert len(store.list()) == 1
    store.remove("ada")
    store.import_(tmp_path / "bob")
    assert [entry.wake for entry in store.list()] == [not wake_first]


def test_only_a_recipe_that_hears_any_voice_takes_a_wake_phrase():
    assert "--recipe pocket" in refusal("enroll", "a", "--wake", "--recipe=siohan", *examples.TAKES)
    assert "leave out --wake" in refusal("enroll", "a", "--wake", "--free-speech", *examples.TAKES)


@pytest.mark.parametrize(("rate", "width", "channels"), [(11025, 2, 1), (48000, 4, 2)])
def test_other_formats_in_chunks_that_split_samples(waking, serve, rate, width, channels):
    sound = in_turn([hiss(0), samples(examples.OWNER, rate)], 1, rate)
    data = np.repeat(sound * 2.0 ** (8 * width - 2), channels).astype(f"<i{width}").tobytes()
    pieces = [data[at : at + 3001] for at in range(0, len(data), 3001)]
    sent = [
        AudioStart(rate, width, channels),
        *(AudioChunk(rate, width, channels, p) for p in pieces),
    ]
    answers = exchange(serve().uri, [Detect(["anyone"]), *sent, AudioStop()])
    assert detections(answers) == [("anyone", "ada")]


def test_a_held_store_stalls_only_guarded_attempts_and_they_open_nothing(waking, serve, stack):
    server = serve("--on-accept", "echo opened >&2", STALE_SECONDS=0.5)
    password = in_turn([said(number, examples.WRONG_PHRASE) for number in (8, 9)])
    attempts = stack.enter_context(ThreadPoolExecutor())
    with closing(sqlite3.connect(waking.database.file, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        attempt = attempts.submit(detect, server.uri, password, "ada")
        time.sleep(1.5)
        assert "ada" in models(server)
        assert detections(detect(server.uri, OWNER, "anyone")) == [("anyone", "ada")]
        assert not attempt.done()
    assert [answer.data for answer in attempt.result()] == [
        {"text": "pocketsv failed: see its log"}
    ]
    assert "was busy" in server.log() and "opened" not in server.log()
