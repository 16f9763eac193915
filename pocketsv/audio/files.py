"""Audio files, told apart by their content and never by their name."""

import io
import os
import shlex
import stat
from typing import IO, Any, TypeAlias

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio import sound, wav_header
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.sound import Sound
from pocketsv.errors import AudioError

Audio: TypeAlias = "str | os.PathLike[str] | np.ndarray[Any, Any] | Sound"
HEAD_BYTES = 1 << 16
_UNKNOWN_FRAMES = 1 << 62  # libsndfile's count for a stream that does not state one


def load(audio: Audio, sample_rate: int | None = None) -> Sound:
    if isinstance(audio, Sound):
        return sound.from_array(*audio)
    if isinstance(audio, str | os.PathLike):
        return read(os.fspath(audio))
    return sound.from_array(audio, sample_rate)


def read(path: str) -> Sound:
    try:
        mode = os.stat(path).st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            raise AudioError(f"{path} is a pipe or device: give it as standard input, with -")
        with open(path, "rb", buffering=0) as file:
            return decode(file, path)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise AudioError(f"cannot read {path} ({cause}): check the path") from error


def decode(file: IO[bytes], source: str) -> Sound:
    head = file.read(HEAD_BYTES)
    _check_head(head, file.seek(0, os.SEEK_END), source)
    file.seek(0)
    with open_sound(file, source) as opened:
        stated = opened.frames if opened.frames < _UNKNOWN_FRAMES else 0
        rate = sound.check_layout(source, opened.samplerate, opened.channels, stated)
        if not stated:
            raise _truncated(source, "its length is missing or 0")
        try:
            samples: Floats = opened.read(stated, "float32", always_2d=True)
        except RuntimeError as error:
            raise _truncated(source, "its audio breaks off") from error
        # An MP3's length is often only an estimate.
        if len(samples) < stated * (0.75 if opened.format == "MP3" else 1):
            raise _truncated(source, "its audio breaks off")
    return Sound(ChannelPicker(rate).feed(sound.to_floats(samples, source)), rate)


def open_sound(file: IO[bytes], source: str, **raw_layout: Any) -> Any:
    """A soundfile.SoundFile. Without the file's name, no extension can mislead it."""
    try:
        import soundfile
    except OSError as error:
        raise AudioError("libsndfile is not installed: sudo apt install libsndfile1") from error
    try:
        if isinstance(file, io.BytesIO):
            return soundfile.SoundFile(file, **raw_layout)
        return soundfile.SoundFile(os.dup(file.fileno()))
    except soundfile.LibsndfileError as error:
        file.seek(0)
        if file.read(4) in (b"RIFF", b"fLaC", b"OggS"):
            raise _truncated(source, error.error_string.rstrip(". ")) from error
        raise AudioError(
            f"{source} is not audio that can be read: use WAV, FLAC, Ogg, Opus or MP3"
            " (raw PCM goes to standard input, with --rate)"
        ) from error


def _check_head(head: bytes, size: int, source: str) -> None:
    if not head:
        raise AudioError(f"{source} is empty (0 bytes): record it again")
    quoted = shlex.quote(os.path.abspath(source) if source.startswith("-") else source)
    if head[4:8] == b"ftyp" or head[:4] == b"\x1a\x45\xdf\xa3":
        kind = "m4a (MP4)" if head[4:8] == b"ftyp" else "WebM"
        raise AudioError(
            f"{source} is {kind}: convert it with: ffmpeg -i {quoted} -ac 1 converted.wav"
        )
    if wav_header.is_wav(head) and (data := wav_header.find_data(head)):
        if size == data.offset:
            raise AudioError(f"{source} has a header and no samples: record it again")
        if data.length == 0:
            raise AudioError(
                f"{source} has a length of 0 in its header, as a killed recorder leaves it:"
                f" mend it with: ffmpeg -ignore_length 1 -i {quoted} mended.wav"
            )
        if data.length is not None and data.length > size - data.offset:
            raise _truncated(source, f"{size - data.offset} of {data.length} bytes are there")


def _truncated(source: str, detail: str) -> AudioError:
    return AudioError(f"{source} is truncated or damaged ({detail}): copy or record it again")
