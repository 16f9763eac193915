"""Training batches: pairs of one voice, in groups of different voices that share a channel."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pocketsv.arrays import Flags, Floats, Int16, Ints
from pocketsv.features import logmel
from tools.training import copies, held_out
from tools.training.corpus import LEAD_FRAMES, NO_SPEAKER, Corpus
from tools.training.voices import SPEEDS

FRAMES = 144
GROUPS, GROUP_SIZE = 16, 4
PAIRS = GROUPS * GROUP_SIZE
TWINS = 20
_NOISE_ROWS = 4
_EARLY_FRAMES = 30  # how far before its clip a row may begin
_RIPPLE_DB = 1.5
_NOISIER_SHARE = 0.5
_PLAIN_WEIGHT = 3  # a plain copy is drawn this much more often than one said differently
_SUM_DB_Q1 = np.rint(20 * np.log10(1 + 10 ** (-np.arange(64) / 20))).astype(np.int16)
_SPEEDS = len(SPEEDS)


class Batch(NamedTuple):
    """Rows: PAIRS anchors, their PAIRS partners, TWINS twins of the first anchors, then noise.

    A partner is the same voice in another clip; a twin is the same clip in another copy.
    """

    inputs: Int16  # (rows, FRAMES, logmel.INPUTS)
    source_frame: Ints  # (rows, FRAMES), on the corpus's timeline
    inside: Flags  # (rows, FRAMES): false once the clip has ended
    speech: Flags
    voice: Ints  # speaker and speed, for all but the noise
    rivals: Ints  # a sample of all voices: as good as a softmax over every one, and quicker

    def pooled(self) -> Flags:
        """The frames whose voice features count: speech, as late as a causal network gives it."""
        spoken = np.pad(self.speech, ((0, 0), (14, 0)))
        return np.asarray(
            self.inside & sliding_window_view(spoken, 13, axis=1)[:, :FRAMES].any(axis=2)
        )


class Batches:
    def __init__(self, corpus: Corpus, folder: Path, copy_numbers: list[int], seed: int) -> None:
        self._corpus = corpus
        self._numbers = np.repeat(
            copy_numbers,
            [1 if copies.is_said_differently(n) else _PLAIN_WEIGHT for n in copy_numbers],
        )
        self._frames = {n: copies.read(folder, n) for n in copy_numbers}
        clips = len(corpus.speaker)
        self._channel = {n: copies.channel_index(clips, n, seed) for n in copy_numbers}
        self._empty = np.flatnonzero(corpus.speaker == NO_SPEAKER)
        self._clips_of = [
            np.flatnonzero(corpus.speaker == s) for s in range(len(corpus.speaker_name))
        ]
        # A speaker's share grows as the root of how much they said.
        length = np.diff(corpus.bounds)
        said = np.bincount(corpus.speaker + 1, length)[corpus.speaker + 1]
        unused = np.isin(corpus.speaker, [NO_SPEAKER, *held_out.speakers(corpus)])
        self._weight = np.where(unused, 0, length / np.sqrt(said))
        self._running_weight = self._weight.cumsum()
        self.voices = len(corpus.speaker_name) * _SPEEDS

    def draw(self, rng: np.random.Generator) -> Batch:
        corpus = self._corpus
        anchor, anchor_copy = self._anchors(rng)
        speed = copies.speed_index(anchor, anchor_copy)
        partner = np.array([self._other_clip(clip, rng) for clip in anchor])
        fits = copies.speed_index(partner[:, None], self._numbers) == speed[:, None]
        partner_copy = self._numbers[(fits * rng.random(fits.shape)).argmax(axis=1)]
        clip = np.concatenate(
            (anchor, partner, anchor[:TWINS], rng.choice(self._empty, _NOISE_ROWS))
        )
        copy = np.concatenate(
            (anchor_copy, partner_copy, rng.choice(self._numbers, TWINS + _NOISE_ROWS))
        )

        first, stop = corpus.bounds[clip], corpus.bounds[clip + 1]
        start = first + rng.integers(
            -_EARLY_FRAMES, np.maximum(stop - first - FRAMES, 0) + LEAD_FRAMES
        )
        pace = np.exp(rng.normal(0, 0.12, (len(clip), FRAMES // 16)).cumsum(axis=1) / 2)
        pace *= np.exp(rng.normal(0, 0.08, (len(clip), 1)))
        pace[rng.random(len(clip)) < 0.4] = 1
        frame = start[:, None] + (np.repeat(pace, 16, axis=1).cumsum(axis=1) - 0.5).astype(int)
        frame[2 * PAIRS : -_NOISE_ROWS] = frame[:TWINS]
        inside = frame < stop[:, None]
        # Real recordings begin long before the speech, so the silent lead is run to and fro.
        mirrored = first[:, None] + np.abs((first[:, None] - frame + 10) % 20 - 10)
        frame = np.where(frame < first[:, None], mirrored, np.minimum(frame, stop[:, None] - 1))

        bands = np.stack([self._frames[n][at] for n, at in zip(copy, frame, strict=True)])
        bands = self._with_more_noise(bands.astype(np.int16), rng)
        colour = _microphones_db_q1(len(clip), rng)
        colour[:PAIRS] = colour[np.arange(PAIRS) % GROUPS]
        inputs = logmel.Gain().feed(bands + colour[:, None])
        _mask_bands(inputs, rng)
        voice = corpus.speaker[clip] * _SPEEDS + copies.speed_index(clip, copy)
        rivals = rng.integers(self.voices, size=self.voices // 3)
        return Batch(inputs, frame, inside, corpus.speech[frame], voice[:-_NOISE_ROWS], rivals)

    def _with_more_noise(self, bands: Int16, rng: np.random.Generator) -> Int16:
        """Few sounds were recorded, so each is also shifted in frequency and coloured afresh."""
        count = len(bands)
        source = np.arange(count)
        source[:PAIRS] %= GROUPS
        starts = self._corpus.bounds[rng.choice(self._empty, count)]
        copy, shift = rng.choice(self._numbers, count), rng.integers(-10, 11, count)
        colour, snr_db = 2 * _microphones_db_q1(count, rng), rng.uniform(8, 30, count)
        for row in np.flatnonzero((rng.random(count) < _NOISIER_SHARE)[source]):
            at, first = source[row], starts[source[row]] + rng.integers(50)
            moved = (np.arange(logmel.BANDS) + shift[at]).clip(0, logmel.BANDS - 1)
            noise = self._frames[copy[at]][first : first + FRAMES][:, moved] + colour[at]
            noise += round(_loudness_db_q1(bands[row]) - _loudness_db_q1(noise) - 2 * snr_db[at])
            apart = np.minimum(np.abs(bands[row] - noise), len(_SUM_DB_Q1) - 1)
            bands[row] = np.maximum(bands[row], noise) + _SUM_DB_Q1[apart]
        return bands

    def _anchors(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        group_copy = rng.choice(self._numbers, GROUPS)
        clip = np.empty((GROUP_SIZE, GROUPS), int)
        for group, copy in enumerate(group_copy):
            channel = self._channel[copy]
            member = np.flatnonzero(channel == channel[self._any_clip(rng)])
            weight = self._weight[member]
            replace = bool(np.count_nonzero(weight) < GROUP_SIZE)
            clip[:, group] = rng.choice(member, GROUP_SIZE, replace, weight / weight.sum())
        return clip.ravel(), np.tile(group_copy, GROUP_SIZE)

    def _any_clip(self, rng: np.random.Generator) -> int:
        return int(
            self._running_weight.searchsorted(rng.random() * self._running_weight[-1], "right")
        )

    def _other_clip(self, clip: int, rng: np.random.Generator) -> int:
        """Half the time the same word again, where there is one: that is a password's case."""
        others = self._clips_of[self._corpus.speaker[clip]]
        others = others[others != clip]
        same_word = others[self._corpus.word[others] == self._corpus.word[clip]]
        if len(same_word) and rng.random() < 0.5:
            others = same_word
        return int(others[rng.integers(len(others))]) if len(others) else clip


