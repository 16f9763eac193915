"""The satellites' audio, diverted while somebody enrols through the server."""

import math
import queue
import threading
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import BLOCK_MS

_METERED_BLOCKS = 3000 // BLOCK_MS
_MOST_WAITING_BLOCKS = 60_000 // BLOCK_MS
_REMEMBERED_HOSTS = 16


@dataclass(eq=False)
class Input:
    """One open stream."""

    host: str
    rate: int
    is_command: bool
    peaks: deque[float] = field(default_factory=lambda: deque(maxlen=_METERED_BLOCKS))

    def peak_db(self) -> int:
        return round(20 * math.log10(max(self.peaks.copy(), default=0) + 1e-5))


class Diversion:
    """It follows one stream. When that ends, it follows the next such stream from that host."""

    def __init__(self, like: Input, followed: Input | None) -> None:
        self.like, self.followed = like, followed
        # A block with no samples ends a command.
        self.blocks: queue.Queue[Sound] = queue.Queue(_MOST_WAITING_BLOCKS)
        self.has_overflowed = False

    def put(self, samples: Floats, rate: int) -> None:
        try:
            self.blocks.put_nowait(Sound(samples, rate))
        except queue.Full:
            self.has_overflowed = True


class Tap:
    """Every stream is diverted, since other satellites may hear the takes too."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inputs: list[Input] = []
        self._command_hosts: deque[str] = deque(maxlen=_REMEMBERED_HOSTS)
        self._diversion: Diversion | None = None

    @property
    def is_on(self) -> bool:
        return self._diversion is not None

    def open(self, host: str, rate: int, is_command: bool) -> Input:
        opened = Input(host, rate, is_command)
        with self._lock:
            self._inputs.append(opened)
            if is_command and host not in self._command_hosts:
                self._command_hosts.append(host)
            diversion = self._diversion
            if diversion and not diversion.followed:
                is_like = (host, is_command) == (diversion.like.host, diversion.like.is_command)
                diversion.followed = opened if is_like else None
        return opened

    def close(self, closed: Input) -> None:
        with self._lock:
            if closed in self._inputs:
                self._inputs.remove(closed)
            if (diversion := self._diversion) and diversion.followed is closed:
                diversion.followed = None
                if closed.is_command:
                    diversion.put(np.empty(0, np.float32), closed.rate)

    def diverts(self, source: Input, block: Floats) -> bool:
        diversion = self._diversion
        if len(block):
            source.peaks.append(float(block.max() - block.min()) / 2)
            if diversion and diversion.followed is source:
                diversion.put(block, source.rate)
        return diversion is not None

    def choices(self) -> list[Input]:
        """Each open wake-word stream, and the commands to come from each host that has sent one."""
        with self._lock:
            streaming = [opened for opened in self._inputs if not opened.is_command]
            return streaming + [Input(host, 0, True) for host in self._command_hosts]

    def divert(self, choice: Input) -> Diversion:
        with self._lock:
            self._diversion = Diversion(choice, choice if choice in self._inputs else None)
            return self._diversion

    def release(self) -> None:
        self._diversion = None
