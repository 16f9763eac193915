import io
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import pocketsv
from pocketsv import limits
from pocketsv.audio import files
from pocketsv.device.budget import peak_bytes, resident_bytes
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, need, samples, save

FORMATS = [
    *(
        ("WAV", subtype, 16000)
        for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")
    ),
    ("WAVEX", "PCM_24", 96000),
    ("FLAC", "PCM_16", 22050),
    ("OGG", "VORBIS", 44100),
    ("OGG", "OPUS", 48000),
    ("MP3", "MPEG_LAYER_III", 44100),
]
ATTEMPTS = (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)


@pytest.mark.parametrize("channels", [1, 2])
@pytest.mark.parametrize(("container", "subtype", "rate"), FORMATS)
def test_every_format_gives_the_same_decisions_under_any_name(
    voiceprint, tmp_path, container, subtype, rate, channels
):
    accepted = []
    for path in ATTEMPTS:
        sound = np.tile(2 * samples(path, rate)[:, None], channels)
        saved = save(tmp_path / "take.wav", sound, rate, format=container, subtype=subtype)
        accepted.append(
            pocketsv.verify(voiceprint, Path(saved).rename(tmp_path / "take.raw")).accepted
        )
    assert accepted == [True, False, False]


@pytest.mark.parametrize(
    "arrange",
    [
        lambda s: (s * 32768).astype(np.int16),
        lambda s: (s * 2**31).astype(np.int32),
        lambda s: (s * 32768).astype(np.int32),
        lambda s: (s * 32768).astype(float),
        lambda s: s.tolist(),
        lambda s: s[:, None],
        lambda s: s[None],
        lambda s: np.array([s, -s]),
        lambda s: np.array([s, -s]).T,
        lambda s: np.array([0 * s, s]).T,
        lambda s: np.array([hiss(3, 0.3)[: len(s)], s / 100]).T,
    ],
)
def test_arrays_of_any_shape_give_the_files_score(voiceprint, arrange):
    expected = pocketsv.verify(voiceprint, examples.OWNER)
    decision = pocketsv.verify(voiceprint, arrange(samples(examples.OWNER)), sample_rate=RATE)
    assert decision.accepted
    assert decision.score == pytest.approx(expected.score, abs=1)


def test_each_broken_file_gets_its_own_cause(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "WAIT_SECONDS", 0.1)
    sound = samples(examples.OWNER)
    whole = Path(save(tmp_path / "a.wav", sound)).read_bytes()
    broken = {
        "is empty": b"",
        "no samples": whole[:44],
        "truncated": whole[:20000],
        "length of 0": whole[:40] + bytes(4) + whole[44:],
        "more audio than": whole[:40] + struct.pack("<I", 20000) + whole[44:],
        "not audio": b"Dear diary, " * 100,
        "NaN": Path(save(tmp_path / "b.wav", np.r_[sound, np.nan], subtype="FLOAT")).read_bytes(),
        "sample rate": whole[:24] + struct.pack("<I", 4000) + whole[28:],
        "17 channels": Path(save(tmp_path / "c.wav", np.zeros((100, 17)))).read_bytes(),
    }
    for cause, data in broken.items():
        (tmp_path / "x").write_bytes(data)
        with pytest.raises(pocketsv.AudioError, match=cause):
            files.read(str(tmp_path / "x"))
    os.mkfifo(tmp_path / "fifo")
    for cause, name in {"No such file": "gone", "Is a directory": "", "pipe": "fifo"}.items():
        with pytest.raises(pocketsv.AudioError, match=cause):
            files.read(str(tmp_path / name))


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3"])
def test_half_a_compressed_file_is_truncated(tmp_path, suffix):
    path = Path(save(tmp_path / f"a.{suffix}", samples(examples.OWNER)))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(pocketsv.AudioError, match="truncated"):
        files.read(str(path))


@pytest.mark.parametrize("suffix", ["flac", "ogg", "mp3", "wav"])
def test_joined_files_are_never_read_in_part(tmp_path, suffix):
    sound = samples(examples.OWNER)
    joined = b"".join(Path(save(tmp_path / f"{n}.{suffix}", sound)).read_bytes() for n in "ab")
    with pytest.raises(pocketsv.AudioError, match=r"ffmpeg|damaged"):
        files.load(joined)


class Unseekable(io.BytesIO):
    def seekable(self):
        return False


def just_written(data):
    file = io.BytesIO()
    file.write(data)
    return file