def _microphones_db_q1(count: int, rng: np.random.Generator) -> Int16:
    """Random smooth responses, some with a bass cut or a band limit: (count, BANDS)."""
    band = np.arange(logmel.BANDS)
    order = np.arange(1, 11)
    ripples = np.cos(np.pi * np.outer(order, band + 0.5) / logmel.BANDS) / order[:, None] ** 0.8
    db: Floats = rng.standard_normal((count, len(order))) @ ripples * rng.uniform(0, 4, (count, 1))
    # Ears, cases and walls near a microphone add narrow peaks and notches.
    fine = np.arange(6, 41)
    narrow = np.cos(np.pi * np.outer(fine, band + 0.5) / logmel.BANDS) / np.sqrt(fine[:, None])
    db += rng.standard_normal((count, len(fine))) @ narrow * rng.uniform(0, _RIPPLE_DB, (count, 1))
    bass = np.where(rng.random((count, 1)) < 0.3, rng.uniform(1, 9, (count, 1)), 0)
    db -= np.maximum(bass - band, 0) * rng.uniform(1, 4, (count, 1))
    kind = rng.random((count, 1))
    top = np.where(kind < 0.07, rng.uniform(46, 49, (count, 1)), rng.uniform(54, 64, (count, 1)))
    db -= (kind < 0.2) * np.minimum(np.maximum(band - top, 0) ** 2 * 6, 90)
    return np.rint(2 * db).astype(np.int16)


def _loudness_db_q1(bands_db_q1: Ints) -> float:
    return float(20 * np.log10(np.exp(bands_db_q1[::2] * np.float32(np.log(10) / 20)).mean()))


def _mask_bands(inputs: Int16, rng: np.random.Generator) -> None:
    for row in inputs[rng.integers(3) :: 3]:
        low = rng.integers(logmel.BANDS - 8)
        masked = row[:, low : low + rng.integers(2, 9)]
        masked[:] = masked.mean(axis=1, keepdims=True)
