"""Marks by which a recording is known again: a sketch that survives a room, and exact digests."""

import zlib

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Complexes, Floats
from pocketsv.audio.sound import Sound

RATE = 8000
MOST_SECONDS = 2
MOST_BYTES = RATE * MOST_SECONDS // 8
# Between new takes of one phrase by one person, about 1 pair in 10,000 score over this.
REPLAY_LIKENESS = 12.0
_HOP = 128
_WINDOW = np.sqrt(np.hanning(2 * _HOP + 1)[:-1]).astype(np.float32)
_PATH_SAMPLES = RATE // 1000  # a loudspeaker and a microphone smear the direct path this much
_DIGEST_SAMPLES = 1024


def sketch(phrase: Sound) -> bytes:
    """The signs of the whitened waveform: its phase detail, which no new take repeats."""
    samples = phrase.between(0, 1000 * MOST_SECONDS).resampled(RATE).samples
    halves = np.resize(samples, (max(len(samples) // _HOP, 2), _HOP))
    cost.charge_fft(2 * _HOP, 2 * len(halves))
    frames = _phase_only(np.fft.rfft(np.hstack((halves[:-1], halves[1:])) * _WINDOW)) * _WINDOW
    return np.packbits(frames[1:, :_HOP] + frames[:-1, _HOP:] > 0).tobytes()


def likeness(new: bytes, known: list[bytes]) -> float:
    """The most that `new` stands out, in deviations, as a delayed copy of any of `known`.

    This is cross-correlation with the phase transform, which a room's colouring does not disturb.
    """
    best = 0.0
    if not new or not any(known):
        return best
    longest = 8 * max(map(len, [new, *known]))
    size = min(n << shift for n in (2, 3) for shift in range(16) if n << shift >= 1.3 * longest)
    cost.charge_fft(size, 2 * len(known) + 1)
    own = _spectrum(new, size)
    for other in known:
        energy = np.square(_phase_only(own * _spectrum(other, size).conj()))
        running = np.concatenate((energy, energy[:_PATH_SAMPLES])).cumsum()
        peak = float((running[_PATH_SAMPLES:] - running[:-_PATH_SAMPLES]).max())
        overlap = 8 * np.sqrt(len(new) * len(other))
        best = max(best, (peak * overlap / _PATH_SAMPLES - 1) * _PATH_SAMPLES**0.5)
    return best


def digest(sound: Sound) -> int:
    """Of the waveform around its peak, so the same at any gain and in any surroundings."""
    peak = int(np.abs(sound.samples).argmax())
    around = sound.samples[max(peak - _DIGEST_SAMPLES // 2, 0) :][:_DIGEST_SAMPLES]
    rises = np.packbits(around[1:] > around[:-1]).tobytes()
    return zlib.crc32(rises) << 31 ^ zlib.crc32(rises[::-1])


def _spectrum(packed: bytes, size: int) -> Complexes:
    signs = np.unpackbits(np.frombuffer(packed, np.uint8)) - np.float32(0.5)
    return np.fft.rfft(signs, size, norm="ortho")


def _phase_only(spectrum: Complexes) -> Floats:
    return np.fft.irfft(spectrum * (1 / (np.abs(spectrum) + np.float32(1e-20))))
