"""Always-on listening: chunks of audio in, events out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio import sound
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.source import BLOCK_MS
from pocketsv.decision import Decision, Reason
from pocketsv.engine import household, scoring
from pocketsv.engine.household import Member
from pocketsv.engine.spotter import Spotted, Spotter
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import AudioError
from pocketsv.service.attempts import Outcome
from pocketsv.service.selection import OneOrMore, select
from pocketsv.service.store import Store


@dataclass(frozen=True)
class Event:
    event: str  # "accepted", "refused" or "locked"
    audio_seconds: float  # how much audio had been heard
    decision: Decision
    start_seconds: float  # where in that audio the phrase began
    end_seconds: float
    _history_id: int | None = field(default=None, compare=False, repr=False)

    def as_dict(self) -> dict[str, Any]:
        return {
            "event": self.event,
            "audio_seconds": self.audio_seconds,
            "start_seconds": self.start_seconds,
            "end_seconds": self.end_seconds,
            **self.decision.as_dict(),
        }


class Listener:
    """Listens for everyone's phrase, or for those of `names`, behind the store's guards.

    Only the default label lets anyone in, unless `phrase` gives others or `any_phrase` is set.
    Events do not depend on how the audio is split into chunks. Feed it from one thread.
    With `armed_only`, audio is dropped unheard except just after `arm`.
    """

    def __init__(
        self,
        store: Store,
        sample_rate: int,
        names: OneOrMore = (),
        *,
        phrase: OneOrMore | None = None,
        any_phrase: bool = False,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
        armed_only: bool = False,
    ) -> None:
        scoring.check_false_accept(false_accept)
        self._store, self._false_accept = store, false_accept
        self._rate = sound.check_layout("the stream", sample_rate, 1)
        self._selection = select(names, phrase, any_phrase)
        self._armed_ms = 0.0 if armed_only else float("inf")
        self._blocks = 0
        self._revision: object = None
        self._members: Sequence[Member] = ()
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

    def undelivered(self, event: Event) -> None:
        """An accept could not be acted on, so the history must not say that someone got in."""
        if event.decision.accepted and event._history_id is not None:
            self._store.guard.mark_undelivered(event._history_id)

    def _next_block_size(self) -> int:
        first, stop = ((self._blocks + n) * self._rate * BLOCK_MS // 1000 for n in (0, 1))
        return stop - first

    def _hear(self, block: Floats, last: bool) -> list[Event]:
        start_ms = self._blocks * BLOCK_MS
        self._blocks += not last
        if self._armed_ms <= 0:
            self._spotter = None
            self._picker.use_up()
            return []
        self._armed_ms -= BLOCK_MS
        # The caller may reuse its buffer, and the spotter keeps the block.
        voice, missed = self._picker.feed(block).copy(), self._picker.missed
        if missed or not self._spotter:
            self._spotter = Spotter(self._rate, self._household, start_ms - len(missed) * BLOCK_MS)
        for earlier in missed:
            if events := self._spot(self._spotter, earlier, last=False):
                self._spotter = None
                return events
        return self._spot(self._spotter, voice, last or self._armed_ms <= 0)

    def _spot(self, spotter: Spotter, block: Floats, last: bool) -> list[Event]:
        spotted = spotter.feed(block, last)
        if spotted is None or (outcome := self._attempt(spotted)) is None:
            return []
        spotter.use_up()
        self._picker.use_up()
        decision = outcome.decision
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
        start, end = (time_ms / 1000 for time_ms in spotted.phrase_ms)
        heard = self._blocks * BLOCK_MS / 1000
        return [Event(kind, heard, decision, start, end, outcome.history_id)]

    def _attempt(self, spotted: Spotted) -> Outcome | None:
        """None for other talk. The sound is analysed afresh, so the decision is `verify`'s."""
        guard, heard, share = self._store.guard, spotted.sound, self._false_accept
        # While all are barred nothing is scored, so no event can hint at how close a voice came.
        if guard.bars_everyone(self._selection):
            analyses, is_attempt = {}, spotted.likely
        else:
            analyses = household.analyse(self._members, heard)
            verdict = household.identify(self._members, heard, share, analyses)
            wanted = verdict.closest is not None and verdict.closest.wanted
            is_attempt = verdict.surely_said or (spotted.likely and wanted)
        if not is_attempt:
            return None
        return guard.attempt("listen", self._selection, heard, share, analyses)

    def _household(self) -> list[Voiceprint]:
        """Read again when the store's file has changed. An attempt always reads it afresh."""
        if (revision := self._store.database.revision()) != self._revision:
            self._members, self._revision = self._store.members(self._selection), revision
        return [member.voiceprint for member in self._members]
