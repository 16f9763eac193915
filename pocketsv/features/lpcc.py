"""Siohan's front end: 12 cepstra of a 10th-order LPC of 300-3200 Hz, and their derivatives."""

from functools import lru_cache

import numpy as np

from pocketsv.arrays import Floats, Int16
from pocketsv.features import frames, spectrum

ORDER, CEPSTRA = 10, 12
DIMENSIONS = 2 * CEPSTRA
_TELEPHONE_RATE = 8000
_CONTEXT = 2  # frames either side, for a derivative
# Higher cepstra are smaller; these bring each near a deviation of 25, inside int8.
SCALES = np.tile(26 + 12 * np.arange(1, CEPSTRA + 1), 2) * np.repeat((1, 5), CEPSTRA)


@lru_cache(maxsize=4)
def filter_bank(rate: int) -> spectrum.FilterBank:
    """Cosines turn the band-limited power spectrum into the autocorrelation at 8 kHz."""
    hz = spectrum.bin_hz(rate)
    hz = hz[hz < _TELEPHONE_RATE / 2]
    gain = hz**4 / (hz**4 + 300.0**4) / (1 + (hz / 3200) ** 16)
    gain *= spectrum.pre_emphasis(hz, 1, _TELEPHONE_RATE)
    lags = np.cos(2 * np.pi * np.outer(hz, np.arange(ORDER + 1)) / _TELEPHONE_RATE)
    window = spectrum.unit_window(np.hamming(round(0.030 * rate)))
    return spectrum.FilterBank(rate, window, gain[:, None] * lags)


def predictor(autocorrelation: Floats) -> Floats:
    """Levinson-Durbin, for all frames at once: (ORDER + 1, frames) to (ORDER, frames)."""
    error = autocorrelation[0] * (1 + 1e-5) + 1e-20
    weights = np.zeros((ORDER, autocorrelation.shape[1]))
    for order in range(ORDER):
        known = weights[:order]
        reflection = (
            autocorrelation[order + 1] - (known * autocorrelation[order:0:-1]).sum(0)
        ) / error
        known -= reflection * known[::-1]
        weights[order] = reflection
        error = error * (1 - reflection**2)
    return weights


def cepstra(weights: Floats) -> Floats:
    """(ORDER, frames) to (CEPSTRA, frames)."""
    weights = np.concatenate((weights, np.zeros((CEPSTRA - ORDER, weights.shape[1]))))
    times_order = np.empty_like(weights)
    for n in range(CEPSTRA):
        times_order[n] = (n + 1) * weights[n] + (times_order[:n] * weights[:n][::-1]).sum(axis=0)
    return np.asarray(times_order / np.arange(1, CEPSTRA + 1)[:, None])


class LpccFrontEnd:
    def __init__(self, rate: int) -> None:
        self._bands = spectrum.BandStream(filter_bank(rate))
        self._held: Floats = np.empty((0, 1 + CEPSTRA))

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        level, vectors = self.feed_unquantised(samples, last)
        return frames.quantise(level, vectors, 127)

    def feed_unquantised(self, samples: Floats, last: bool) -> tuple[Floats, Floats]:
        autocorrelation = self._bands.feed(samples).T
        new = np.vstack(
            (frames.level_of(autocorrelation[0]), cepstra(predictor(autocorrelation)))
        ).T
        rows = np.concatenate((self._held if len(self._held) else new[:1].repeat(_CONTEXT, 0), new))
        if last:
            rows = np.concatenate((rows, rows[-1:].repeat(_CONTEXT, 0)))
        self._held = rows[-2 * _CONTEXT :]
        count = max(len(rows) - 2 * _CONTEXT, 0)
        far_back, back, now, ahead, far_ahead = (rows[at : at + count] for at in range(5))
        slope = (2 * (far_ahead - far_back) + ahead - back) / 10
        return now[:, 0], np.hstack((now[:, 1:], slope[:, 1:])) * SCALES
