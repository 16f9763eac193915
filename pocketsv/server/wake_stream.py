"""The wake-word service: passwords behind the guards, and wake phrases in any voice."""

import time
from collections.abc import Sequence

from wyoming.wake import Detection, NotDetected

from pocketsv.arrays import Floats
from pocketsv.engine.wake_word import WakeSpotter
from pocketsv.errors import StoreError, UnknownNameError
from pocketsv.server import limits
from pocketsv.server.context import Context
from pocketsv.server.description import ANYONE, HOUSEHOLD, model_of
from pocketsv.server.pcm import Format
from pocketsv.server.protocol import Peer
from pocketsv.server.stream import Stream
from pocketsv.service.listener import Event, Listener

_STORE_PATIENCE_SECONDS = 0.1


class WakeStream(Stream):
    is_command = False

    def __init__(
        self, context: Context, peer: Peer, audio_format: Format, models: Sequence[str]
    ) -> None:
        self._models = set(models) or {HOUSEHOLD, ANYONE}
        people = context.enrolled.get(_STORE_PATIENCE_SECONDS).with_password
        self._names = [name for name in people if model_of(name) in self._models]
        if not (self._names or self._models & {HOUSEHOLD, ANYONE}):
            raise UnknownNameError(
                f"there is no wake word {models[0]!r:.120}: choose another for this assistant"
            )
        super().__init__(context, peer, audio_format)
        self._listener: Listener | None = None
        self._spotter: WakeSpotter | None = None
        self._timestamp: int | None = None
        self._detected = False

    def feed(self, audio: bytes, timestamp: int | None) -> None:
        self._timestamp = timestamp
        self._blocks.feed(audio)
        while (block := self._blocks.next()) is not None:
            self._hear(block, last=False)

    def stop(self) -> None:
        self._hear(self._blocks.rest(), last=True)
        if not self._detected:
            self._peer.write(NotDetected())

    def _hear(self, block: Floats, last: bool) -> None:
        if self._is_diverted(block):
            self._listener = self._spotter = None
            return
        if self._names or HOUSEHOLD in self._models:
            self._hear_passwords(block, last)
        if ANYONE in self._models:
            self._hear_wake_phrases(block, last)

    def _hear_passwords(self, block: Floats, last: bool) -> None:
        context, began = self._context, time.monotonic()
        self._listener = listener = self._listener or Listener(
            context.store, self.format.rate, () if HOUSEHOLD in self._models else self._names,
            phrase=context.labels, any_phrase=context.any_phrase, false_accept=context.false_accept,
        )  # fmt: skip
        events = listener.feed(block) + (listener.finish() if last else [])
        is_late = time.monotonic() - began > limits.STALE_SECONDS
        for event in events:
            self._report(listener, event, is_late)
        if is_late:
            # The audio that queued up meanwhile is as old, and must open nothing either.
            raise StoreError(f"the store was busy for over {limits.STALE_SECONDS} s: try again")

    def _report(self, listener: Listener, event: Event, is_late: bool) -> None:
        fields, name = event.as_dict(), event.decision.name
        kind = fields.pop("event")
        if not (event.decision.accepted and name):
            self._announce(kind, **fields)
        elif is_late:
            self._announce("late", **fields)
            listener.undelivered(event)
        else:
            acted = self._announce(kind, **fields, speaker=name)
            try:
                self._detect(model_of(name) if name in self._names else HOUSEHOLD, name)
            except OSError:
                if not acted:
                    listener.undelivered(event)
                raise

    def _hear_wake_phrases(self, block: Floats, last: bool) -> None:
        enrolled = self._context.enrolled
        self._spotter = self._spotter or WakeSpotter(
            self.format.rate, lambda: enrolled.get().wake_phrases, self._context.false_accept
        )
        if wake := self._spotter.feed(block, last):
            speaker = None if wake.speaker in enrolled.get().suspended else wake.speaker
            self._announce("woke", speaker=speaker, audio_seconds=self._blocks.heard_ms / 1000)
            self._detect(ANYONE, speaker)

    def _detect(self, model: str, speaker: str | None) -> None:
        self._detected = True
        at = self._blocks.heard_ms if self._timestamp is None else self._timestamp
        self._peer.write(Detection(model, at, speaker))
