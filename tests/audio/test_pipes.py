import subprocess
from pathlib import Path

import numpy as np
import pytest

from pocketsv.shipped import examples
from tests.helpers import COMMAND, hiss, in_turn, pcm, refusal, run, samples, save


def with_the_pipe_left_open(data, *arguments):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [*COMMAND, "verify", "ada", "-", *arguments], bufsize=0, **pipes
    ) as process:
        process.stdin.write(data)
        return process.wait(60), (process.stdout.read() + process.stderr.read()).decode()


@pytest.mark.parametrize(
    ("subtype", "channels"), [("PCM_16", 1), ("PCM_24", 2), ("ULAW", 1), ("FLOAT", 2)]
)
def test_a_wav_like_arecords_is_decided_when_the_phrase_ends(store, tmp_path, subtype, channels):
    sound = np.tile(in_turn([samples(examples.OWNER)], 1.0)[:, None], channels)
    whole = Path(save(tmp_path / "a.wav", sound, subtype=subtype)).read_bytes()
    at = whole.index(b"data") + 4
    assert with_the_pipe_left_open(whole[:at] + b"\0\0\0\x80" + whole[at + 4 :])[0] == 0


def test_raw_pcm_needs_a_rate(store):
    data = pcm(samples(examples.OWNER, 44100))
    assert "--rate" in refusal("verify", "ada", "-", data=data)
    assert run("verify", "ada", "-", "--rate", 44100, data=data).returncode == 0


def test_compressed_audio_and_redirected_files_work(store):
    assert run("verify", "ada", "-", data=Path(examples.OWNER).read_bytes()).returncode == 0
    with open(examples.OWNER_AGAIN, "rb") as file:
        assert subprocess.run([*COMMAND, "verify", "ada", "-"], stdin=file).returncode == 0


@pytest.mark.parametrize("data", [b"", pcm(hiss(0.2))])
def test_a_stalled_pipe_times_out(store, data):
    status, printed = with_the_pipe_left_open(data, "--rate", "16000", "--timeout", "0.5")
    assert (status, "stalled" in printed) == (2, True)


def test_an_empty_pipe_is_named(store):
    assert "is empty" in refusal("verify", "ada", "-")
    assert "no samples" in refusal("verify", "ada", "-", "--rate", 16000)
