"""Audio from a path, a file object, a file's bytes or an array. Content decides, never a name."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

import numpy as np

from pocketsv import limits
from pocketsv.audio import headers, inflow, pcm, tracks
from pocketsv.audio.decoding import tracks_of
from pocketsv.audio.libsndfile import View
from pocketsv.audio.sound import Sound
from pocketsv.audio.tracks import PhraseScore, Tracks
from pocketsv.errors import AudioError

Audio: TypeAlias = (
    "str | os.PathLike[str] | IO[bytes] | bytes | bytearray | memoryview"
    " | np.ndarray[Any, Any] | Sound | Tracks"
)
STANDARD_INPUT = "standard input"


@dataclass(frozen=True)
class AudioFile:
    """A path, with how to read it."""

    path: str
    channel: int | None = None
    raw: pcm.Layout | None = None  # for a file that has no header
    descriptor: int | None = None  # if it is open already, and `path` only names it

    def __fspath__(self) -> str:
        return self.path


def load(
    audio: Audio, sample_rate: int | None = None, phrase_score: PhraseScore | None = None
) -> Sound:
    """One channel of `audio`: see `tracks.choose`."""
    if isinstance(audio, Sound):
        audio, sample_rate = audio
    if isinstance(audio, Tracks):
        return tracks.choose(audio, phrase_score)
    if isinstance(audio, str | os.PathLike):
        file = audio if isinstance(audio, AudioFile) else AudioFile(os.fsdecode(audio))
        with _reading(file.path), _opened(file) as found:
            return tracks.choose(found.only(file.channel), phrase_score)
    if (data := _file_bytes(audio, sample_rate)) is not None:
        found = _of_unnamed(View(io.BytesIO(data)), "the buffer", sample_rate)
        return tracks.choose(found, phrase_score)
    if hasattr(audio, "read"):
        with _reading("the file object"), _viewed(audio) as view:
            return tracks.choose(_of_unnamed(view, "the file object", sample_rate), phrase_score)
    return tracks.choose(tracks.of_array(audio, sample_rate), phrase_score)


def is_one_recording(given: object) -> bool:
    """Most kinds of audio can be iterated, as a list of takes can."""
    if isinstance(given, str | os.PathLike | bytes | bytearray | Sound):
        return True
    return hasattr(given, "read") or getattr(given, "ndim", 0) == 1


def read(path: str) -> Sound:
    return load(path)


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        raise AudioError(f"cannot read {source} ({cause}): check the path") from error


@contextmanager
def _opened(file: AudioFile) -> Iterator[Tracks]:
    if "\0" in file.path:
        raise AudioError(f"cannot read {file.path!r} (it holds a NUL): check the path")
    path = file.path if file.descriptor is None else None
    place = file.path if file.descriptor is None else file.descriptor
    mode = os.stat(place).st_mode
    if stat.S_ISREG(mode) or stat.S_ISDIR(mode):
        with open(place, "rb", closefd=path is not None) as opened:
            yield tracks_of(View(opened), file.path, path, file.raw)
    elif stat.S_ISFIFO(mode) or path is None:
        view = inflow.Inflow(place, file.path, limits.WAIT_SECONDS).whole()
        yield tracks_of(view, file.path, raw=file.raw)
    else:
        raise AudioError(f"{path} is a device: give it as standard input, with -")


def _file_bytes(audio: Any, sample_rate: int | None) -> bytes | None:
    """The content of a buffer of single bytes, unless it is an array of 8-bit samples."""
    if isinstance(audio, bytes):
        return audio
    try:
        buffer = memoryview(audio)
    except (TypeError, ValueError):
        return None
    if buffer.itemsize != 1 or buffer.ndim != 1:
        return None
    has_header = headers.kind_of(buffer[: headers.MAGIC_BYTES].tobytes())
    if isinstance(audio, np.ndarray) and sample_rate is not None and not has_header:
        return None
    return buffer.tobytes()


@contextmanager
def _viewed(file: Any) -> Iterator[View]:
    """From where it stands; or from its start if it stands at its end, as one just written does."""
    if getattr(file, "closed", False) or isinstance(file, io.TextIOBase):
        raise AudioError("the file object is closed, or reads text: open it with mode 'rb'")
    if hasattr(file, "seekable") and file.seekable():
        position = file.tell()
        try:
            yield View(file, position if file.read(1) else 0)
        finally:
            file.seek(position)
        return
    data = bytearray()
    while len(data) <= limits.PIPED_BYTES and (more := file.read(1 << 16)):
        data += more
    yield inflow.held(data, "the file object")


def _of_unnamed(view: View, source: str, sample_rate: int | None) -> Tracks:
    try:
        return tracks_of(view, source)
    except AudioError as error:
        if not view.size or headers.kind_of(view.at(0, headers.MAGIC_BYTES)):
            raise
        rate_advice = ", and give sample_rate=" * (sample_rate is None)
        raise AudioError(
            f"{source} holds no WAV, FLAC, Ogg, Opus or MP3 file: for raw PCM, use"
            f" numpy.frombuffer(data, 'int16'){rate_advice}"
        ) from error
