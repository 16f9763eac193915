"""Uncompressed samples, in the formats and by the names of `arecord -f`."""

import io
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio import libsndfile


class Format(NamedTuple):
    subtype: str  # libsndfile's
    width: int  # bytes
    endian: str = "LITTLE"


FORMATS = {
    "S16_LE": Format("PCM_16", 2), "S16_BE": Format("PCM_16", 2, "BIG"),
    "S32_LE": Format("PCM_32", 4), "S32_BE": Format("PCM_32", 4, "BIG"),
    "S24_LE": Format("PCM_24", 4), "S24_BE": Format("PCM_24", 4, "BIG"),
    "S24_3LE": Format("PCM_24", 3), "S24_3BE": Format("PCM_24", 3, "BIG"),
    "FLOAT_LE": Format("FLOAT", 4), "FLOAT_BE": Format("FLOAT", 4, "BIG"),
    "FLOAT64_LE": Format("DOUBLE", 8), "FLOAT64_BE": Format("DOUBLE", 8, "BIG"),
    "U8": Format("PCM_U8", 1), "S8": Format("PCM_S8", 1),
    "MU_LAW": Format("ULAW", 1), "A_LAW": Format("ALAW", 1),
}  # fmt: skip


class Layout(NamedTuple):
    rate: int
    channels: int = 1
    format: str = limits.RAW_FORMAT

    @property
    def frame_bytes(self) -> int:
        return self.channels * FORMATS[self.format].width

    def decode(self, data: bytes) -> Floats:
        """(frames, channels), of as many whole frames as `data` holds."""
        subtype, width, endian = FORMATS[self.format]
        frames = len(data) // self.frame_bytes
        if (subtype, width) == ("PCM_24", 4):  # libsndfile has no such format
            words = np.frombuffer(data, "<i4" if endian == "LITTLE" else ">i4", len(data) // 4)
            floats: Floats = (words << 8).astype(np.float32) * np.float32(2.0**-31)
            return floats[: frames * self.channels].reshape(frames, self.channels)
        with libsndfile.opened(
            libsndfile.View(io.BytesIO(data)), format="RAW", samplerate=self.rate,
            channels=self.channels, subtype=subtype, endian=endian,
        ) as raw:  # fmt: skip
            samples: Floats = raw.read(frames, "float32", always_2d=True)
        return samples
