"""Random rooms and noises that speech is played through."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.features import rooms
from tools.training.corpus import RATE, read_sound

_NOISE_SAMPLES = 5 * RATE


class Noises:
    """Recorded sounds, with synthetic hiss, hum and music beside them."""

    def __init__(self, folder: Path, rng: np.random.Generator) -> None:
        recorded = [read_sound(path) for path in sorted(folder.rglob("*")) if path.is_file()]
        self.steady = [_unit(_hiss(rng)) for _ in range(40)]
        self.sounds = [_unit(sound) for sound in recorded if sound.any()]
        self.sounds += [_unit(_music(rng)) for _ in range(len(recorded) // 3)]


@dataclass(frozen=True)
class Channel:
    """One place and one microphone: different speakers pass through the same one."""

    response: "Floats | None"
    floor: Floats
    floor_snr_db: float
    sound: Floats
    sound_snr_db: float

    @classmethod
    def draw(cls, noises: Noises, rng: np.random.Generator, echoing: float = 0.6) -> "Channel":
        response = None
        if rng.random() < echoing:
            response = rooms.room_response(rng, RATE, rng.uniform(0.1, 1), rng.uniform(-9, 14))
        noisy = rng.random() < (0.3 if response is None else 0.75)
        return cls(
            response,
            noises.steady[rng.integers(len(noises.steady))],
            rng.uniform(12, 35) if rng.random() < 0.3 else rng.uniform(35, 70),
            noises.sounds[rng.integers(len(noises.sounds))],
            rng.uniform(6, 26) if noisy else np.inf,
        )

    def play(self, samples: Floats, rng: np.random.Generator) -> Floats:
        if not samples.any():
            sound, floor = (_excerpt(each, len(samples), rng) for each in (self.sound, self.floor))
            return np.asarray(sound + 0.003 * floor)
        if self.response is not None:
            samples = rooms.reverberate(samples, self.response)
        heard = _unit(samples)
        for noise, snr_db in ((self.floor, self.floor_snr_db), (self.sound, self.sound_snr_db)):
            if np.isfinite(snr_db):
                heard += _excerpt(noise, len(heard), rng) * np.float32(10 ** (-snr_db / 20))
        return heard


def _unit(samples: Floats) -> Floats:
    return np.asarray(samples / float(np.sqrt(samples @ samples / len(samples))), np.float32)


def _excerpt(noise: Floats, length: int, rng: np.random.Generator) -> Floats:
    if length >= len(noise):
        return np.resize(np.roll(noise, rng.integers(len(noise))), length)
    start = rng.integers(len(noise) - length)
    return noise[start : start + length]


def _hiss(rng: np.random.Generator) -> Floats:
    hiss = rooms.coloured_noise(rng, RATE, _NOISE_SAMPLES, slope=rng.uniform(0, 1.1))
    if rng.random() < 0.25:
        phase = 2 * np.pi * rng.choice((50, 60)) * np.arange(_NOISE_SAMPLES) / RATE
        hiss += sum(rng.uniform(0, 8) / k**1.5 * np.sin(k * phase) for k in range(1, 8))
    return hiss


def _music(rng: np.random.Generator) -> Floats:
    """Overlapping harmonic notes, so that the encoder meets pitch that is not a voice."""
    music = np.zeros(_NOISE_SAMPLES)
    seconds = np.arange(RATE) / RATE
    partials = rng.random(10) / np.arange(1, 11) ** rng.uniform(0.5, 2)
    envelope = np.exp(-seconds * rng.uniform(1, 10)) * (1 - np.exp(-seconds * rng.uniform(10, 300)))
    for _ in range(rng.integers(8, 40)):
        note_hz = 55 * 2 ** (rng.integers(48) / 12)
        note = partials @ np.sin(2 * np.pi * note_hz * np.outer(np.arange(1, 11), seconds))
        start = rng.integers(_NOISE_SAMPLES - RATE)
        music[start : start + RATE] += note * envelope * (1 - seconds)
    return music
