"""Tells when a microphone is muted. A live one always has some noise."""

import sys
import time

from pocketsv.arrays import Floats
from pocketsv.audio.source import BLOCK_MS

MIXER = "`alsamixer`, then F4" if sys.platform == "linux" else "in the sound and privacy settings"
MUTED = f"the microphone gives only zeros, so it is muted: unmute it ({MIXER})"
_SECONDS = 5


class MuteWatch:
    def __init__(self) -> None:
        self._still_ms = 0
        self._last_sound_at = -float("inf")

    def is_muted(self, block: Floats) -> bool:
        """`block` is (frames, channels). The clock excuses a piped file's silent stretches."""
        if (block != block[0]).any():
            self._still_ms, self._last_sound_at = 0, time.monotonic()
            return False
        self._still_ms += BLOCK_MS
        return min(self._still_ms / 1000, time.monotonic() - self._last_sound_at) >= _SECONDS
