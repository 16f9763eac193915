"""Log-mel frames in half decibels, and the loudness-free form of them that the encoder reads."""

from functools import cache, lru_cache

import numpy as np

from pocketsv.arrays import Floats, Int16, Ints
from pocketsv.features import spectrum

FRAME_MS = 20
BANDS = 64
INPUTS = BANDS + 2
LEVEL_BANDS = 48  # a level is the mean of those under 4 kHz, which audio of every rate has
SILENT_DB_Q1 = -320
LIMIT_DB_Q1 = 90  # of any input to the encoder
_LIMITS_DB_Q1 = np.int16(-LIMIT_DB_Q1), np.int16(LIMIT_DB_Q1)


@lru_cache(maxsize=4)
def filter_bank(rate: int) -> spectrum.FilterBank:
    hz = spectrum.bin_hz(rate)
    weights = spectrum.mel_triangles(hz, BANDS, 50, 7400)
    weights *= spectrum.pre_emphasis(hz, 0.9, 16000)[:, None]
    # Frames are far apart, so the window is broad: a pointed one would miss what lies between.
    width = spectrum.fft_size(rate)
    window = spectrum.unit_window(np.sin(np.pi * (np.arange(width) + 0.5) / width))
    return spectrum.FilterBank(rate, window, weights.astype(np.float32))


def band_stream(rate: int, lead: int = 0) -> spectrum.BandStream:
    return spectrum.BandStream(filter_bank(rate), FRAME_MS, lead)


def to_db_q1(powers: Floats) -> Int16:
    """Quantise powers. Everything after this step is integer arithmetic."""
    return np.asarray(
        _decibel_table_q1().take(powers.astype(np.float32, copy=False).view(np.int32) >> 16)
    )


def bands_of(samples: Floats, rate: int) -> Int16:
    return to_db_q1(band_stream(rate).feed(samples))


@cache
def _decibel_table_q1() -> Int16:
    """By a float's top 16 bits, which place it within 0.02 dB: far cheaper than a logarithm."""
    middles = (np.arange(0x7F80, dtype=np.uint32) << 16 | 0x8000).view(np.float32).astype(float)
    return np.asarray(np.rint(20 * np.log10(middles + 10 ** (SILENT_DB_Q1 / 20))), np.int16)


class Gain:
    """Causal gain. Each frame becomes its shape, its rise, and its depth under the recent peak."""

    def __init__(self) -> None:
        self.level_db_q2: Ints = np.empty(0, np.int32)  # of the frames last fed
        self._last: tuple[Ints, Ints] | None = None  # level and peak

    def feed(self, bands_db_q1: Int16) -> Int16:
        """(..., frames, BANDS) to (..., frames, INPUTS), all within int8."""
        inputs = np.empty((*bands_db_q1.shape[:-1], INPUTS), np.int16)
        if not inputs.size:
            return inputs
        level_q2 = bands_db_q1[..., :LEVEL_BANDS].sum(-1, np.int32) // (LEVEL_BANDS // 2)
        last_level_q2, last_peak_q2 = self._last or (level_q2[..., :1], level_q2[..., :1])
        decay_q2 = np.arange(2, 2 * level_q2.shape[-1] + 1, 2)  # 25 dB a second
        peak_q2 = np.maximum.accumulate(np.maximum(level_q2 + decay_q2, last_peak_q2), -1)
        peak_q2 -= decay_q2
        self.level_db_q2, self._last = level_q2, (level_q2[..., -1:], peak_q2[..., -1:])

        before_q2 = np.concatenate((last_level_q2, level_q2[..., :-1]), -1)
        np.subtract(bands_db_q1, (level_q2 >> 1).astype(np.int16)[..., None], inputs[..., :BANDS])
        inputs[..., BANDS] = level_q2 - before_q2
        inputs[..., BANDS + 1] = LIMIT_DB_Q1 - (peak_q2 - level_q2)
        return inputs.clip(*_LIMITS_DB_Q1, inputs)
