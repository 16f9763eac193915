"""libsndfile, reading through a Python file so that no file name can mislead it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any

from pocketsv.errors import AudioError

_TAG_BYTES = 128  # the MP3 decoder reads an ID3v1 tag at the end, and gives up if it cannot


class UndecodableError(AudioError):
    """libsndfile's own complaint, for the caller to put in a user's words."""


class View:
    """A file from `start` on. It may claim a `length` past its real `size`."""

    def __init__(self, file: IO[bytes], start: int = 0, length: int | None = None) -> None:
        self._file, self._start = file, start
        file.seek(0, os.SEEK_END)
        self.size = file.tell() - start
        self._length = self.size if length is None else length
        self._position = 0
        self.error: BaseException | None = None

    def claiming(self, length: int) -> "View":
        return View(self._file, self._start, length)

    def at(self, offset: int, count: int) -> bytes:
        if not 0 <= offset < self.size:
            return b""
        self._file.seek(self._start + offset)
        return self._file.read(min(count, self.size - offset))

    def read(self, count: int) -> bytes:
        try:
            data = self.at(self._position, count)
        except BaseException as error:  # it cannot pass through C, and would look like the end
            self.error, data = error, b""
        if self.size <= self._position == self._length - _TAG_BYTES:
            data = bytes(min(count, _TAG_BYTES))
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = min(max((0, self._position, self._length)[whence] + offset, 0), 1 << 62)
        return self._position

    def tell(self) -> int:
        return self._position


@contextmanager
def opened(view: View, **raw_layout: Any) -> Iterator[Any]:
    """A soundfile.SoundFile that reads straight on."""
    reader = _reader()
    view.seek(0)
    try:
        with reader(view, **raw_layout) as file:
            yield file
    except RuntimeError as error:
        raise UndecodableError(getattr(error, "error_string", str(error)).rstrip(". ")) from error
    finally:
        if view.error:
            raise view.error


@cache
def _reader() -> Any:
    try:
        import soundfile
    except OSError as error:
        raise AudioError("libsndfile is not installed: sudo apt install libsndfile1") from error

    # soundfile seeks after each read, which fails in a FLAC that states no length.
    return type("Reader", (soundfile.SoundFile,), {"seekable": lambda _: False})
