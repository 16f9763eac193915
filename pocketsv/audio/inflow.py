"""Bytes from a pipe, read in Python: inside libsndfile, a stalled pipe ignores even Ctrl-C."""

import io
import queue
import threading

from pocketsv import limits
from pocketsv.audio.libsndfile import View
from pocketsv.errors import AudioError

_READ_BYTES, _READS_AHEAD = 1 << 16, 4


class StalledError(AudioError):
    """The pipe is open and silent. It can still be read."""


class Inflow:
    """A thread does the reading, because Windows cannot wait on a pipe with a timeout."""

    def __init__(self, pipe: int | str, source: str, timeout: float | None) -> None:
        self.source, self.timeout = source, timeout
        self.buffer = bytearray()
        self.ended = False
        self._reads: queue.Queue[bytes | OSError] = queue.Queue(_READS_AHEAD)
        threading.Thread(target=self._read_to_end, args=[pipe], daemon=True).start()

    def poll(self, seconds: float | None) -> bool:
        """Takes in what comes within `seconds`. False if nothing does, not even the end."""
        try:
            data = self._reads.get(timeout=seconds)
        except queue.Empty:
            return False
        if isinstance(data, OSError):
            raise AudioError(f"cannot read {self.source} ({data.strerror}): check the recorder")
        self.buffer += data
        self.ended = not data
        return True

    def fill(self, size: int) -> None:
        """Until the buffer holds `size` bytes, or the pipe ends."""
        while len(self.buffer) < size and not self.ended:
            if not self.poll(self.timeout):
                raise StalledError(
                    f"{self.source} stalled: no audio came down the pipe for {self.timeout:g} s;"
                    " check the recorder"
                )

    def take(self, size: int) -> bytes:
        data = bytes(self.buffer[:size])
        del self.buffer[:size]
        return data

    def whole(self) -> View:
        self.fill(limits.PIPED_BYTES + 1)
        data, self.buffer = self.buffer, bytearray()
        return held(data, self.source)

    def _read_to_end(self, pipe: int | str) -> None:
        try:
            with open(pipe, "rb", buffering=0, closefd=isinstance(pipe, str)) as file:
                while data := file.read(_READ_BYTES):
                    self._reads.put(data)
            self._reads.put(b"")
        except OSError as error:
            self._reads.put(error)


def held(data: bytes | bytearray, source: str) -> View:
    """The whole of a stream that cannot be read twice."""
    if len(data) > limits.PIPED_BYTES:
        raise AudioError(
            f"{source} is over {limits.PIPED_BYTES >> 20} MiB, the most that is held from a"
            " stream: save it as a file, or send it as WAV or raw PCM"
        )
    return View(io.BytesIO(data))
