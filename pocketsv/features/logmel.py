"""Log-mel frames in half decibels."""

from functools import cache, lru_cache

import numpy as np

from pocketsv.arrays import Floats, Int16
from pocketsv.features import spectrum

FRAME_MS = 20
BANDS = 64
SILENT_DB_Q1 = -320
# A model file states those that it was trained on, and does not load with others.
SETTINGS = {"frame_ms": FRAME_MS, "bands": BANDS, "low_hz": 50, "high_hz": 7400, "emphasis": 0.9}


@lru_cache(maxsize=4)
def filter_bank(rate: int) -> spectrum.FilterBank:
    hz = spectrum.bin_hz(rate)
    weights = spectrum.mel_triangles(hz, BANDS, SETTINGS["low_hz"], SETTINGS["high_hz"])
    weights *= spectrum.pre_emphasis(hz, SETTINGS["emphasis"], 16000)[:, None]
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
