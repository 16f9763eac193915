"""The score features of every trial of a way, which any back end can then be tried on."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocketsv import container
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, voiceprint
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE
from pocketsv.features.speech import Span
from pocketsv.models import decoder
from pocketsv.recipes.base import Recording
from pocketsv.recipes.pocket import model
from pocketsv.recipes.pocket.back_end import BackEnd
from pocketsv.recipes.pocket.password import Pocket, PocketModel
from tools import corpora, edited_phrases
from tools.calibration import ways
from tools.calibration.ways import AS_RECORDED, NOISE, Way

NEAR_MISS, TONE_PAIR = "near miss", "tone pair"
_WRONG_PHRASES = 2  # that one test meets, besides a near miss
_NO_WEIGHTS = {"bias": 0}
Features = dict[str, Floats]  # each feature's value in each trial


class Group(NamedTuple):
    set: str
    kind: str
    detail: str
    trials: dict[str, Features]  # by the kind of trial
    unheard: dict[str, int]  # by kind too: those with no speech, which are refused unscored

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.set, self.kind, self.detail)))

    def size(self, kind: str) -> int:
        scored = next(iter(self.trials[kind].values())) if kind in self.trials else ()
        return len(scored) + self.unheard.get(kind, 0)


class Unfitted(Pocket):
    """Measures every feature of every trial, whatever the shipped back end would make of it."""

    hopeless_fit_q8 = decoder.UNREACHABLE

    def back_end(self) -> BackEnd:
        return BackEnd(_NO_WEIGHTS, _NO_WEIGHTS, [], 0, 0)


def for_fitting(root: Path = corpora.ROOT, work: Path = corpora.WORK) -> list[Group]:
    return kept(
        (way for name in corpora.sets_in(root) for way in ways.for_fitting(name, root)), work
    )


def kept(
    wanted: Iterable[Way], work: Path = corpora.WORK, recipe: Pocket | None = None
) -> list[Group]:
    """Each way's groups stay in `work` until the networks or the recipe's code change."""
    arrays = container.unpack(Path(model.PATH).read_bytes(), model.KIND)[1]
    sources = [path.read_bytes() for path in sorted(Path(model.__file__).parent.glob("*.py"))]
    checksum = zlib.crc32(b"".join([*sources, *(array.tobytes() for array in arrays.values())]))
    (folder := work / f"trials-{checksum:08x}").mkdir(parents=True, exist_ok=True)
    groups: list[Group] = []
    for way in wanted:
        if not (path := folder / f"{way.set},{way.kind},{way.detail}.pickle").exists():
            path.write_bytes(pickle.dumps(gather(way, recipe or Unfitted())))
            print(path.stem, flush=True)
        groups += pickle.loads(path.read_bytes())
    return groups


def gather(way: Way, recipe: Pocket) -> list[Group]:
    takes = takes_of(way.rows)
    models = {own[0]: enrolled(recipe, list(map(way.load, own))) for own in takes}
    paths = {row.path for own in takes for row in own}
    found: dict[str, dict[str, list[dict[str, int] | None]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for test in (row for row in way.rows if not row.enrols):
        trials = [
            pair
            for pair in met(test, list(models), way.rivals)
            if pair[1] != TARGET or test.path not in paths
        ]
        if not trials:
            continue
        heard = analysis.analyse(recipe, way.load(test))
        if not heard.utterances:
            for _, kind in trials:
                found[test.condition][kind].append(None)
            continue
        matches = recipe.match([models[owner] for owner, _ in trials], heard.rows, heard.spoken)
        for (_, kind), match in zip(trials, matches, strict=True):
            found[test.condition][kind].append(match.terms_q8)
    return [
        Group(
            way.set,
            condition if way.kind == AS_RECORDED else way.kind,
            way.detail if len(found) == 1 or way.kind == AS_RECORDED else condition,
            {kind: by_name(list(filter(None, each))) for kind, each in kinds.items() if any(each)},
            {kind: each.count(None) for kind, each in kinds.items()},
        )
        for condition, kinds in found.items()
    ]


def by_name(listed: list[dict[str, int]]) -> Features:
    return {name: np.array([each[name] for each in listed], np.float32) / 256 for name in listed[0]}


def takes_of(rows: Sequence[Row]) -> list[list[Row]]:
    takes: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        if row.enrols:
            takes[row.speaker, row.phrase].append(row)
    return list(takes.values())


def enrolled(recipe: Pocket, sounds: Sequence[Sound]) -> PocketModel:
    """Without enrolment's checks, so that the promise does not rest on them."""
    recordings = [
        Recording(sound.to_int16(), sound.rate, Span(0, int(1000 * sound.seconds)))
        for sound in map(recipe.unpadded, sounds)
    ]
    return recipe.load(recipe.train([voiceprint.retake(recipe, each) for each in recordings]))


def met(test: Row, owners: list[Row], rivals: int) -> Iterator[tuple[Row, str]]:
    """The voiceprints that a test meets, each with the kind of that trial."""
    rng = np.random.default_rng(zlib.crc32("/".join(test.path.split("/")[-3:]).encode()))
    shuffled = [owners[index] for index in rng.permutation(len(owners))]
    phrase, fault = edited_phrases.meant(test)
    own = [owner for owner in shuffled if owner.speaker == test.speaker]
    if phrase == NOISE:
        yield from ((owner, NOISE) for owner in shuffled[:rivals])
        return
    yield from ((owner, fault or TARGET) for owner in own if owner.phrase == phrase)
    if fault:
        return
    strangers = [o for o in shuffled if (o.phrase, o.sex) == (phrase, test.sex) and o not in own]
    yield from ((owner, IMPOSTOR) for owner in strangers[:rivals])
    others = [owner for owner in own if owner.phrase != phrase and " " not in phrase]
    near = [owner for owner in others if {owner.phrase, phrase} in corpora.NEAR_MISSES]
    yield from ((o, TONE_PAIR if phrase in corpora.TONE_PAIR else NEAR_MISS) for o in near)
    yield from ((o, WRONG_PHRASE) for o in [o for o in others if o not in near][:_WRONG_PHRASES])
