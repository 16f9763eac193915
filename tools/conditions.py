"""Harder ways to hear a password set, in which every speaker shares one channel."""

import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.evaluation.manifest import Row
from pocketsv.features import rooms
from pocketsv.recipes import registry
from tools import corpora
from tools.training.channels import Channel
from tools.training.corpus import RATE

Loader = Callable[[Row], Sound]
HALVES = ("first half", "last half")
PARTS = (*HALVES, "another ending", "another third")
_LONGEST_WORD_MS = 860  # five must fit in a phrase


def clean(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.condition == "clean"]


def three_takes(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.enrols or corpora.take_number(row) <= 3]


def through(response: "Floats | None", snr_db: float, slope: float = 0.5) -> Loader:
    noise = rooms.coloured_noise(np.random.default_rng(0), RATE, 10 * RATE, slope)
    channel = Channel(response, noise, snr_db, noise, np.inf)

    def load(row: Row) -> Sound:
        rng = np.random.default_rng(zlib.crc32("/".join(Path(row.path).parts[-3:]).encode()))
        return Sound(channel.play(corpora.load(row).samples, rng) / 30, RATE)

    return load


def simulated_room(
    decay_seconds: float,
    direct_db: float,
    snr_db: float,
    slope: float,
    colour_db: float = 0,
    knots: int = 20,
    seed: int = 1,
) -> Loader:
    """`colour_db` adds narrow peaks and notches, which make everyone in the room sound alike."""
    rng = np.random.default_rng(seed)
    response = np.pad(rooms.room_response(rng, RATE, decay_seconds, direct_db), (128, 128))
    knots_hz = np.geomspace(700, 8700, knots) - 700
    gain_db = np.interp(
        np.fft.rfftfreq(len(response), 1 / RATE), knots_hz, rng.normal(0, colour_db, knots)
    )
    coloured = np.fft.irfft(np.fft.rfft(response) * 10 ** (gain_db / 20), len(response))
    return through(coloured.astype(np.float32), snr_db, slope)


def tests_alone(load: Loader) -> Loader:
    return lambda row: corpora.load(row) if row.enrols else load(row)


def telephone(row: Row) -> Sound:
    return corpora.load(row).resampled(8000)


def phrase_ms(sound: Sound) -> tuple[int, int]:
    recipe = registry.choose("pocket")
    start, stop = analysis.phrase_in(recipe, analysis.analyse_take(recipe, sound)) or (0, 0)
    return start * recipe.frame_ms, stop * recipe.frame_ms


def first_words(row: Row) -> Sound:
    """Half a sentence, fading into its own background: a short phrase on that microphone."""
    sound = corpora.load(row)
    start, stop = phrase_ms(sound)
    kept = sound.between(0, (start + stop) // 2 + 40).samples
    fade = np.minimum(np.arange(len(kept))[::-1] / (0.04 * RATE), 1).astype(np.float32)
    return Sound(np.concatenate((kept * fade, sound.samples[-RATE // 4 :])), RATE)


def with_part_phrases(rows: list[Row], kinds: Sequence[str] = PARTS) -> tuple[list[Row], Loader]:
    """Each test again as wrong phrases: its first half, its last half, and with other words."""
    enrolled = {row.phrase for row in rows if row.enrols}
    others = {row.speaker: row for row in rows if row.phrase not in enrolled}
    tests = [row for row in rows if not row.enrols and row.phrase in enrolled]
    parts = {r._replace(phrase=part): r for r in tests for part in kinds if r.speaker in others}

    def load(row: Row) -> Sound:
        if row not in parts:
            return corpora.load(row)
        sound, other = corpora.load(parts[row]), corpora.load(others[row.speaker])
        own, foreign = (
            np.linspace(*phrase_ms(s), 7).astype(int) * RATE // 1000 for s in (sound, other)
        )
        first, last = np.split(sound.samples, own[3:4])
        at = 2 * (corpora.take_number(row) % 3)
        third = other.samples[foreign[at] : foreign[at + 2]]
        pieces = (
            [first],
            [last],
            [first, other.samples[foreign[3] :]],
            [sound.samples[: own[at]], third, sound.samples[own[at + 2] :]],
        )
        return Sound(np.concatenate(pieces[PARTS.index(row.phrase)]), RATE)

    return [*rows, *parts], load


def words_joined(rows: list[Row], count: int) -> tuple[list[Row], Loader]:
    """A long phrase made of `count` words, and as wrong phrases the same with one word changed."""
    said = {(r.speaker, r.enrols, r.condition, corpora.take_number(r), r.phrase): r for r in rows}
    near = set().union(*corpora.NEAR_MISSES)
    spare, *words = sorted({row.phrase for row in rows}, key=lambda word: (word in near, word))
    words = words[:count]
    phrases = {" ".join(words): words}
    for at in (0, count // 2, count - 1):
        changed = [*words[:at], spare, *words[at + 1 :]]
        phrases[" ".join(changed)] = changed
    joined = {
        row._replace(phrase=name): [said[*key[:-1], word] for word in phrase]
        for key, row in said.items()
        for name, phrase in phrases.items()
        if row.phrase == spare and (phrase == words or not row.enrols)
    }

    @cache
    def word(row: Row) -> Floats:
        start, stop = phrase_ms(sound := corpora.load(row))
        return sound.between(start - 60, min(stop, start + _LONGEST_WORD_MS) + 60).samples

    def load(row: Row) -> Sound:
        return Sound(np.pad(np.concatenate(list(map(word, joined[row]))), RATE // 4), RATE)

    return list(joined), load
