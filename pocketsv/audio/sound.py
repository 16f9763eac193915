"""Mono audio with its rate, and the checks that any audio must pass."""

from typing import Any, NamedTuple

import numpy as np

from pocketsv import cost, limits
from pocketsv.arrays import Floats, Int16
from pocketsv.errors import AudioError

_LOUDEST = 2.0**32  # floats may be on any integer scale; past this, their powers overflow


class Sound(NamedTuple):
    samples: Floats
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def between(self, start_ms: int, stop_ms: int) -> "Sound":
        first, stop = (max(ms, 0) * self.rate // 1000 for ms in (start_ms, stop_ms))
        return Sound(self.samples[first:stop], self.rate)

    def resampled(self, rate: int) -> "Sound":
        """By one FFT of the whole, which suits a few seconds."""
        if rate == self.rate:
            return self
        fifths = 5 * len(self.samples) // self.rate + 1  # a fifth of a second has small factors
        size, new_size = round(fifths * self.rate / 5), round(fifths * rate / 5)
        cost.charge_fft(max(size, new_size), 2)
        spectrum = np.fft.rfft(self.samples, size, norm="forward")[: new_size // 2 + 1]
        samples = (
            np.fft.irfft(spectrum, new_size)[: len(self.samples) * rate // self.rate] * new_size
        )
        return Sound(samples.astype(np.float32, copy=False), rate)

    def to_int16(self) -> Int16:
        """Scaled by a power of two to near full scale, so 16-bit audio loses nothing."""
        peak = max(float(self.samples.max()) * 32768 / 32767, -float(self.samples.min()))
        doublings = -int(np.ceil(np.log2(peak))) if peak > 0 else 0
        return np.asarray(np.rint(np.ldexp(self.samples, 15 + doublings)), np.int16)


SILENCE = Sound(np.zeros(0, np.float32), 16000)


def check_layout(source: str, rate: object, channels: int, frames: int = 0) -> int:
    """Refuse audio past the limits, from its description alone. Gives the rate."""
    rates = limits.RATES_HZ
    if (
        not isinstance(rate, int | float | np.integer)
        or not rates[0] <= rate <= rates[-1]
        or rate % 1
    ):
        raise AudioError(
            f"{source} has a sample rate of {rate!r}: use a whole {rates[0]} to {rates[-1]} Hz"
        )
    if not 1 <= channels <= limits.CHANNELS:
        raise AudioError(f"{source} has {channels} channels: use 1 to {limits.CHANNELS}")
    check_length(source, frames, int(rate))
    return int(rate)


def check_length(source: str, frames: int, rate: int, is_whole: bool = True) -> None:
    if frames > limits.RECORDING_SECONDS * rate:
        tenths = -(-10 * frames // rate)  # rounded up, so that it never reads as the limit itself
        lasts = f"lasts {tenths / 10:.1f} s" if is_whole else "is too long"
        raise AudioError(
            f"{source} {lasts} and the limit is {limits.RECORDING_SECONDS} s:"
            " cut it, or use `listen` for long audio"
        )


def channel_slice(source: str, channel: object, channels: int) -> slice:
    """Users count channels from 1. None is all of them."""
    if channel is None:
        return slice(0, channels)
    if not isinstance(channel, int | np.integer) or not 1 <= int(channel) <= channels:
        choices = f"choose 1 to {channels}" if channels > 1 else "it has only channel 1"
        raise AudioError(f"{source} has no channel {channel!r}: {choices}")
    return slice(int(channel) - 1, int(channel))


def is_finite(floats: "np.ndarray[Any, Any]") -> bool:
    return not floats.size or bool(
        float(floats.min()) > -_LOUDEST and float(floats.max()) < _LOUDEST
    )


def to_floats(array: "np.ndarray[Any, Any]", source: str) -> Floats:
    """Integer or float samples as float32, with full scale at 1."""
    kind, bits = array.dtype.kind, 8 * array.dtype.itemsize
    if kind == "f":
        if not is_finite(array):
            raise AudioError(f"{source} holds NaN or infinite samples: record or export it again")
        return array.astype(np.float32, copy=False)
    if kind not in "iu":
        raise AudioError(f"{source} holds {array.dtype} values: give int16 or float samples")
    floats = array.astype(np.float32)
    floats *= np.float32(2.0 ** -((16 if bits == 64 else bits) - 1))  # int64: a list of int16s
    if kind == "u":
        floats -= 1
    return floats


def as_array(samples: object) -> "np.ndarray[Any, Any]":
    try:
        array = np.asarray(samples)
    except ValueError:
        array = np.empty(())
    if array.ndim not in (1, 2):
        raise AudioError(
            "audio must be a path, a file, or an array of samples with one or two dimensions"
            " (for raw bytes, use numpy.frombuffer(data, 'int16'))"
        )
    return array


def as_frames(samples: object, rate: int | None) -> "np.ndarray[Any, Any]":
    """A whole recording as (frames, channels), whichever way round it came."""
    array = as_array(samples)
    if rate is None:
        raise AudioError("an array does not know its rate: give sample_rate=")
    if array.ndim == 1 or not array.size:
        return array.reshape(-1, 1)
    return array.T if array.shape[0] < array.shape[1] else array
