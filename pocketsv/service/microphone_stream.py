"""The microphone as a stream of chunks, for programs that embed a `Listener`."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Self

from pocketsv.arrays import Floats
from pocketsv.audio.microphone import Microphone
from pocketsv.audio.source import OverflowedError

_log = logging.getLogger(__name__)


class MicrophoneStream:
    """Gives a tenth of a second of mono floats at a time, to `for` or `async for`.

    `device` is part of a microphone's name, and `channel` counts from 1. A microphone that is
    lost raises MicrophoneError.
    """

    def __init__(self, device: str | None = None, *, channel: int | None = None) -> None:
        self._microphone = Microphone(device, channel)
        self.rate = self._microphone.rate
        self.on_gap: Callable[[], object] | None = None  # called when audio was lost
        self._cancelled = False
        self._reading = threading.Lock()  # PortAudio crashes if a stream closes during a read

    def cancel(self) -> None:
        """End the iteration after this chunk. Safe from any thread or signal."""
        self._cancelled = True

    def close(self) -> None:
        self.cancel()
        with self._reading:
            self._microphone.close()

    def __iter__(self) -> Iterator[Floats]:
        while (chunk := self._read()) is not None:
            yield chunk

    async def __aiter__(self) -> AsyncIterator[Floats]:
        while (chunk := await asyncio.to_thread(self._read)) is not None:
            yield chunk

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self) -> "Floats | None":
        while True:
            try:
                with self._reading:
                    return None if self._cancelled else self._microphone.read()
            except OverflowedError:
                _log.info("audio was lost, because chunks were taken too slowly")
                if self.on_gap:
                    self.on_gap()
