"""WAV or raw PCM from a pipe. libsndfile would trust its made-up length, and never time out."""

import io
import os
import select
import time

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio import files, sound, wav_header
from pocketsv.audio.channels import ChannelPicker
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import BLOCK_MS
from pocketsv.errors import AudioError

NAME = "standard input"
_SAMPLE_BYTES = {
    "PCM_U8": 1, "ULAW": 1, "ALAW": 1,
    "PCM_16": 2, "PCM_24": 3, "PCM_32": 4, "FLOAT": 4, "DOUBLE": 8,
}  # fmt: skip
_MP3_HEADS = (b"ID3", b"\xff\xfb", b"\xff\xf3", b"\xff\xe3")
_COMPRESSED_HEADS = (b"fLaC", b"OggS", b"\x1a\x45\xdf\xa3", *_MP3_HEADS)
_MOST_COMPRESSED_BYTES = 32 << 20


class StalledError(AudioError):
    """The pipe is open and silent. It can still be read."""


class Pipe:
    """A `Source`. Compressed audio cannot be decoded piecemeal, so it is read whole."""

    def __init__(
        self,
        descriptor: int,
        timeout: float | None,
        raw_rate: int | None = None,
        raw_channels: int = 1,
    ) -> None:
        self._descriptor, self.timeout = descriptor, timeout
        self._buffer = bytearray()
        self._left: int | None = None  # bytes of samples, when a header states them
        self._decoded: Floats = np.empty((0, 1), np.float32)
        self._ended = False
        self._fill(12)
        if wav_header.is_wav(bytes(self._buffer[:12])):
            rate, self._channels, self._subtype = self._read_header()
        elif raw_rate is not None:
            rate, self._channels, self._subtype = raw_rate, raw_channels, "PCM_16"
        else:
            whole = self._read_compressed()
            self._decoded = whole.samples[:, None]
            rate, self._channels, self._subtype = whole.rate, 1, "FLOAT"
        self.rate = sound.check_layout(NAME, rate, self._channels)
        self._picker = ChannelPicker(self.rate)

    def read(self) -> Floats:
        frames = self.rate * BLOCK_MS // 1000
        if len(self._decoded) < frames:
            self._decode(frames - len(self._decoded))
        block, self._decoded = self._decoded[:frames], self._decoded[frames:]
        return self._picker.feed(block)

    def _decode(self, least_frames: int) -> None:
        frame_bytes = self._channels * _SAMPLE_BYTES[self._subtype]
        left = files.HEAD_BYTES << 8 if self._left is None else self._left
        self._fill(min(least_frames * frame_bytes, left))
        usable = min(len(self._buffer), left) // frame_bytes * frame_bytes
        if not usable:
            return
        layout = {"samplerate": self.rate, "channels": self._channels, "subtype": self._subtype}
        data = io.BytesIO(self._buffer[:usable])
        with files.open_sound(data, NAME, format="RAW", endian="LITTLE", **layout) as raw:
            new = sound.to_floats(raw.read(dtype="float32", always_2d=True), NAME)
        self._decoded = np.concatenate((self._decoded, new)) if len(self._decoded) else new
        del self._buffer[:usable]
        if self._left is not None:
            self._left -= usable

    def _read_header(self) -> tuple[int, int, str]:
        while not (data := wav_header.find_data(bytes(self._buffer))):
            if self._ended or len(self._buffer) > 16 * files.HEAD_BYTES:
                raise AudioError(f"{NAME} is a WAV with no samples: check the recorder")
            self._fill(len(self._buffer) + 1)
        header = io.BytesIO(self._buffer[: data.offset] + bytes(64))
        del self._buffer[: data.offset]
        self._left = data.length or None
        with files.open_sound(header, NAME) as opened:
            if opened.subtype not in _SAMPLE_BYTES:
                raise AudioError(f"{NAME} is a WAV in {opened.subtype}: send PCM, or name a file")
            return opened.samplerate, opened.channels, opened.subtype

    def _read_compressed(self) -> Sound:
        head = bytes(self._buffer[:12])
        if head and not (head.startswith(_COMPRESSED_HEADS) or head[4:8] == b"ftyp"):
            raise AudioError(f"{NAME} has no audio header: for raw 16-bit PCM, give --rate")
        self._fill(_MOST_COMPRESSED_BYTES)
        if not self._ended:
            raise AudioError(
                f"{NAME} is over {_MOST_COMPRESSED_BYTES >> 20} MiB: send WAV or raw PCM"
            )
        whole = files.decode(io.BytesIO(self._buffer), NAME)
        self._buffer.clear()
        return whole

    def _fill(self, size: int) -> None:
        deadline = None if self.timeout is None else time.monotonic() + self.timeout
        while len(self._buffer) < size and not self._ended:
            wait = None if deadline is None else max(deadline - time.monotonic(), 0)
            if not select.select([self._descriptor], [], [], wait)[0]:
                raise StalledError(
                    f"{NAME} stalled: no audio came for {self.timeout:g} s; check the recorder"
                )
            data = os.read(self._descriptor, files.HEAD_BYTES)
            self._buffer += data
            self._ended = not data
