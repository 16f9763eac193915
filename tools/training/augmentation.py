"""Stretches of the augmented copies, each with a fresh pace, noise and microphone."""

from pathlib import Path

import numpy as np

from pocketsv.arrays import Floats, Int16, Ints
from pocketsv.features import logmel
from pocketsv.recipes.pocket import gain
from tools.training import copies, held_out
from tools.training.corpus import LEAD_FRAMES, NO_SPEAKER, TAIL_FRAMES, Corpus

_PACE_FRAMES = 8  # at one pace
_RIPPLE_DB, _STRONG_RIPPLE_DB, _STRONG_RIPPLE_SHARE = 1.5, 3.5, 0.25
_NOISIER_SHARE = 0.5
_TALK_DOWN_DB = 9, 26
_SUM_DB_Q1 = np.rint(20 * np.log10(1 + 10 ** (-np.arange(64) / 20))).astype(np.int16)


class Augmentation:
    def __init__(self, corpus: Corpus, folder: Path, copy_count: int, seed: int) -> None:
        self.corpus = corpus
        numbers = range(copy_count)
        self.copies = np.arange(copy_count)
        self._frames = [copies.read(folder, n) for n in numbers]
        self.channel = [copies.channel_index(len(corpus.speaker), n, seed) for n in numbers]
        self.empty_clips = np.flatnonzero(corpus.speaker == NO_SPEAKER)
        self.clips_of = [
            np.flatnonzero(corpus.speaker == s) for s in range(len(corpus.speaker_name))
        ]
        # A speaker's share grows as the root of how much they said.
        length = np.diff(corpus.bounds)
        said = np.bincount(corpus.speaker + 1, length)[corpus.speaker + 1]
        unused = np.isin(corpus.speaker, [NO_SPEAKER, *held_out.speakers(corpus)])
        self.weight = np.where(unused, 0, length / np.sqrt(said))
        self._weight_so_far = self.weight.cumsum()

    def any_clips(self, count: int, rng: np.random.Generator) -> Ints:
        places = rng.random(count) * self._weight_so_far[-1]
        return np.asarray(self._weight_so_far.searchsorted(places, "right"))

    def bands(self, copy: Ints, frame: Ints) -> Int16:
        """Each row's `frame`s in its `copy`: (rows, frames, BANDS)."""
        rows = [self._frames[n][at] for n, at in zip(copy, frame, strict=True)]
        return np.stack(rows).astype(np.int16)

    def add_talk(self, bands: Int16, rows: Ints, rng: np.random.Generator) -> None:
        """Puts another speaker behind each of `rows`, some way under its loudest stretch."""
        frames, bounds = bands.shape[1], self.corpus.bounds
        clip = self.any_clips(len(rows), rng)
        first, length = bounds[clip, None] + LEAD_FRAMES, np.diff(bounds)[clip, None]
        onward = rng.integers(length) + 2 * np.arange(frames)
        frame = first + onward % np.maximum(length - LEAD_FRAMES - TAIL_FRAMES, 1)
        for row, talk in zip(
            rows, self.bands(rng.choice(self.copies, len(rows)), frame), strict=True
        ):
            loudest = np.sort(bands[row], axis=0)[frames // 2 :]
            _mix(bands[row], talk, _loudness_db_q1(loudest) - 2 * rng.uniform(*_TALK_DOWN_DB))

    def inputs(self, bands: Int16, place: Ints, rng: np.random.Generator) -> Int16:
        """What the encoder reads of `bands`: (rows, frames, INPUTS).

        Rows of one `place`, which is a row's number, share their noise and their microphone.
        """
        bands = self._with_more_noise(bands, place, rng)
        inputs = gain.Gain().feed(bands + microphones_db_q1(len(bands), rng)[place, None])
        _mask_bands(inputs, rng)
        return inputs

    def _with_more_noise(self, bands: Int16, place: Ints, rng: np.random.Generator) -> Int16:
        """Few sounds were recorded, so each is also shifted in frequency and coloured afresh."""
        count, frames, _ = bands.shape
        starts = self.corpus.bounds[rng.choice(self.empty_clips, count)]
        copy, shift = rng.choice(self.copies, count), rng.integers(-10, 11, count)
        colour, snr_db = 2 * microphones_db_q1(count, rng), rng.uniform(8, 30, count)
        for row in np.flatnonzero((rng.random(count) < _NOISIER_SHARE)[place]):
            at, first = place[row], starts[place[row]] + rng.integers(50)
            moved = (np.arange(logmel.BANDS) + shift[at]).clip(0, logmel.BANDS - 1)
            noise = self._frames[copy[at]][first : first + 2 * frames : 2][:, moved] + colour[at]
            _mix(bands[row], noise, _loudness_db_q1(bands[row]) - 2 * snr_db[at])
        return bands


def _mix(bands_db_q1: Int16, added_db_q1: Int16, loudness_db_q1: float) -> None:
    """Adds powers, in place."""
    added_db_q1 = added_db_q1 + round(loudness_db_q1 - _loudness_db_q1(added_db_q1))
    apart = np.asarray(np.minimum(np.abs(bands_db_q1 - added_db_q1), len(_SUM_DB_Q1) - 1))
    bands_db_q1[:] = np.maximum(bands_db_q1, added_db_q1) + _SUM_DB_Q1.take(apart)


def paced(rows: int, frames: int, rng: np.random.Generator) -> Ints:
    """How far on the corpus's timeline each 20 ms frame of each row is, at a wandering pace."""
    pace = np.exp(rng.normal(0, 0.06, (rows, frames // _PACE_FRAMES)).cumsum(axis=1))
    pace *= np.exp(rng.normal(0, 0.1, (rows, 1)))
    pace[rng.random(rows) < 0.4] = 1
    return np.asarray((2 * np.repeat(pace, _PACE_FRAMES, axis=1).cumsum(axis=1) - 1.5).astype(int))


def microphones_db_q1(count: int, rng: np.random.Generator) -> Int16:
    """Random smooth responses, some with a bass cut or a band limit: (count, BANDS)."""
    band = np.arange(logmel.BANDS)
    order = np.arange(1, 11)
    ripples = np.cos(np.pi * np.outer(order, band + 0.5) / logmel.BANDS) / order[:, None] ** 0.8
    db: Floats = rng.standard_normal((count, len(order))) @ ripples * rng.uniform(0, 4, (count, 1))
    # Ears, cases and walls near a microphone add narrow peaks and notches.
    fine = np.arange(4, 41)
    narrow = np.cos(np.pi * np.outer(fine, band + 0.5) / logmel.BANDS) / fine[:, None] ** 0.7 * 1.6
    depth_db = np.where(
        rng.random((count, 1)) < _STRONG_RIPPLE_SHARE,
        rng.uniform(_RIPPLE_DB, _STRONG_RIPPLE_DB, (count, 1)),
        rng.uniform(0, _RIPPLE_DB, (count, 1)),
    )
    db += rng.standard_normal((count, len(fine))) @ narrow * depth_db
    bass = np.where(rng.random((count, 1)) < 0.3, rng.uniform(1, 9, (count, 1)), 0)
    db -= np.maximum(bass - band, 0) * rng.uniform(1, 4, (count, 1))
    kind = rng.random((count, 1))
    top = np.where(kind < 0.11, rng.uniform(46, 49, (count, 1)), rng.uniform(54, 64, (count, 1)))
    db -= (kind < 0.24) * np.minimum(np.maximum(band - top, 0) ** 2 * 6, 90)
    return np.asarray(np.rint(2 * db), np.int16)


def _loudness_db_q1(bands_db_q1: Ints) -> float:
    return float(20 * np.log10(np.exp(bands_db_q1 * np.float32(np.log(10) / 20)).mean()))


def _mask_bands(inputs: Int16, rng: np.random.Generator) -> None:
    for row in inputs[rng.integers(3) :: 3]:
        low = rng.integers(logmel.BANDS - 8)
        masked = row[:, low : low + rng.integers(2, 9)]
        masked[:] = masked.mean(axis=1, keepdims=True)
