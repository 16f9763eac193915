import os
import shlex
import shutil
import subprocess
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import pocketsv
from pocketsv.audio import files
from pocketsv.audio.pcm import FORMATS, Layout
from pocketsv.audio.pipes import Pipe
from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, hiss, in_turn, need, pcm, refusal, run, samples, save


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


@contextmanager
def piped(data, raw=None):
    reading, writing = os.pipe()

    def write():
        with suppress(OSError), open(writing, "wb") as file:
            file.write(data)

    threading.Thread(target=write, daemon=True).start()
    yield Pipe(reading, 30, raw)


def streamed(data, raw=None):
    with piped(data, raw) as pipe:
        blocks = [pipe.read()]
        while len(blocks[-1]):
            blocks.append(pipe.read())
    return np.concatenate(blocks)


def from_ffmpeg(options):
    """It cannot seek back on a pipe, so it states no length, or a false one."""
    need(shutil.which("ffmpeg"), "ffmpeg")
    command = ["ffmpeg", "-v", "error", "-i", examples.OWNER, "-ar", str(RATE)]
    return subprocess.check_output([*command, *shlex.split(options), "-"])


@pytest.mark.parametrize(
    "options",
    [
        "-f flac", "-q:a 4 -f mp3", "-q:a 9 -id3v2_version 0 -f mp3", "-f ogg", "-f opus",
        "-f wav", "-rf64 always -f wav", "-c:a pcm_f32le -ac 2 -f wav",
        "-c:a adpcm_ima_wav -f wav", "-f aiff", "-f au",
    ],
)  # fmt: skip
def test_what_ffmpeg_pipes_is_read_whole_whether_piped_or_saved(tmp_path, options):
    (tmp_path / "saved").write_bytes(data := from_ffmpeg(options))
    saved = files.read(str(tmp_path / "saved"))
    assert saved.seconds == pytest.approx(files.read(examples.OWNER).seconds, abs=0.12)
    assert np.array_equal(streamed(data), saved.samples)


@pytest.mark.parametrize(
    "options", [{"format": "RF64"}, {"format": "W64"}, {"endian": "BIG"}, {"subtype": "GSM610"}]
)
def test_other_wavs_are_the_same_on_a_pipe(tmp_path, options):
    path = save(tmp_path / "a.wav", samples(examples.OWNER), **options)
    assert np.array_equal(streamed(Path(path).read_bytes()), files.read(path).samples)


def test_arecords_24_bits_in_4_bytes(tmp_path):
    sound = samples(examples.OWNER)
    header = bytearray(Path(save(tmp_path / "a.wav", sound, subtype="PCM_32")).read_bytes()[:44])
    header[34] = 24
    data = bytes(header) + (sound * 2**23).astype("<i4").tobytes()
    assert streamed(data) == pytest.approx(sound, abs=1e-6)
    assert files.load(data).samples == pytest.approx(sound, abs=1e-6)


@pytest.mark.parametrize("options", ["-f webm", "-c:a flac -f ogg", "-f adts"])
def test_the_suggested_ffmpeg_line_works_on_a_pipe(voiceprint, options):
    data = from_ffmpeg(options)
    with pytest.raises(pocketsv.AudioError) as refused:
        streamed(data)
    line = shlex.split(str(refused.value).partition("pipe it through: ")[2])
    converted = subprocess.run(line, input=data, capture_output=True, check=True).stdout
    assert pocketsv.verify(voiceprint, converted).accepted


def raw(name, channels=1):
    if name.startswith("S24_") and "3" not in name:
        sound = np.repeat(samples(examples.OWNER), channels)
        return (sound * 2**23).astype("<i4" if name.endswith("LE") else ">i4").tobytes()
    theirs = name.lower().replace("_3", "").replace("_", "").replace("float64", "f64")
    return from_ffmpeg(f"-ac {channels} -f {theirs.replace('float', 'f32')}")


@pytest.mark.parametrize("name", FORMATS)
def test_raw_pcm_in_each_of_arecords_formats(name):
    heard, expected = streamed(raw(name), Layout(RATE, 1, name)), samples(examples.OWNER)
    assert np.corrcoef(heard, expected)[0, 1] > 0.99


@pytest.mark.parametrize(
    ("actual", "channels", "stated"),
    [
        *((name, 1, "S16_LE") for name in ("S32_LE", "FLOAT_LE", "S24_LE", "S24_3LE", "S16_BE")),
        *((name, 1, "S16_LE") for name in ("U8", "MU_LAW", "FLOAT64_LE")),
        *(("S16_LE", 1, name) for name in ("FLOAT_LE", "S24_3LE", "U8")),
        ("FLOAT_LE", 1, "S32_LE"),
        ("S32_LE", 1, "S24_LE"),
        ("S16_LE", 2, "S16_LE"),
    ],
)
def test_raw_pcm_in_another_format_is_an_error(actual, channels, stated):
    with pytest.raises(pocketsv.AudioError, match=f"is not 1-channel {stated} audio"):
        streamed(raw(actual, channels), Layout(RATE, 1, stated))


def test_a_rooms_noise_is_not_examined_for_ever(monkeypatch):
    decode, formats = Layout.decode, []
    monkeypatch.setattr(Layout, "decode", lambda s, d: formats.append(s.format) or decode(s, d))
    streamed(pcm(hiss(10, 0.01)), Layout(RATE))
    assert formats.count("U8") == 30


@pytest.mark.parametrize("layout", [("FLOAT_LE", 1), ("S32_LE", 2)])
def test_a_wrong_format_costs_no_try_and_the_advice_works(store, tmp_path, layout):
    data, command = raw(*layout), ("verify", "ada", "-", "--rate", RATE)
    advice = refusal(*command, data=data).partition("perhaps ")[2]
    assert not store.history("ada")
    assert run(*command, *advice.split(), data=data).returncode == 0
    assert "S24_3LE" in refusal(*command, "--format", "S20")
    (tmp_path / "take").write_bytes(data)
    assert "score" in run("score", "ada", tmp_path / "take", *command[3:], *advice.split()).stdout


def test_a_piped_file_is_heard_past_its_first_pause_as_a_saved_one_is(store, tmp_path):
    sound = in_turn([samples(examples.WRONG_PHRASE), samples(examples.OWNER)], 2)
    data = Path(save(tmp_path / "a.wav", sound)).read_bytes()
    assert run("verify", "ada", "-", data=data).returncode == 0
    assert run("score", "ada", "-", data=data).returncode == 0
