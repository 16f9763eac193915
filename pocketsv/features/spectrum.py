"""The one short-time spectrum, taken at the audio's own rate and reduced by a filter bank."""

import numpy as np

from pocketsv import cost
from pocketsv.arrays import Floats, Ints

_FFT_SECONDS = 0.032
_TOP_HZ = 8000
_BANDS_PER_PART = 24  # a band reaches few bins, so several small products beat one large one
_SAMPLES_PER_BLOCK = 1 << 15  # bounds the temporaries, whatever the audio's length and rate


class FilterBank:
    def __init__(
        self, rate: int, window: Floats, weights: Floats, amplitudes: bool = False
    ) -> None:
        """`weights` are (bins, bands). With `amplitudes` they filter those, not powers."""
        self.rate, self.window, self.amplitudes = rate, window, amplitudes
        self.fft_size, self.dtype = fft_size(rate), weights.dtype
        self.bins, self.bands = weights.shape
        self.averaging = np.full((len(window), 1), 1 / len(window), np.float32)
        # The FFT is normalised only because numpy then keeps it in single precision.
        weights = weights * (self.fft_size if amplitudes else self.fft_size**2)
        self.parts: list[tuple[slice, slice, Floats]] = []  # bands, the bins they reach, weights
        for first in range(0, self.bands, _BANDS_PER_PART):
            bands = slice(first, first + _BANDS_PER_PART)
            reached = np.flatnonzero(weights[:, bands].any(axis=1)).tolist() or [0]
            bins = slice(reached[0], reached[-1] + 1)
            self.parts.append((bands, bins, np.ascontiguousarray(weights[bins, bands], self.dtype)))
        self.multiply_adds = sum(part.size for *_, part in self.parts)


def fft_size(rate: int) -> int:
    """The size nearest to 32 ms that has only small factors, so that all rates have like bins."""
    ideal = round(_FFT_SECONDS * rate)
    nearby = (ideal + side * away for away in range(ideal) for side in (1, -1))
    return next(size for size in nearby if (2 * 3 * 5 * 7 * 11) ** 20 % size == 0)


def bin_hz(rate: int) -> Floats:
    """The frequencies of the bins that filter banks weigh."""
    hz = np.fft.rfftfreq(fft_size(rate), 1 / rate)
    return hz[hz <= _TOP_HZ]


def unit_window(shape: Floats) -> Floats:
    """Scale a window so that a sound has one level at every sample rate."""
    return np.asarray((shape / shape.sum()).astype(np.float32))


def pre_emphasis(hz: Floats, factor: float, rate: int) -> Floats:
    """Power gain of `x[n] - factor * x[n-1]` run at `rate`."""
    return np.asarray(1 + factor**2 - 2 * factor * np.cos(2 * np.pi * hz / rate))


def mel_triangles(hz: Floats, bands: int, low_hz: float, high_hz: float) -> Floats:
    """Averaging triangles, evenly spaced in mel: (bins, bands). Those past Nyquist are zero."""
    edges = np.geomspace(700 + low_hz, 700 + high_hz, bands + 2) - 700
    centres = edges[1:-1]
    # No flank is narrower than a bin, or a band would depend on where the rate puts the bins.
    below = np.maximum(centres - edges[:-2], 1 / _FFT_SECONDS)
    above = np.maximum(edges[2:] - centres, 1 / _FFT_SECONDS)
    offset = hz[:, None] - centres
    triangles = np.maximum(1 - np.maximum(-offset / below, offset / above), 0)
    return np.asarray(triangles / np.maximum(triangles.sum(axis=0), 1))


def filter_frames(bank: FilterBank, samples: Floats, starts: Ints) -> Floats:
    """The bank's output for the windows that begin at `starts`: (frames, bands)."""
    width, size = len(bank.window), bank.fft_size
    output = np.empty((len(starts), bank.bands), bank.dtype)
    if not len(starts):
        return output
    cost.charge_fft(size, len(starts))
    cost.charge(len(starts) * bank.multiply_adds)
    samples = np.ascontiguousarray(samples, np.float32)
    windows = np.ndarray((len(samples) - width + 1, width), np.float32, samples, strides=(4, 4))
    block = _SAMPLES_PER_BLOCK // size
    for first in range(0, len(starts), block):
        frames = windows[starts[first : first + block]]
        frames -= frames @ bank.averaging  # a DC offset
        frames *= bank.window
        if width < size:  # numpy's own padding would transform one frame at a time
            frames = np.hstack((frames, np.zeros((len(frames), size - width), np.float32)))
        spectrum = np.abs(np.fft.rfft(frames, norm="forward")[:, : bank.bins])
        if not bank.amplitudes:
            spectrum *= spectrum
        for bands, bins, weights in bank.parts:
            np.matmul(spectrum[:, bins], weights, output[first : first + block, bands])
    return output


class BandStream:
    """`filter_frames` every `frame_ms`, over audio that comes in chunks."""

    def __init__(self, bank: FilterBank, frame_ms: int = 10, lead: int = 0) -> None:
        """Frames count from `lead` samples before the audio. Those that early repeat its start."""
        self._bank, self._per_second = bank, 1000 // frame_ms
        self._pending: Floats = np.empty(0, np.float32)
        self._pending_from = lead
        self._next_frame = 0

    def feed(self, samples: Floats) -> Floats:
        rate = self._bank.rate
        if len(self._pending):
            samples = np.concatenate((self._pending, samples))
        last_start = self._pending_from + len(samples) - len(self._bank.window)
        stop = self._next_frame
        if last_start >= self._pending_from:
            stop = ((last_start + 1) * self._per_second - 1) // rate + 1
        frames = np.arange(self._next_frame, stop + 1, dtype=np.int64)
        starts = np.maximum(frames * rate // self._per_second - self._pending_from, 0)
        self._pending = samples[starts[-1] :].copy()
        self._pending_from += int(starts[-1])
        self._next_frame = stop
        return filter_frames(self._bank, samples, starts[:-1])
