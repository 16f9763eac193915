"""New speakers from old ones, and one speaker saying a clip differently."""

from functools import lru_cache

import numpy as np
import torch
from scipy import fft

from pocketsv.arrays import Floats
from tools.training.corpus import RATE

# Each speed moves the formants, so each counts as another speaker.
SPEEDS = (0.87, 0.935, 1.0, 1.07, 1.145)
_SIZE, _HOP = 512, 256
_HZ = np.fft.rfftfreq(_SIZE, 1 / RATE).astype(np.float32)
_WINDOW = torch.hann_window(_SIZE).sqrt()


def change_speed(samples: Floats, speed: float) -> tuple[Floats, float]:
    """The resampled clip, and the speed that fast FFT sizes really gave."""
    if speed == 1:
        return samples, 1.0
    unit = max(len(samples) // 150, 1)
    unit = 1 << unit.bit_length()
    size = fft.next_fast_len(-(-len(samples) // unit)) * unit
    new_size = round(size / speed / (unit / 2)) * (unit // 2)
    changed = fft.irfft(fft.rfft(samples, size), new_size)
    return changed[: int(len(samples) * new_size / size)], size / new_size


def say_differently(
    samples: Floats, pitch_hz: float, arousal: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Change pitch, intonation and effort, and keep the formants.

    With `arousal` a voice is higher and brighter, and opens the jaw; 3 is a raised voice.
    Also gives the place in `samples` that each new sample came from.
    """
    knots = np.arange(0, 2 * len(samples) + 8000, 4000)
    log_ratio = 0.11 * arousal + rng.normal(0, 0.06) + rng.normal(0, 0.05, len(knots))
    ratio = np.exp(np.interp(np.arange(0, knots[-1], 64), knots, log_ratio.clip(-0.3, 0.6)))
    source = np.cumsum(np.repeat(ratio, 64))
    source = source[: np.searchsorted(source, len(samples) - 1)]
    whole = source.astype(np.intp)
    part = (source - whole).astype(np.float32)
    shifted = _stft(samples[whole] * (1 - part) + samples[whole + 1] * part)

    smooth = _smoother(10 * round(pitch_hz * max(float(np.exp(log_ratio.mean())), 1) / 9))
    original = _power(_stft(samples))
    place = torch.from_numpy(np.append(source[::_HOP], source[-1])[: len(shifted)] / _HOP).float()
    before = place.long()
    after = (before + 1).clamp(max=len(original) - 1)
    wanted = torch.lerp(original[before], original[after], (place - before)[:, None]) @ smooth
    voiced = wanted[:, :40].sum(1, keepdim=True) / (wanted.sum(1, keepdim=True) + 1e-12)

    jaw = 0.03 * arousal + rng.normal(0, 0.02)
    moved = torch.from_numpy(_HZ * (1 - jaw * np.exp(-((_HZ / 1500) ** 2))) / _HZ[1]).float()
    below = moved.long().clamp(max=len(_HZ) - 2)
    wanted = torch.lerp(wanted[:, below], wanted[:, below + 1], moved - below)
    tilt_db = (2.5 * arousal + rng.normal(0, 2)) * np.interp(
        _HZ, (150, 500, 1500, 3000, 8000), (-1, 0, 0.7, 1, 0.4)
    )
    effort = torch.exp(voiced**2 * torch.from_numpy(tilt_db / 8.686).float())
    gain = (wanted / (_power(shifted) @ smooth + 1e-9)).sqrt().clamp(max=30) * effort
    spoken = torch.istft((shifted * gain).T, _SIZE, _HOP, window=_WINDOW)
    return spoken.numpy(), source[: len(spoken)]


def _stft(samples: Floats) -> torch.Tensor:
    return torch.stft(torch.from_numpy(samples), _SIZE, _HOP, window=_WINDOW, return_complex=True).T


def _power(spectrum: torch.Tensor) -> torch.Tensor:
    return spectrum.real.square() + spectrum.imag.square()


@lru_cache
def _smoother(width_hz: int) -> torch.Tensor:
    """A triangle as wide as the harmonics are apart joins their peaks into an envelope."""
    triangles = np.maximum(1 - np.abs(_HZ[:, None] - _HZ) / width_hz, 0)
    return torch.from_numpy(triangles / triangles.sum(axis=0))
