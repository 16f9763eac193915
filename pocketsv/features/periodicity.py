"""How strongly a waveform repeats at the pitch of a voice. A whisper does not.

Each frame's spectrum is flattened first, so that a sharp formant or a room's resonance, which also
rings, counts for nothing beside a row of harmonics.
"""

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.features import spectrum

_HOP_MS = 10
_BIN_HZ = 15.625  # of a window of 64 ms, which parts the harmonics of a deep voice
_BINS = 80
_LOW_HZ, _TOP_HZ = 60, 1200  # higher harmonics blur in a room, or when the pitch moves
_ENVELOPE_BINS = 21  # wider than the gap between most voices' harmonics
_PERIODS = np.arange(16, 130) / 8000  # seconds: 500 to 62 Hz
_MOST_FRAMES, _LOUD_SHARE = 40, 1 / 30


def periodicity(sound: Sound) -> float:
    """Of its most periodic loud frames: about 0.15 for any noise, and 0.25 to 0.6 for a voice."""
    magnitudes = _loudest_spectra(sound)
    harmonics = magnitudes / np.sqrt(_smoothed(np.square(magnitudes)) + 1e-20)
    hz = np.arange(_BINS) * _BIN_HZ
    weights = ((_TOP_HZ - hz) / (0.6 * _TOP_HZ)).clip(0, 1) * (hz > _LOW_HZ)
    combs = np.cos(2 * np.pi * np.outer(hz, _PERIODS)) * (weights / weights.sum())[:, None]
    cost.charge(len(harmonics) * combs.size)
    fits = (harmonics - _smoothed(harmonics)) @ combs
    # A voice keeps its pitch from one frame to the next but one, and a chance peak does not.
    steady = (fits[:-2] + fits[2:]) / 2 if len(fits) > 2 else fits
    best = np.sort(steady.max(axis=1))
    return float(best[-max(len(best) // 3, 1) :].mean())


def _loudest_spectra(sound: Sound) -> Floats:
    """(frames, _BINS), in their order in time."""
    width, hop = 2 * spectrum.fft_size(sound.rate), sound.rate * _HOP_MS // 1000
    samples = np.pad(sound.samples, width // 2)
    # Sums over half a millisecond stop hiss, and their differences stop hum and rumble.
    step = sound.rate // 2000
    low = samples[: len(samples) // step * step].reshape(-1, step).sum(axis=1)
    power = np.square(low[2:] - low[:-2])
    cost.charge(len(samples))
    by_hop = np.add.reduceat(power, np.arange(0, len(power) * step, hop) // step)
    energies = np.convolve(by_hop, np.ones(width // hop), "valid")
    loudest = np.sort(np.argsort(energies)[-_MOST_FRAMES:])
    loudest = loudest[energies[loudest] >= _LOUD_SHARE * energies.max()]
    window = np.hanning(width).astype(np.float32)
    cost.charge_fft(width, len(loudest))
    starts = np.minimum(loudest * hop, len(samples) - width)
    return np.array(
        [np.abs(np.fft.rfft(samples[at : at + width] * window)[:_BINS]) for at in starts]
    )


def _smoothed(spectra: Floats) -> Floats:
    padded = np.pad(spectra, ((0, 0), (_ENVELOPE_BINS // 2,) * 2), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, _ENVELOPE_BINS, axis=1)
    return np.asarray(windows.mean(axis=-1))
