"""Audio on a pipe: a whole file that was piped in, or a recorder's endless stream."""

import io
import time
from collections.abc import Iterator

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio import decoding, headers, pcm, sound
from pocketsv.audio.files import STANDARD_INPUT
from pocketsv.audio.inflow import Inflow
from pocketsv.audio.libsndfile import UndecodableError, View
from pocketsv.audio.raw_check import RawCheck
from pocketsv.audio.source import BLOCK_MS, MultichannelSource
from pocketsv.audio.tracks import Tracks

_MOST_HEADER_BYTES = 1 << 20
_HEAD_START_SECONDS = 0.5
_LIVE_SPEED = 2  # no recorder sends faster than this many times real time
_TELLING_BYTES = 1 << 12  # enough to tell audio from other bytes


class Pipe(MultichannelSource):
    """A `Source`. Compressed audio cannot be decoded piecemeal, so it is read whole.

    `raw` describes a stream that has no header.
    """

    def __init__(
        self,
        descriptor: int,
        timeout: float | None,
        raw: pcm.Layout | None = None,
        channel: int | None = None,
    ) -> None:
        self.inflow = Inflow(descriptor, STANDARD_INPUT, timeout)
        self._raw, self._position = raw, 0
        self._check: RawCheck | None = None
        self._whole: Tracks | None = None
        self._decoded: Iterator[Floats] = iter(())
        self._samples = self._find_samples()
        if self._samples:
            rate, channels, _ = self._samples.layout
        else:
            self._whole = decoding.tracks_of(self.inflow.whole(), STANDARD_INPUT)
            rate, channels = self._whole.rate, self._whole.channels
            self._decoded = self._whole.blocks(rate * BLOCK_MS // 1000)
        self._end: Floats = np.empty((0, channels), np.float32)
        super().__init__(STANDARD_INPUT, rate, channels, channel)

    def as_file(self) -> Tracks | None:
        """All of it, if it ends sooner than a recorder's would. Call it before any `read`."""
        if not self._samples:
            return self._whole
        layout, offset, length = self._samples
        inflow, started = self.inflow, time.monotonic()
        bytes_per_second = layout.rate * layout.frame_bytes
        while not inflow.ended:
            seconds = (len(inflow.buffer) - offset) / bytes_per_second
            if seconds > limits.RECORDING_SECONDS + 1 or len(inflow.buffer) > limits.PIPED_BYTES:
                sound.check_length(STANDARD_INPUT, (length or 0) // layout.frame_bytes, layout.rate)
                return None
            lead = _HEAD_START_SECONDS + seconds / _LIVE_SPEED - (time.monotonic() - started)
            if lead < 0 or not inflow.poll(_HEAD_START_SECONDS):
                return None
        return decoding.tracks_of(inflow.whole(), STANDARD_INPUT, raw=self._raw)

    def _read_every_channel(self) -> Floats:
        if not self._samples:
            return next(self._decoded, self._end)
        layout, offset, length = self._samples
        if self._position < offset:
            self._position = len(self.inflow.take(offset))
        size = self.rate * BLOCK_MS // 1000 * layout.frame_bytes
        if length is not None and not (size := min(size, offset + length - self._position)):
            self.inflow.fill(_TELLING_BYTES)
            if headers.is_more_audio(self.inflow.take(_TELLING_BYTES)):
                raise headers.understated(STANDARD_INPUT, None)
        self.inflow.fill(size)
        data = self.inflow.take(size)
        self._position += len(data)
        if self._check:
            self._check.feed(data)
        return sound.to_floats(layout.decode(data), STANDARD_INPUT)

    def _find_samples(self) -> headers.Samples | None:
        """None for what must be read whole."""
        inflow = self.inflow
        inflow.fill(headers.MAGIC_BYTES)
        kind = headers.kind_of(inflow.buffer[: headers.MAGIC_BYTES])
        if self._raw and not kind:
            sound.check_layout(STANDARD_INPUT, self._raw.rate, self._raw.channels)
            self._check = RawCheck(self._raw, STANDARD_INPUT)
            return headers.Samples(self._raw)
        if not kind:
            inflow.fill(_TELLING_BYTES)
        decoding.require_known(
            View(io.BytesIO(inflow.buffer)), STANDARD_INPUT
        )  # the stream may never end
        while kind in headers.STREAMABLE:
            try:
                found = headers.find_samples(View(io.BytesIO(inflow.buffer)), STANDARD_INPUT)
                if inflow.ended or not found or found.offset < len(inflow.buffer):
                    return found
            except UndecodableError:
                if inflow.ended or len(inflow.buffer) > _MOST_HEADER_BYTES:
                    return None
            inflow.fill(len(inflow.buffer) + 1)
        return None
