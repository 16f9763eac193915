"""Phrases that no set has, cut and joined from those that it has.

A test that is wrong on purpose has the phrase "<the enrolled phrase>: <what is wrong>".
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora
from tools.training.corpus import RATE

CHANGED, INSERTED, HALF = "word changed", "word inserted", "half"
_LONGEST_WORD_MS = 860  # five must fit in a phrase


def meant(row: Row) -> tuple[str, str]:
    """The enrolled phrase that a test stands for, and what is wrong with it, if anything."""
    phrase, _, fault = row.phrase.partition(": ")
    return phrase, fault.partition(",")[0]


def words_joined(
    rows: list[Row], count: int, phrases: int = 1
) -> tuple[list[Row], conditions.Loader]:
    """Phrases of `count` words; and each test again with a word changed, and with one inserted."""
    said = {(r.speaker, r.enrols, r.condition, corpora.take_number(r), r.phrase): r for r in rows}
    vocabulary = sorted({row.phrase for row in rows})
    spares = [word for word in vocabulary if not any(word in p for p in corpora.NEAR_MISSES)]
    joined = {}
    for spare in spares[:phrases]:
        after = vocabulary.index(spare) + 1
        words = (vocabulary[after:] + vocabulary[: after - 1])[:count]
        for key, row in said.items():
            if row.phrase == spare:
                for phrase, order in _versions(words, spare, row).items():
                    joined[row._replace(phrase=phrase)] = [said[*key[:-1], w] for w in order]

    def load(row: Row) -> Sound:
        return Sound(np.pad(np.concatenate(list(map(_word, joined[row]))), RATE // 4), RATE)

    return list(joined), load


def _versions(words: Sequence[str], spare: str, row: Row) -> dict[str, Sequence[str]]:
    """The take's number chooses the place, so that every place has its turn."""
    name, number = " ".join(words), corpora.take_number(row)
    if row.enrols:
        return {name: words}
    changed, gap = (
        (number + corpora.is_odd(row.speaker)) % len(words),
        1 + number % (len(words) - 1),
    )
    return {
        name: words,
        f"{name}: {CHANGED}": [*words[:changed], spare, *words[changed + 1 :]],
        f"{name}: {INSERTED}": [*words[:gap], spare, *words[gap:]],
    }


@cache
def _word(row: Row) -> Floats:
    start, stop = conditions.phrase_ms(sound := corpora.load(row))
    return sound.between(start - 60, min(stop, start + _LONGEST_WORD_MS) + 60).samples


def parts_of_sentences(rows: list[Row]) -> tuple[list[Row], conditions.Loader]:
    """Each test again as half of itself, and with a third of it from another sentence."""
    enrolled = {row.phrase for row in rows if row.enrols}
    others = {row.speaker: row for row in rows if row.phrase not in enrolled}
    tests = [r for r in rows if not r.enrols and r.phrase in enrolled and r.speaker in others]
    parts = {r._replace(phrase=f"{r.phrase}: {kind}"): r for r in tests for kind in (HALF, CHANGED)}

    def load(row: Row) -> Sound:
        if row not in parts:
            return corpora.load(row)
        sound, other = corpora.load(parts[row]), corpora.load(others[row.speaker])
        own, foreign = (
            np.linspace(*conditions.phrase_ms(s), 7).astype(int) * RATE // 1000
            for s in (sound, other)
        )
        number = corpora.take_number(row)
        if meant(row)[1] == HALF:
            return Sound(np.split(sound.samples, own[3:4])[number % 2], RATE)
        at = 2 * (number % 3)
        third = other.samples[foreign[at] : foreign[at + 2]]
        pieces = sound.samples[: own[at]], third, sound.samples[own[at + 2] :]
        return Sound(np.concatenate(pieces), RATE)

    return [*(row for row in rows if row.phrase in enrolled), *parts], load
