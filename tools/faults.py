"""What goes wrong with recordings, done to those of a password set. Each is a loader."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

import pocketsv
from pocketsv.audio.sound import Sound
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora
from tools.conditions import Loader

_SAMPLE_EVERY = 6


class Person(NamedTuple):
    """One speaker's recordings of one phrase."""

    set: str
    takes: list[Row]
    tests: list[Row]
    moved: list[Row]


@cache
def people(name: str) -> list[Person]:
    rows: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in corpora.passwords(name):
        rows[row.speaker, row.phrase].append(row)
    return [
        Person(
            name,
            [row for row in own if row.enrols],
            [row for row in conditions.clean(own) if not row.enrols],
            [row for row in own if row.condition == "moved"],
        )
        for own in rows.values()
    ]


@cache
def enrolling(name: str) -> list[Person]:
    """Shuffled, so that any slice has all the phrases."""
    own = [person for person in people(name) if person.takes]
    return [own[index] for index in np.random.default_rng(0).permutation(len(own))]


def sample(name: str) -> list[Person]:
    """Those that the reports use. The limits for added takes and reasons saw none."""
    return enrolling(name)[::_SAMPLE_EVERY]


@cache
def _enrolled(takes: tuple[Row, ...]) -> pocketsv.Voiceprint | None:
    try:
        return pocketsv.enroll(map(corpora.load, takes))
    except pocketsv.TakeError:
        return None


def voiceprint(person: Person) -> pocketsv.Voiceprint | None:
    return _enrolled(tuple(person.takes))


def strangers(person: Person) -> list[Person]:
    """With the same phrase: those of the same sex first, and each person's in another order."""
    own = person.takes[0]
    alike = [other for other in enrolling(person.set) if other.takes[0].phrase == own.phrase]
    at = alike.index(person)
    return sorted(alike[at + 1 :] + alike[:at], key=lambda other: other.takes[0].sex != own.sex)


def other_words(person: Person) -> list[Row]:
    """Three takes of another phrase, or where the set has only one of each, of three."""
    own = person.takes[0]
    said = [other for other in people(person.set) if other.tests[0].speaker == own.speaker]
    at = said.index(person)
    return [row for other in said[at + 1 :] + said[:at] for row in other.tests][:3]


def trimmed_at(sound: Sound, share: float) -> Sound:
    """Where it passes that share of its peak, as editors and data sets do it."""
    (loud,) = (np.abs(sound.samples) > np.abs(sound.samples).max() * share).nonzero()
    return Sound(sound.samples[loud[0] : loud[-1] + 1], sound.rate)


def trimmed(row: Row) -> Sound:
    return trimmed_at(corpora.load(row), 1 / 8)


def fragment(row: Row) -> Sound:
    """150 ms around its peak."""
    sound = corpora.load(row)
    peak_ms = max(1000 * int(np.abs(sound.samples).argmax()) // sound.rate, 75)
    return sound.between(peak_ms - 75, peak_ms + 75)


def halved(row: Row) -> Sound:
    """It stops, or for odd-numbered speakers starts, in the middle of the phrase."""
    middle_ms = sum(conditions.phrase_ms(sound := corpora.load(row))) // 2
    return sound.between(*((middle_ms, 1 << 20) if corpora.is_odd(row.speaker) else (0, middle_ms)))


def clipped(row: Row) -> Sound:
    """20 dB too loud."""
    samples, rate = corpora.load(row)
    return Sound((samples * (10 / np.abs(samples).max())).clip(-1, 1), rate)


@cache
def talk_behind() -> Loader:
    return conditions.over_talk(corpora.talk(), down_db=10)


def copies(row: Row) -> Sequence[Sound]:
    """Each at another gain, with a little noise, and starting elsewhere."""
    samples, rate = corpora.load(row)
    rng = np.random.default_rng(0)
    padded = [np.pad(samples, (37 * number, 0)) / number for number in range(1, 6)]
    return [Sound((s + rng.normal(0, s.std() / 100, len(s))).astype("f4"), rate) for s in padded]
