"""Audio that arrives over time."""

from typing import Protocol

from pocketsv.arrays import Floats
from pocketsv.errors import AudioError

BLOCK_MS = 100


class Source(Protocol):
    rate: int

    def read(self) -> Floats:
        """The next BLOCK_MS of mono samples: fewer at the end, and none after it."""


class OverflowedError(AudioError):
    """Samples were lost before this block. The source can still be read."""
