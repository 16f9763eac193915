"""Always-on listening: chunks of audio in, events out."""

import os
import sqlite3
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio import sound
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.source import BLOCK_MS
from pocketsv.decision import Decision, Reason
from pocketsv.engine import scoring
from pocketsv.engine.spotter import Spotter
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import AudioError
from pocketsv.service import gate
from pocketsv.service.store import Store
from pocketsv.storage import names as naming


class Event(NamedTuple):
    event: str  # "accepted", "refused" or "locked"
    audio_seconds: float  # how much audio had been heard
    decision: Decision

    def as_dict(self) -> dict[str, Any]:
        return {"event": self.event, "audio_seconds": self.audio_seconds, **self.decision.as_dict()}


class Listener:
    """Listens for everyone's phrase, or for those of `names`, behind the store's guards.

    Events do not depend on how the audio is split into chunks. Feed it from one thread.
    With `armed_only`, audio is dropped unheard except just after `arm`.
    """

    def __init__(
        self,
        store: Store,
        sample_rate: int,
        names: Sequence[str] = (),
        *,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
        armed_only: bool = False,
    ) -> None:
        scoring.check_false_accept(false_accept)
        self._store, self._false_accept = store, false_accept
        self._rate = sound.check_layout("the stream", sample_rate, 1)
        self._names = {
            naming.canonical(name) for name in ([names] if isinstance(names, str) else names)
        }
        self._armed_ms = 0.0 if armed_only else float("inf")
        self._blocks = 0
        self._version: object = None
        self._known: dict[str, Voiceprint] = {}
        self.reset()
        self._household()

    def reset(self) -> None:
        """Forget recent audio, after a gap in it."""
        self._pending: Floats | None = None
        self._picker = ChannelPicker(self._rate)
        self._spotter: Spotter | None = None

    def arm(self, seconds: float = 5.0) -> None:
        """Hear the next `seconds` of audio, or until an accept. Safe from any thread or signal."""
        self._armed_ms = max(self._armed_ms, 1000 * seconds)

    def feed(self, chunk: "np.ndarray[Any, Any]") -> list[Event]:
        """`chunk` is int16 or float, (frames,) or (frames, channels)."""
        array = sound.as_array(chunk)
        samples = sound.to_floats(array if array.ndim == 2 else array[:, None], "the chunk")
        sound.check_layout("the chunk", self._rate, samples.shape[1])
        if self._pending is not None:
            if self._pending.shape[1] != samples.shape[1]:
                raise AudioError(
                    "the number of channels changed between chunks: call reset() first"
                )
            samples = np.concatenate((self._pending, samples))
        events, taken = [], 0
        while (size := self._next_block_size()) <= len(samples) - taken:
            events += self._hear(samples[taken : taken + size], last=False)
            taken += size
        self._pending = samples[taken:].copy() if taken < len(samples) else None
        return events

    def finish(self) -> list[Event]:
        """The audio has ended: decide on a phrase that ran up to its very end."""
        rest = np.empty((0, 1), np.float32) if self._pending is None else self._pending
        events = self._hear(rest, last=True)
        self.reset()
        return events

    def _next_block_size(self) -> int:
        first, stop = ((self._blocks + n) * self._rate * BLOCK_MS // 1000 for n in (0, 1))
        return stop - first

    def _hear(self, block: Floats, last: bool) -> list[Event]:
        self._blocks += not last
        if self._armed_ms <= 0:
            self._spotter = None
            return []
        self._armed_ms -= BLOCK_MS
        self._spotter = spotter = self._spotter or Spotter(self._rate, self._household)
        # The caller may reuse its buffer, and the spotter keeps the block.
        spotted = spotter.feed(self._picker.feed(block).copy(), last or self._armed_ms <= 0)
        if spotted is None:
            return []
        # While locked nothing is scored, so no event can hint at how close a voice came.
        if not (spotted.likely if self._store.retry_after() else spotted.is_surely_said()):
            return []
        spotter.use_up()
        decision = gate.attempt(
            self._store.database, self._store.roster, "listen", self._chosen,
            spotted.sound, self._false_accept, spotted.heard,
        )  # fmt: skip
        if decision.reason is Reason.NOBODY_ENROLLED:
            return []
        if decision.accepted:
            spotter.rest()
            if self._armed_ms != float("inf"):
                self._armed_ms = 0
        kind = (
            decision.reason.value
            if decision.reason in (Reason.ACCEPTED, Reason.LOCKED)
            else "refused"
        )
        return [Event(kind, self._blocks * BLOCK_MS / 1000, decision)]

    def _chosen(self, connection: sqlite3.Connection) -> list[str]:
        enrolled = self._store.roster.names(connection, free_speech=False)
        return [name for name in enrolled if name in self._names or not self._names]

    def _household(self) -> dict[str, Voiceprint]:
        """Read again when the store's file has changed. An attempt always reads it afresh."""
        try:
            status = os.stat(self._store.database.file)
            version: object = (status.st_ino, status.st_mtime_ns, status.st_size)
        except OSError:
            version = "missing"
        if version != self._version:
            with self._store.database.reading() as connection:
                self._known = self._store.roster.models(connection, self._chosen(connection))
            self._version = version
        return self._known