@pytest.mark.parametrize(
    "hold",
    [
        bytes,
        bytearray,
        memoryview,
        io.BytesIO,
        Unseekable,
        just_written,
        lambda data: np.frombuffer(data, np.uint8),
    ],
)
def test_a_files_bytes_in_any_buffer_or_file_object_are_that_file(voiceprint, hold):
    *takes, attempt = (hold(Path(p).read_bytes()) for p in (*examples.TAKES, examples.OWNER))
    expected = pocketsv.verify(voiceprint, examples.OWNER)
    assert pocketsv.verify(pocketsv.enroll(takes), attempt) == expected


def test_a_file_object_is_left_as_it_was_and_a_text_one_is_named(store):
    with open(examples.OWNER, "rb") as file:
        assert store.verify("ada", file).accepted
        assert file.tell() == 0
    with open(examples.OWNER) as file, pytest.raises(pocketsv.AudioError, match="'rb'"):
        store.verify("ada", file)


def test_16_bit_values_in_32_bit_integers_enrol():
    takes = [(samples(path) * 32768).astype(np.int32) for path in examples.TAKES]
    assert pocketsv.verify(pocketsv.enroll(takes, RATE), examples.OWNER).accepted


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_largest_legal_file_runs_in_300_mb(store, tmp_path):
    rate, channels = limits.RATES_HZ[-1], limits.CHANNELS
    voice, talk = (samples(path, rate) for path in (examples.OWNER, examples.WRONG_PHRASE))
    start = np.zeros((max(len(voice), len(talk)), channels), np.float32)
    start[: len(talk), 0], start[: len(voice), 9] = talk, voice
    with soundfile.SoundFile(tmp_path / "large.wav", "w", rate, channels) as file:
        file.write(start)
        file.truncate(limits.RECORDING_SECONDS * rate)  # sparse, so it costs no disk
    assert resident_bytes(["verify", "ada", str(tmp_path / "large.wav")]) < 300e6
    assert store.history("ada")[0].reason is pocketsv.Reason.ACCEPTED


@pytest.mark.parametrize("kind", ["m4a", "webm", "oga", "killed"])
def test_the_suggested_ffmpeg_line_works(voiceprint, tmp_path, kind):
    need(shutil.which("ffmpeg"), "ffmpeg")
    path = tmp_path / f"it's $(mine).{kind}"
    if kind == "killed":
        whole = Path(save(path, samples(examples.OWNER), format="WAV")).read_bytes()
        path.write_bytes(whole[:40] + bytes(4) + whole[44:])
    else:
        subprocess.run(["ffmpeg", "-v", "error", "-i", examples.OWNER, path], check=True)
    with pytest.raises(pocketsv.AudioError) as refused:
        files.read(str(path))
    line = str(refused.value).partition("with: ")[2]
    subprocess.run(line, shell=True, cwd=tmp_path, check=True, capture_output=True)
    assert pocketsv.verify(voiceprint, tmp_path / line.split()[-1]).accepted


def test_a_made_up_length_is_read_and_a_long_file_is_refused_before_memory_is_spent(tmp_path):
    whole = Path(save(tmp_path / "a.wav", samples(examples.OWNER))).read_bytes()
    (tmp_path / "piped.wav").write_bytes(whole[:40] + b"\xff" * 4 + whole[44:])
    assert np.array_equal(
        files.read(str(tmp_path / "piped.wav")).samples, files.read(str(tmp_path / "a.wav")).samples
    )
    path = save(tmp_path / "long.flac", np.zeros(120 * RATE + 1, np.int16))

    def refuse():
        with pytest.raises(pocketsv.AudioError, match=r"lasts 120\.1 s and the limit is 120 s"):
            files.read(path)

    assert peak_bytes(refuse) < 300_000


@pytest.mark.parametrize(
    ("audio", "rate", "cause"),
    [
        (np.zeros(9), None, "sample_rate"),
        (np.zeros(9), 16000.5, "sample rate"),
        (np.zeros(9), "16000", "sample rate"),
        (b"\0\0", RATE, "frombuffer"),
        (None, RATE, "must be a path"),
        (np.zeros((2, 2, 2)), RATE, "dimensions"),
        (np.zeros(9, complex), RATE, "complex"),
        (np.full(9, np.inf), RATE, "infinite"),
    ],
)
def test_bad_arrays_are_named(voiceprint, audio, rate, cause):
    with pytest.raises(pocketsv.AudioError, match=cause):
        pocketsv.verify(voiceprint, audio, sample_rate=rate)
