"""A sketch is the signs of a recording's whitened waveform. A copy of the recording repeats
that phase detail, through a room or at another speed, and no new take does.
"""

import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from pocketsv import cost, limits
from pocketsv.arrays import Complexes, Floats, Ints
from pocketsv.audio.sound import Sound

RATE = 8000
MOST_SECONDS = 2
MOST_BYTES = RATE * MOST_SECONDS // 8
HOP = 128
_WINDOW = np.sqrt(np.hanning(2 * HOP + 1)[:-1]).astype(np.float32)
_PATH_SAMPLES = RATE // 1000  # a loudspeaker and a microphone smear the direct path this much
_DIGEST_SAMPLES = 1024
_MOST_SPEED_CHANGE = 0.05
_RIPPLE_HZ = (400, 3200)


def opening(phrase: Sound) -> Sound:
    """All of a phrase that a sketch can hold, at any speed."""
    return phrase.between(0, 1000 * MOST_SECONDS + 200).resampled(RATE)


def spectrogram(phrase: Sound) -> Complexes:
    """(frames, HOP + 1), of the phrase's first MOST_SECONDS."""
    samples = phrase.between(0, 1000 * MOST_SECONDS).resampled(RATE).samples
    halves = np.resize(samples, (max(len(samples) // HOP, 2), HOP))
    cost.charge_fft(2 * HOP, len(halves))
    return np.fft.rfft(np.hstack((halves[:-1], halves[1:])) * _WINDOW)


def sketch(spectra: Complexes) -> bytes:
    cost.charge_fft(2 * HOP, len(spectra))
    frames = _phase_only(spectra) * _WINDOW
    return np.packbits(frames[1:, :HOP] + frames[:-1, HOP:] > 0).tobytes()


def of(phrase: Sound) -> bytes:
    return sketch(spectrogram(phrase))


def likeness(new: bytes, known: Sequence[bytes]) -> float:
    """The most that `new` stands out, in deviations, as a delayed copy of any of `known`.

    This is cross-correlation with the phase transform, which a room's colouring does not disturb.
    """
    best = 0.0
    if not new or not any(known):
        return best
    size = _fft_size(1.3 * 8 * max(map(len, [new, *known])))
    own = _spectrum(new, size)
    for other in known:
        cost.charge_fft(size, 1)
        energy = np.square(_phase_only(own * _spectrum(other, size).conj()))
        running = np.concatenate((energy, energy[:_PATH_SAMPLES])).cumsum()
        peak = float((running[_PATH_SAMPLES:] - running[:-_PATH_SAMPLES]).max())
        overlap = 8 * np.sqrt(len(new) * len(other))
        best = max(best, (peak * overlap / _PATH_SAMPLES - 1) * _PATH_SAMPLES**0.5)
    return best


def likeliest_speed(new: bytes, known: Sequence[bytes]) -> tuple[bytes, float]:
    """The one of `known` that `new` is most like at some speed, and how many times faster it is.

    The fine ripple of a long spectrum is a recording's own, wherever the recording starts. On a
    logarithmic axis a change of speed only shifts it, so one correlation tries every speed.
    """
    size = _fft_size(2 * 8 * max(map(len, [new, *known])))
    step = np.log(_RIPPLE_HZ[1] / _RIPPLE_HZ[0]) / (size // 2)
    reach = round(_MOST_SPEED_CHANGE / step)
    own, best = _ripple(new, size), (-np.inf, known[0], 1.0)
    for other in known:
        cost.charge_fft(size // 2, 1)
        circular = np.fft.irfft(own * _ripple(other, size).conj())
        correlation = np.concatenate((circular[-reach:], circular[: reach + 1]))
        at = 1 + int(correlation[1:-1].argmax())
        before, peak, after = correlation[at - 1 : at + 2].tolist()
        if (height := peak / (float(correlation.std()) + 1e-20)) > best[0]:
            vertex = 0.5 * (after - before) / max(2 * peak - before - after, 1e-20)
            best = height, other, float(np.exp((at - reach + np.clip(vertex, -1, 1)) * step))
    return best[1:]


def slowed(phrase: Sound, speed: float) -> Sound:
    """As it was before being played `speed` times faster."""
    fine = opening(phrase).resampled(4 * RATE).samples
    times = np.arange(0, len(fine) - 1, 4 / speed)
    return Sound(np.interp(times, np.arange(len(fine)), fine).astype(np.float32), RATE)


def digest(sound: Sound) -> int:
    """Of the waveform around its peak, so the same at any gain and in any surroundings."""
    peak = int(np.abs(sound.samples).argmax())
    around = sound.samples[max(peak - _DIGEST_SAMPLES // 2, 0) :][:_DIGEST_SAMPLES]
    rises = np.packbits(around[1:] > around[:-1]).tobytes()
    return zlib.crc32(rises) << 31 ^ zlib.crc32(rises[::-1])


def _fft_size(least: float) -> int:
    return min(n << shift for n in (2, 3) for shift in range(10, 16) if n << shift >= least)


@lru_cache(maxsize=limits.KEPT_TAKES)  # at enrolment, every take meets every other
def _ripple(packed: bytes, size: int) -> Complexes:
    """The transform of the spectrum's fine detail, on a logarithmic axis."""
    cost.charge_fft(size // 2, 1)
    magnitude = np.abs(_spectrum(packed, size))
    slope = np.diff(magnitude)  # leaves out the broad shape, which all takes of a phrase share
    below, share = _logarithmic_axis(size)
    return np.fft.rfft(slope[below] * (1 - share) + slope[below + 1] * share)


@cache
def _logarithmic_axis(size: int) -> tuple[Ints, Floats]:
    """For each point, the bin of the slope under it, and how far it lies towards the next."""
    bins = np.geomspace(*_RIPPLE_HZ, size // 2, endpoint=False) * size / RATE - 0.5
    return bins.astype(np.int32), (bins % 1).astype(np.float32)


def _spectrum(packed: bytes, size: int) -> Complexes:
    cost.charge_fft(size, 1)
    signs = np.unpackbits(np.frombuffer(packed, np.uint8)) - np.float32(0.5)
    return np.fft.rfft(signs, size, norm="ortho")


def _phase_only(spectrum: Complexes) -> Floats:
    return np.fft.irfft(spectrum * (1 / (np.abs(spectrum) + np.float32(1e-20))))
