import json
from pathlib import Path

import numpy as np
import pytest

import pocketsv
from pocketsv.audio import files
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, refusal, run, samples, save, stranger

FRAMES = 7 * RATE


def placed(sound, seconds=2.5, seed=0):
    channel, start = hiss(7, seed=seed), int(seconds * RATE)
    channel[start : start + len(sound)] += sound
    return channel


VOICE = placed(samples(examples.OWNER))
PLAYBACK = np.resize(2 * samples(examples.WRONG_PHRASE)[4800:-4800], FRAMES)
CLICKS = hiss(7, 0.3) * np.exp(-(np.arange(FRAMES) % (RATE // 2)) / 40) + hiss(7, seed=9)
FAINT = [VOICE / 10 + hiss(7, seed=seed) for seed in range(1, 5)]
LAYOUTS = {
    "an array": [VOICE, *FAINT, PLAYBACK],
    "playback last": [VOICE, PLAYBACK],
    "playback first": [PLAYBACK, VOICE],
    "clicks": [CLICKS, VOICE],
    "inverted": [VOICE, -VOICE],
    "the last of four": [hiss(7, seed=1), 0 * VOICE, hiss(7, 0.05), VOICE],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_voice_is_found_in_a_file(voiceprint, layout):
    decision = pocketsv.verify(voiceprint, np.transpose(LAYOUTS[layout]), RATE)
    assert decision.accepted
    assert decision == pocketsv.verify(voiceprint, VOICE, RATE)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_voice_is_found_in_a_stream(store, layout):
    listener = pocketsv.Listener(store, RATE)
    (event,) = listener.feed(np.transpose(LAYOUTS[layout])) + listener.finish()
    assert (event.event, 2.5 <= event.start_seconds < 3.2) == ("accepted", True)


def test_only_the_words_tell_a_brief_prompt_from_the_voice(store):
    both = np.transpose([placed(samples(examples.WRONG_PHRASE), 1), VOICE])
    assert not np.array_equal(files.load(both, RATE).samples, VOICE)
    assert store.identify(both, RATE).name == "ada"


@pytest.mark.parametrize("order", [1, -1])
def test_a_try_on_each_channel_is_no_better_than_the_worst(voiceprint, order):
    other = placed(stranger(0), 0.5, seed=1)
    alone = pocketsv.verify(voiceprint, other, RATE)
    assert alone.reason is pocketsv.Reason.WRONG_VOICE
    assert pocketsv.verify(voiceprint, np.transpose([VOICE, other][::order]), RATE) == alone


def test_audio_from_before_arming_is_not_heard_again(store):
    listener = pocketsv.Listener(store, RATE, armed_only=True)
    both = np.transpose([PLAYBACK, VOICE])
    assert listener.feed(both[: 5 * RATE]) == []
    listener.arm()
    assert listener.feed(both[5 * RATE :]) + listener.finish() == []


def test_a_channel_can_be_named(store, tmp_path):
    path = save(tmp_path / "a.wav", np.transpose([PLAYBACK / 2, VOICE]))
    data = Path(path).read_bytes()
    assert "choose 1 to 2" in refusal("verify", "ada", path, "--channel", 3)
    assert run("verify", "ada", "-", "--channel", 1, data=data).returncode == 1
    events = run("listen", "-", "--channel", 1, data=data).stdout.splitlines()
    assert [json.loads(line)["event"] for line in events] == ["ready"]
    assert run("verify", "ada", path, "--channel", 2).returncode == 0
