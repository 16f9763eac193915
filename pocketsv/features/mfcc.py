"""Zamalloa's front end: 12 cepstra of 24 mel-averaged amplitudes, and the frame's energy."""

from functools import lru_cache

import numpy as np

from pocketsv.arrays import Floats, Int16, Ints
from pocketsv.features import frames, spectrum

BANDS, CEPSTRA = 24, 12
DIMENSIONS = CEPSTRA + 1
_ORDERS = np.arange(1, CEPSTRA + 1)
# The scale brings each cepstrum near a deviation of 25.
_DCT = np.cos(np.pi * np.outer(np.arange(BANDS) + 0.5, _ORDERS) / BANDS) * (0.8 + 1.3 * _ORDERS)


@lru_cache(maxsize=4)
def filter_bank(rate: int) -> spectrum.FilterBank:
    weights = spectrum.mel_triangles(spectrum.bin_hz(rate), BANDS, 0, 8000)
    window = spectrum.unit_window(np.hamming(round(0.025 * rate)))
    return spectrum.FilterBank(rate, window, weights, amplitudes=True)


class MfccFrontEnd:
    def __init__(self, rate: int) -> None:
        self._bands = spectrum.BandStream(filter_bank(rate))

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        amplitudes = self._bands.feed(samples)
        level = frames.level_of(np.square(amplitudes).sum(axis=1))
        return frames.quantise(level, np.log(amplitudes + 1e-8) @ _DCT, 2047)


def without_mean(utterance: Int16) -> Ints:
    """Cepstral mean normalisation. The energy loses its mean too, so loudness does not count."""
    centred = utterance - utterance.sum(axis=0, dtype=np.int64) // len(utterance)
    centred[:, frames.LEVEL] >>= 1
    return np.asarray(centred.clip(-127, 127))
