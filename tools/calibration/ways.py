"""The ways in which each of the four sets is heard. A set heard in one way is a group."""

import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocketsv.audio.sound import Sound
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora, edited_phrases
from tools.conditions import Loader

AS_RECORDED = "as recorded"
NOISE = "noise"
KITCHEN = "phone_kitchen_hfrp"  # its two peaks look like formants
_COLOURED_ROOMS = ((4, 4.5), (7, 6), (3, 4.5))  # seeds, and depths in dB
ONE_MICROPHONE = ("english", "digits")  # where strangers do best
_ROOM_SNRS_DB = (np.inf, 30)


class Way(NamedTuple):
    set: str
    kind: str  # a row of the promise's table
    detail: str
    rows: list[Row]  # tests of each condition are a group of their own
    load: Loader
    rivals: int = 8  # the most strangers' voiceprints that one test meets


def for_fitting(name: str, root: Path = corpora.ROOT) -> Iterator[Way]:
    rows = corpora.passwords(name, root)
    clean = conditions.clean(rows)
    yield as_recorded(name, root)
    part = some(clean, 1, 2)
    yield Way(name, "three takes", "", conditions.three_takes(part), corpora.load)
    yield Way(name, "ten takes", "", _ten_takes(some(clean, 0, 3)), corpora.load)
    yield Way(name, "phone band", "", some(clean, 0, 2), conditions.phone_band())
    yield from _with_takes_added(name, root)
    yield from _joined(name, rows, root)
    yield from in_rooms(name, corpora.rooms(False, root), root)
    for turn, room in enumerate(_COLOURED_ROOMS if name in ONE_MICROPHONE else ()):
        load = conditions.coloured_room(*room)
        yield Way(name, "simulated room", str(room[0]), some(clean, turn, 3, False), load)


def for_judging(name: str, root: Path = corpora.ROOT) -> Iterator[Way]:
    """Those that no fit or choice has seen."""
    for way in in_rooms(name, corpora.rooms(True, root), root):
        yield way._replace(kind="reserved room")
    part = some(conditions.clean(corpora.passwords(name, root)), 1, 3, False)
    for rate in (8000, 48000):
        yield Way(name, "phone band, other rates", str(rate), part, conditions.phone_band(rate))


def _with_takes_added(name: str, root: Path) -> tuple[Way, Way]:
    """Before and after the first three tests are added from the door's room, with its noise."""
    rows = some(conditions.clean(corpora.passwords(name, root)), 0, 2, False)
    doors = [conditions.measured_room(path, 15) for path in corpora.rooms(False, root)]
    tests = [row for row in rows if not row.enrols]
    added = [r._replace(enrols=True, condition="door") for r in tests if corpora.take_number(r) < 4]
    later = [row for row in tests if corpora.take_number(row) >= 4]
    places = ("clean", "door", "another room")
    before = [r for r in rows if r.enrols] + [
        r._replace(condition=p) for p in places for r in later
    ]

    def load(row: Row) -> Sound:
        """Each phrase has a door of its own, and each sex."""
        door = zlib.crc32(f"{row.phrase}{row.sex}".encode()) + 7 * (row.condition != "door")
        return corpora.load(row) if row.condition == "clean" else doors[door % len(doors)](row)

    return (
        Way(name, "before adding", "", before, load, 0),
        Way(name, "takes added", "", before + added, load),
    )


def in_rooms(name: str, paths: Sequence[Path], root: Path = corpora.ROOT) -> Iterator[Way]:
    """Enrolment and tests through one measured room. Each room hears another part of the set."""
    clean = conditions.clean(corpora.passwords(name, root))
    for turn, path in enumerate(paths):
        load = conditions.measured_room(
            path, np.inf if path.stem == KITCHEN else _ROOM_SNRS_DB[turn // 2 % 2]
        )
        if path.stem == KITCHEN:
            yield Way(name, "one channel", path.stem, some(clean, 0, 1, False), load)
        elif (turn + corpora.FOUR_SETS.index(name)) % (2 if name in ONE_MICROPHONE else 7) == 0:
            yield Way(name, "one channel", path.stem, some(clean, turn // 2, 3, False), load)


def as_recorded(name: str, root: Path = corpora.ROOT) -> Way:
    """Clean, moved and over talk; and noise."""
    rows = corpora.passwords(name, root)
    tests = [row for row in conditions.clean(rows) if not row.enrols]
    over_talk = conditions.over_talk(corpora.talk(root))
    noises = [
        tests[index * len(tests) // 200]._replace(path=str(path), phrase=NOISE)
        for index, path in enumerate(corpora.noises(root))
    ]

    def load(row: Row) -> Sound:
        return over_talk(row) if row.condition == "talk" else corpora.load(row)

    talked = [row._replace(condition="talk") for row in tests]
    return Way(
        name, AS_RECORDED, "", [*rows, *talked, *noises], load, 12 if name == "english" else 5
    )


def _joined(name: str, rows: list[Row], root: Path) -> Iterator[Way]:
    """Digits in a row are a calm sentence on one microphone, where strangers do best."""
    clean = conditions.clean(rows)
    if name == "english":
        yield Way(name, "joined words", "parts", *edited_phrases.parts_of_sentences(clean), 0)
        return
    phrases = 6 if name == "digits" else 2
    for count in (3, 5):
        joined, load = edited_phrases.words_joined(clean, count, phrases)
        yield Way(name, "joined words", str(count), joined, load)
    if name == "digits":
        joined, load = edited_phrases.words_joined(clean, 3, phrases)
        right = [row for row in joined if not edited_phrases.meant(row)[1]]
        yield Way(name, "phone band", "joined", right, conditions.phone_band(load=load))
        for path in corpora.rooms(False, root):
            if path.stem in (KITCHEN, "binaural_office_2", "phone_bathroom_hfrp"):
                heard = conditions.measured_room(path, load=load)
                yield Way(name, "one channel", f"{path.stem}, joined", right, heard)


def some(rows: list[Row], turn: int, parts: int, wrong_phrases: bool = True) -> list[Row]:
    """One of `parts` shares of the set's phrases; of a set with one phrase, of its speakers."""
    phrases = sorted({row.phrase for row in rows if row.enrols})
    if len(phrases) > 1:
        return [row for row in rows if row.phrase in phrases[turn % parts :: parts]]
    speakers = sorted({row.speaker for row in rows})[turn % 2 :: 2 if parts > 2 else 1]
    return [r for r in rows if r.speaker in speakers and (wrong_phrases or r.phrase in phrases)]


def _ten_takes(rows: list[Row]) -> list[Row]:
    """Every take enrols, so the tests serve only as strangers."""
    enrolled = {row.phrase for row in rows if row.enrols}
    tests = [row for row in rows if not row.enrols and row.phrase in enrolled]
    return [*(row._replace(enrols=True) for row in rows if row.phrase in enrolled), *tests]
