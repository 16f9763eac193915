"""Simulated rooms, for training, calibration and enrolment."""

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats
from pocketsv.features.draws import Draws


def room_response(
    rng: "Draws | np.random.Generator", rate: int, decay_seconds: float, direct_db: float
) -> Floats:
    """A direct path, early echoes and a diffuse tail whose treble dies first; unit energy.

    `decay_seconds` is the time to fall by 60 dB; `direct_db` is the direct path over the rest.
    """
    length = int(rate * min(0.8 * decay_seconds + 0.02, 0.7))
    seconds = np.arange(length) / rate
    density = np.minimum(0.01 + (seconds / rng.uniform(0.02, 0.08)) ** 2, 1)
    echoes = rng.standard_normal(length) * (rng.random(length) < density) / np.sqrt(density)
    echoes[: int(rate * rng.uniform(0.0005, 0.008))] = 0

    hz = np.fft.rfftfreq(length, 1 / rate)
    echo_spectrum = np.fft.rfft(echoes)
    centres_hz = (150, 700, 2500, 7000)
    lifetimes = decay_seconds * rng.uniform((0.8, 0.9, 0.7, 0.35), (1.4, 1.1, 1.0, 0.8))
    response = np.zeros(length)
    for share, lifetime in zip(np.eye(len(centres_hz)), lifetimes, strict=True):
        band = np.fft.irfft(echo_spectrum * np.interp(hz, centres_hz, share), length)
        response += band * 10 ** (-3 * seconds / lifetime + 0.1 * rng.standard_normal(1))
    response /= np.linalg.norm(response)
    response[0] += 10 ** (direct_db / 20)
    return np.asarray(response / np.linalg.norm(response), np.float32)


def reverberate(samples: Floats, response: Floats) -> Floats:
    """`samples` as heard through a room, at the same length."""
    needed = len(samples) + len(response)
    unit = 1 << max(needed.bit_length() - 3, 0)
    size = -(-needed // unit) * unit
    cost.charge_fft(size, 3)
    product = np.fft.rfft(samples, size, norm="ortho") * np.fft.rfft(response, size, norm="ortho")
    return np.asarray(np.fft.irfft(product, size)[: len(samples)] * size, np.float32)


def coloured_noise(
    rng: "Draws | np.random.Generator", rate: int, length: int, slope: float
) -> Floats:
    """Of unit power, under 8 kHz. A `slope` of 0 is white, 0.5 pink and 1 brown."""
    hz = np.fft.rfftfreq(length, 1 / rate)
    shaped = np.fft.rfft(rng.standard_normal(length)) * (hz + 60) ** -slope * (hz <= 8000)
    noise = np.fft.irfft(shaped, length)
    return np.asarray(noise / noise.std(), np.float32)
