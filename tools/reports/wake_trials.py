"""Phrases of a second or more, said in four ways, to try a wake word on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

import pocketsv
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora, edited_phrases
from tools.conditions import Loader
from tools.reports import robustness

SETS = {
    "english": "`english`, a sentence",
    "mandarin": "`mandarin`, two words joined",
    "arabic": "`arabic`, three words joined",
    "digits": "`digits`, three joined",
}
WAYS = ("Clean", "Moved", "Over talk", "Other speakers")
_ROOM_SNR_DB = 15
_OTHERS = 5


class Owner(NamedTuple):
    takes: list[Sound]
    voiceprint: Voiceprint
    tries: dict[str, list[Floats]]  # by way, each with a second of its room either side


def owners(name: str) -> Iterator[Owner]:
    """In a random order, without those whose takes enrolment refuses."""
    rows, load = _rows(name)
    in_rooms = [conditions.measured_room(p, _ROOM_SNR_DB, load) for p in corpora.rooms(True)]
    over_talk = conditions.over_talk(corpora.talk(), alone=load)
    rng = np.random.default_rng(0)
    people = list(dict.fromkeys((row.speaker, row.phrase) for row in rows if row.enrols))
    for speaker, phrase in (people[number] for number in rng.permutation(len(people))):
        said = [row for row in rows if row.phrase == phrase]
        takes = [load(row) for row in said if row.speaker == speaker and row.enrols]
        tests = [row for row in said if row.speaker == speaker and not row.enrols]
        clean = conditions.clean(tests)
        others = [r for r in conditions.clean(said) if r.speaker != speaker and not r.enrols]
        moved = [load(row) for row in tests if row not in clean] or [
            in_rooms[rng.integers(len(in_rooms))](row) for row in clean
        ]
        ways = (
            map(load, clean), moved, map(over_talk, clean),
            [load(others[number]) for number in rng.choice(len(others), _OTHERS, replace=False)],
        )  # fmt: skip
        tries = {
            way: [robustness.surrounded(sound, 1).samples for sound in sounds]
            for way, sounds in zip(WAYS, ways, strict=True)
        }
        with suppress(pocketsv.TakeError):
            yield Owner(takes, pocketsv.enroll(takes), tries)


def _rows(name: str) -> tuple[Sequence[Row], Loader]:
    rows = corpora.passwords(name)
    if name == "english":
        return rows, corpora.load
    words, phrases = (2 if name == "mandarin" else 3), (3 if name == "digits" else 1)
    return edited_phrases.words_joined(conditions.clean(rows), words, phrases)
