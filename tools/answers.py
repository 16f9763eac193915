"""Answers to challenges, joined from a set's single words, and the terms of their trials."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, voiceprint
from pocketsv.engine.vocabulary import Vocabulary
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation.manifest import Row
from pocketsv.features.speech import Span
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recording
from pocketsv.recipes.pocket import word_row
from pocketsv.recipes.pocket.words import Words
from tools import conditions, corpora
from tools.training.corpus import RATE

SETS = ("digits", "arabic", "mandarin")
OWNER, STRANGER = "owner", "stranger"
OTHER_PROMPT, ONE_WORD, EXTRA_WORD = "other prompt", "one word", "extra word"
NEAR_MISS = "near miss"
CLEAN, MOVED, KITCHEN, PHONE_BAND, ROOMS = "clean", "moved", "kitchen", "phone band", "other rooms"
WAYS = (CLEAN, MOVED, KITCHEN, PHONE_BAND, ROOMS)
# In each way: the answers of `digits`, where strangers do best; those of another set; and the
# strangers' vocabularies that each meets.
_SIZES = {
    CLEAN: (180, 288, 5),
    MOVED: (120, 96, 1),
    KITCHEN: (96, 48, 5),
    PHONE_BAND: (360, 36, 5),  # it sets the thresholds, so its tail is counted and not guessed
}
_OTHER_SIZES, _FEWER_SPEAKERS = (60, 36, 5), 12
_MOST_GAP_SECONDS, _EDGE_MS, _GAP_LEVEL = 0.5, 60, 1e-4
Terms = list[dict[str, int]]  # of each trial; empty where it could not be scored
Channel = Callable[[Row, Sound], Sound]


class Group(NamedTuple):
    set: str
    way: str
    trials: dict[str, Terms]  # by the kind of trial


class Speaker:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.name, self.sex = rows[0].speaker, rows[0].sex
        self.words = sorted({row.phrase for row in rows})
        self._rows: dict[tuple[str, bool, str], list[Row]] = defaultdict(list)
        for row in rows:
            self._rows[row.phrase, row.enrols, row.condition].append(row)

    def takes(self, word: str) -> list[Row]:
        return self._rows[word, True, CLEAN][: limits.WORD_TAKES[0]]

    def enrolled(self, recipe_name: str, channel: Channel) -> Vocabulary:
        """Without enrolment's checks, so that the promise does not rest on them."""
        recipe = registry.choose(recipe_name)
        rows = [row for word in self.words for row in self.takes(word)]
        sounds = [recipe.unpadded(channel(row, corpora.load(row))) for row in rows]
        recordings = [
            Recording(s.to_int16(), s.rate, Span(0, int(1000 * s.seconds))) for s in sounds
        ]
        of_words = Words(recipe, self.words, [len(self.takes(word)) for word in self.words])
        takes = [voiceprint.retake(recipe, recording) for recording in recordings]
        return Vocabulary(Voiceprint.train(of_words, takes))

    def saying(
        self, words: Sequence[str], rng: np.random.Generator, moved: bool = False, take: int = -1
    ) -> Sound:
        """Each word from the test `take`, or from any, with a gap of up to half a second."""
        pieces = [_gap(_MOST_GAP_SECONDS, rng)]
        for word in words:
            clean = self._rows[word, False, CLEAN]
            number = rng.integers(len(clean)) if take < 0 else take
            row = self._rows[word, False, MOVED][number] if moved else clean[number]
            sound, (start_ms, stop_ms) = corpora.load(row), _phrase_ms(clean[number])
            # A moved take is its clean one, with a little more before it, and its echoes after.
            longer_ms = round(1000 * (sound.seconds - corpora.load(clean[number]).seconds))
            start_ms, stop_ms = start_ms + longer_ms * 2 // 5, stop_ms + longer_ms * 3 // 5
            pieces.append(sound.between(start_ms - _EDGE_MS, stop_ms + _EDGE_MS).samples)
            pieces.append(_gap(rng.uniform(0, _MOST_GAP_SECONDS), rng))
        return Sound(np.concatenate([*pieces, _gap(_MOST_GAP_SECONDS, rng)]), RATE)


@cache
def speakers(name: str) -> list[Speaker]:
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in corpora.passwords(name):
        rows[row.speaker].append(row)
    return list(map(Speaker, rows.values()))


def groups(recipe: str, sets: Sequence[str] = SETS, ways: Sequence[str] = WAYS) -> list[Group]:
    return [
        Group(name, way, pickle.loads(_kept(recipe, f"{name},{way}", _gather, name, way)))
        for name in sets
        for way in ways
    ]


def _kept(recipe: str, name: str, make: Callable[..., bytes], *arguments: object) -> bytes:
    """In the work folder, for as long as the model and the code that measures last."""
    sources = [Path(module).read_bytes() for module in (word_row.__file__, __file__)]
    checksum = zlib.crc32(b"".join([registry.choose(recipe).identity().encode(), *sources]))
    (folder := corpora.WORK / f"answers-{recipe}-{checksum:08x}").mkdir(parents=True, exist_ok=True)
    if not (path := folder / name).exists():
        path.write_bytes(make(recipe, *arguments))
    return path.read_bytes()


