"""Augmented copies of the corpus, as log-mel frames that line up with the original's."""

from pathlib import Path

import numpy as np

from pocketsv.arrays import Floats, Ints
from pocketsv.features import logmel, spectrum
from tools.training import voices
from tools.training.channels import Channel, Noises
from tools.training.corpus import HOP, NO_SPEAKER, RATE, Corpus

COPIES = 10
CHANNELS = 128  # in each copy
_AROUSALS = {1: 0.1, 3: 0.1, 5: 2.6}  # of each ten copies, two are said differently and one raised
STORED_FLOOR_DB_Q1 = -235  # frames are kept as bytes above this


def speed_index(clip: Ints, copy: "Ints | int") -> Ints:
    """Any five copies in a row hold each clip at each speed."""
    return (clip + copy) % len(voices.SPEEDS)


def channel_index(clips: int, copy: int, seed: int) -> Ints:
    return np.random.default_rng((seed, copy)).integers(CHANNELS, size=clips)


def mean_arousal(copy: int) -> float | None:
    return _AROUSALS.get(copy % 10)


def path_of(folder: Path, copy: int) -> Path:
    return folder / f"copy-{copy:03}.npy"


def read(folder: Path, copy: int) -> Ints:
    frames = np.asarray(np.load(path_of(folder, copy), mmap_mode="r"))
    frames[::64, 0].sum()  # pages come in far faster in order than at random
    return frames


def make(corpus: Corpus, noises: Noises, folder: Path, copy: int, seed: int) -> None:
    path = path_of(folder, copy)
    if path.exists():
        return
    rng = np.random.default_rng((seed, copy, 1))
    channels = [Channel.draw(noises, rng) for _ in range(CHANNELS)]
    clips = len(corpus.speaker)
    channel, speed = channel_index(clips, copy, seed), speed_index(np.arange(clips), copy)
    bank, arousal = logmel.filter_bank(RATE), mean_arousal(copy)
    frames = np.empty((corpus.bounds[-1], logmel.BANDS), np.uint8)
    for clip in range(clips):
        first, stop = corpus.bounds[clip : clip + 2]
        samples, real_speed = voices.change_speed(corpus.clip(clip), voices.SPEEDS[speed[clip]])
        centres = (np.arange(stop - first) * HOP + len(bank.window) / 2) / real_speed
        if arousal is not None and corpus.speaker[clip] != NO_SPEAKER:
            pitch_hz = corpus.pitch_hz[corpus.speaker[clip]] * real_speed
            samples, source = voices.say_differently(samples, pitch_hz, rng.normal(arousal), rng)
            centres = np.searchsorted(source, centres)
        heard = _mishandle(channels[channel[clip]].play(samples, rng), rng)
        starts = (centres - len(bank.window) / 2).clip(0, len(heard) - len(bank.window))
        bands = logmel.to_db_q1(spectrum.filter_frames(bank, heard, starts.astype(int)))
        frames[first:stop] = (bands - STORED_FLOOR_DB_Q1).clip(0, 255)
    partial = path.with_suffix(".partial.npy")
    np.save(partial, frames)
    partial.replace(path)


def _mishandle(samples: Floats, rng: np.random.Generator) -> Floats:
    """Now and then, what cheap recorders do: clip, pop, or start with zeros."""
    fault = rng.random()
    if fault < 0.04:
        limit = np.abs(samples).max() * rng.uniform(0.25, 0.8)
        return samples.clip(-limit, limit).astype(np.float32)
    if fault < 0.08:
        samples[: rng.integers(15 * HOP)] = 0
    if 0.06 < fault < 0.12:
        at = rng.integers(12 * HOP)
        samples[at : at + 400] += rng.normal(0, 5) * np.exp(-np.arange(400) / rng.uniform(3, 100))
    return samples
