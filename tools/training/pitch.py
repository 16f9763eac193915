"""Pitch labels for clean clips, by the cumulative mean normalised difference of YIN."""

import numpy as np
from scipy import fft, signal

from pocketsv.arrays import Floats

_RATE = 4000
_WINDOW, _LEAST_LAG, _MOST_LAG = 100, 8, 68  # 25 ms; 500 Hz; 59 Hz
_VOICED_UNDER, _UNVOICED_OVER = 0.25, 0.5
_MOST_OCTAVES_FROM_MEDIAN = 0.8
UNVOICED, DOUBTFUL = 0.0, -1.0


def track_hz(samples: Floats, rate: int, frames: int) -> Floats:
    """For each 32 ms frame, 10 ms apart: its pitch, UNVOICED or DOUBTFUL."""
    width, hop = _WINDOW + _MOST_LAG + 1, _RATE // 100
    low = np.pad(signal.resample_poly(samples, 1, rate // _RATE), (10, width + hop))
    windows = np.lib.stride_tricks.sliding_window_view(low, width)[::hop][:frames]
    spectra = fft.rfft(windows, 192) * fft.rfft(windows[:, :_WINDOW], 192).conj()
    running = np.pad(np.square(windows).cumsum(axis=1), ((0, 0), (1, 0)))
    energy = running[:, _WINDOW:] - running[:, :-_WINDOW]
    difference = energy[:, :1] + energy - 2 * fft.irfft(spectra)[:, : _MOST_LAG + 2]
    lags = np.arange(_MOST_LAG + 2)
    difference = (difference * lags + 1e-7) / (difference.cumsum(axis=1) + 1e-7)

    before, here, after = (difference[:, _LEAST_LAG + n : _MOST_LAG + 1 + n] for n in (-1, 0, 1))
    shift = (before - after) / (2 * np.maximum(before + after - 2 * here, 1e-6))
    dips = np.where((here <= before) & (here <= after), here - (before - after) * shift / 4, 2)
    # A multiple of the period dips as deeply, so take the first dip that is nearly the deepest.
    row, lag = np.arange(frames), (dips < dips.min(axis=1, keepdims=True) + 0.1).argmax(axis=1)
    hz, depth = _RATE / (_LEAST_LAG + lag + shift[row, lag].clip(-1, 1)), dips[row, lag]
    voiced = depth < _VOICED_UNDER
    if voiced.any():
        voiced &= np.abs(np.log2(hz / np.median(hz[voiced]))) < _MOST_OCTAVES_FROM_MEDIAN
    unknown = np.where(depth > _UNVOICED_OVER, UNVOICED, DOUBTFUL)
    return np.asarray(np.where(voiced, hz, unknown), np.float32)
