"""Audio that arrives over time."""

from abc import ABC, abstractmethod
from collections import deque
from typing import Protocol

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio import sound
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.sound import Sound
from pocketsv.audio.tracks import Tracks
from pocketsv.errors import AudioError

BLOCK_MS = 100
_RECENT_BLOCKS = (limits.PHRASE_SECONDS + 3) * 1000 // BLOCK_MS


class Source(Protocol):
    rate: int

    def read(self) -> Floats:
        """The next BLOCK_MS of mono samples: fewer at the end, and none after it."""


class MultichannelSource(ABC):
    """A `Source` that follows the voice among its channels, or keeps to `channel` (from 1)."""

    def __init__(self, name: str, rate: int, channels: int, channel: int | None) -> None:
        self._name, self.rate, self.channel = name, rate, channel
        self._chosen = sound.channel_slice(name, channel, channels)
        self._picker = ChannelPicker(rate)
        self._recent: deque[Floats] = deque(maxlen=_RECENT_BLOCKS)

    @abstractmethod
    def _read_every_channel(self) -> Floats: ...

    def read_channels(self) -> Floats:
        """The next BLOCK_MS as (frames, channels): all of them, or the one that was named."""
        return self._read_every_channel()[:, self._chosen]

    def read(self) -> Floats:
        if (block := self.read_channels()).shape[1] > 1 and len(block):
            self._recent.append(block)
        return self._picker.feed(block)

    def in_hindsight(self, heard: Sound) -> "Sound | Tracks":
        """Every channel of what `read` last gave, so that one can be chosen for the whole of it."""
        count = -(-len(heard.samples) // (self.rate * BLOCK_MS // 1000))
        if not (self._recent and count):
            return heard
        blocks = list(self._recent)[-count:]
        return Tracks(self._name, self.rate, blocks[0].shape[1], lambda _: iter(blocks))


class OverflowedError(AudioError):
    """Samples were lost before this block. The source can still be read."""
