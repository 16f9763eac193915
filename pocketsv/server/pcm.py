"""A client's raw audio, as mono blocks."""

from typing import Any, NamedTuple

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio import sound
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.source import BLOCK_MS
from pocketsv.server.protocol import ProtocolError


class Format(NamedTuple):
    rate: int
    width: int  # bytes
    channels: int

    @classmethod
    def stated_in(cls, data: dict[str, Any]) -> "Format":
        stated = cls(*map(data.get, cls._fields))  # type: ignore[arg-type]
        if any(type(number) is not int for number in stated):
            raise ProtocolError("audio must state its rate, width and channels, as whole numbers")
        if stated.width not in (2, 4):
            raise ProtocolError("the audio must have 16-bit or 32-bit samples")
        sound.check_layout("the audio", stated.rate, stated.channels)
        return stated

    def bytes_in(self, ms: int) -> int:
        return ms * self.rate // 1000 * self.width * self.channels

    def decode(self, data: bytearray) -> Floats:
        """(frames, channels)"""
        frames = len(data) // (self.width * self.channels)
        samples = np.frombuffer(data, f"<i{self.width}", frames * self.channels)
        return sound.to_floats(samples.reshape(frames, self.channels), "the audio")


class Blocks:
    """Home Assistant sends 10 ms at a time, which is too little to be worth a call of numpy."""

    def __init__(self, audio_format: Format) -> None:
        self._format, self._picker = audio_format, ChannelPicker(audio_format.rate)
        self._pending = bytearray()
        self.heard_ms = 0
        self._size = audio_format.bytes_in(BLOCK_MS)

    def feed(self, data: bytes) -> None:
        self._pending += data

    def next(self) -> "Floats | None":
        if len(self._pending) < self._size:
            return None
        block = self._pending[: self._size]
        del self._pending[: self._size]
        self.heard_ms += BLOCK_MS
        start, stop = map(self._format.bytes_in, (self.heard_ms, self.heard_ms + BLOCK_MS))
        self._size = stop - start
        return self._picker.feed(self._format.decode(block))

    def rest(self) -> Floats:
        return self._picker.feed(self._format.decode(self._pending))