def _gather(recipe: str, name: str, way: str) -> bytes:
    rng = np.random.default_rng(zlib.crc32(f"{name}{way}".encode()))
    trials: dict[str, Terms] = defaultdict(list)
    of_digits, of_others, most_rivals = _SIZES.get(way, _OTHER_SIZES)
    count = of_digits if name == "digits" else of_others
    for people, channel, share in _sittings(name, way):
        owners = {p: _enrolled(recipe, p, _as_is if way == MOVED else channel) for p in people}
        # The others' enrolment would be refused.
        people = [p for p in people if len(owners[p].prompted) >= limits.LEAST_PROMPTED_WORDS]
        for turn in range(round(count * share)):
            speaker = people[turn % len(people)]
            own = owners[speaker]
            *words, spare = map(str, rng.choice(own.prompted, limits.PROMPT_WORDS + 1, False))
            row = speaker.takes(words[0])[0]._replace(path=f"{name}/{way}/{turn}")
            heard = _heard(own, channel(row, speaker.saying(words, rng, way == MOVED)))
            trials[OWNER].append(_terms(own, words, heard))
            rivals = [p for p in people if p is not speaker and p.sex == speaker.sex]
            rivals = [p for p in rivals if owners[p].can_ask(words)]
            for index in rng.permutation(len(rivals))[:most_rivals]:
                trials[STRANGER].append(_terms(owners[rivals[index]], words, heard))
            if way == CLEAN or (way == MOVED and turn % 2):
                for kind, prompt in _other_prompts(own, words, spare, rng):
                    trials[kind].append(_terms(own, prompt, heard))
            if way == CLEAN and turn % 3 == 0:
                at = rng.integers(len(words) + 1)
                longer = speaker.saying([*words[:at], spare, *words[at:]], rng)
                trials[EXTRA_WORD].append(_terms(own, words, _heard(own, longer)))
    return pickle.dumps(dict(trials))


def _sittings(name: str, way: str) -> Iterator[tuple[list[Speaker], Channel, float]]:
    """Who shares a channel, for enrolment and answers alike, and their share of the answers."""
    people = speakers(name)
    if way not in (CLEAN, MOVED):
        people = people[:_FEWER_SPEAKERS]
    if way in (CLEAN, MOVED):
        yield people, _as_is, 1
    elif way == PHONE_BAND:
        yield people, _channel(conditions.phone_band), 1
    elif way == KITCHEN:
        yield people, _room(corpora.ROOT / "rooms/phone_kitchen_hfrp.flac"), 1
    else:
        # Six of one sex meet in each of the rooms that no calibration of the back end has seen.
        people, rooms = sorted(people, key=lambda p: p.sex), corpora.rooms(reserved=True)
        for turn, path in enumerate(rooms[::3]):
            first = turn * 6 % (len(people) - 5)
            yield people[first : first + 6], _room(path), 1 / len(rooms[::3])


def _other_prompts(
    own: Vocabulary, said: Sequence[str], spare: str, rng: np.random.Generator
) -> Iterator[tuple[str, Sequence[str]]]:
    at = int(rng.integers(len(said)))
    yield ONE_WORD, [*said[:at], spare, *said[at + 1 :]]
    for pair in corpora.NEAR_MISSES:
        if own.can_ask(list(pair)) and len(pair.intersection(said)) == 1:
            yield NEAR_MISS, [min(pair - {word}) if word in pair else word for word in said]
    while (other := list(map(str, rng.choice(own.prompted, len(said), False)))) == said:
        pass
    yield OTHER_PROMPT, other


def _heard(own: Vocabulary, sound: Sound) -> analysis.Analysis:
    return analysis.analyse(own.voiceprint.recipe, sound)


def _terms(own: Vocabulary, prompt: Sequence[str], heard: analysis.Analysis) -> dict[str, int]:
    if not heard.utterances:
        return {}
    (match,) = own.voiceprint.recipe.match([own.asking(prompt).model], heard.rows, heard.spoken)
    return match.terms_q8


def _as_is(_: Row, sound: Sound) -> Sound:
    return sound


def _room(path: Path) -> Channel:
    return _channel(partial(conditions.measured_room, path))


def _channel(condition: Callable[..., conditions.Loader]) -> Channel:
    """A condition hears what its loader gives, which here is no row's own recording."""
    waiting: list[Sound] = []
    load = condition(load=lambda _: waiting.pop())

    def channel(row: Row, sound: Sound) -> Sound:
        waiting.append(sound)
        return load(row)

    return channel


def _gap(seconds: float, rng: np.random.Generator) -> Floats:
    return rng.normal(0, _GAP_LEVEL, int(seconds * RATE)).astype(np.float32)


@cache
def _phrase_ms(row: Row) -> tuple[int, int]:
    """`digits` come trimmed. Elsewhere the end-pointer may lose a last, unvoiced sound."""
    start_ms, stop_ms = conditions.phrase_ms(sound := corpora.load(row))
    if "digits" in Path(row.path).parts or not stop_ms:
        return 0, int(1000 * sound.seconds)
    return start_ms, stop_ms + _EDGE_MS


@cache
def _enrolled(recipe: str, speaker: Speaker, channel: Channel) -> Vocabulary:
    return speaker.enrolled(recipe, channel)
