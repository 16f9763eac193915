"""`large`'s trials of owners and strangers: a fixed part of `pocket`'s, since CAM++ is slow."""

import hashlib
import pickle
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Model
from pocketsv.recipes.large import base, network
from pocketsv.recipes.large.base import LargeFrames
from pocketsv.recipes.large.password import Large
from pocketsv.recipes.pocket.password import PocketModel
from tools import corpora
from tools.calibration import gathering, ways
from tools.calibration.gathering import Group
from tools.calibration.ways import AS_RECORDED, KITCHEN, Way

# About how many voiceprints each way keeps, for mandarin, arabic, english and digits. These are
# the ways in which strangers do best against `pocket`, and some that may suit them against CAM++.
_VOICEPRINTS = {
    (AS_RECORDED, ""): (96, 30, 91, 36),
    ("one channel", KITCHEN): (0, 0, 91, 24),
    ("joined words", "3"): (0, 0, 0, 24),
    ("one channel", f"{KITCHEN}, joined"): (0, 0, 0, 24),
    ("phone band", "joined"): (0, 0, 0, 24),
    ("phone band", ""): (0, 0, 46, 12),
    ("three takes", ""): (0, 0, 46, 12),
}
_TALK_TAKES = 1
_SAME_SPAN_FRAMES = 5


class Remembering(LargeFrames[Model]):
    """Embeds a recording once: the spans that its voiceprints find differ by some frames.

    Vectors are filed under the span's loudest frame, so they outlast a change of `pocket`.
    """

    def __init__(self, work: Path, purpose: str) -> None:
        super().__init__()
        model = hashlib.sha256(network.load().answer_to_example().tobytes()).hexdigest()[:8]
        self._path = work / f"large-{purpose}-{model}.pickle"
        self._known: dict[bytes, list[tuple[Span, Ints]]] = defaultdict(list)
        if self._path.exists():
            self._known = pickle.loads(self._path.read_bytes())

    def embed(self, rows: Int16, span: Span) -> Ints:
        peak = span.start + int(rows[span.slice, base.SAMPLES].max(axis=1).argmax())
        around = Span(span.start - peak, span.stop - peak)
        known = self._known[hashlib.sha256(rows[peak, base.SAMPLES].tobytes()).digest()]
        for other, vector in known:
            if np.abs(np.subtract(other, around)).max() <= _SAME_SPAN_FRAMES:
                return vector.astype(np.int64)
        known.append((around, (vector := super().embed(rows, span)).astype(np.int16)))
        return vector

    def save(self) -> None:
        (partial := self._path.with_suffix(".partial")).write_bytes(pickle.dumps(self._known))
        partial.replace(self._path)


class Unfitted(Remembering[PocketModel], Large, gathering.Unfitted):
    pass


def for_fitting(root: Path = corpora.ROOT, work: Path = corpora.WORK) -> list[Group]:
    every = [way for name in corpora.sets_in(root) for way in ways.for_fitting(name, root)]
    wanted = (
        thinned(way, count)
        for key, counts in _VOICEPRINTS.items()
        for way in every
        if (way.kind, way.detail) == key and (count := counts[corpora.FOUR_SETS.index(way.set)])
    )
    return list(gathered(wanted, work))


def gathered(wanted: Iterable[Way], work: Path = corpora.WORK) -> Iterator[Group]:
    for way in wanted:
        recipe = Unfitted(work, way.set)
        yield from gathering.kept([way], work / "large", recipe)
        recipe.save()


def thinned(way: Way, voiceprints: int) -> Way:
    """Fewer phrases, or of one phrase fewer speakers; and no trial of wrong words."""
    owners = [takes[0] for takes in gathering.takes_of(way.rows)]
    phrases = sorted({row.phrase for row in owners}, reverse=True)
    speakers = sorted({row.speaker for row in owners})
    step = max(round(len(owners) / voiceprints), 1)
    phrases, speakers = (phrases[::step], speakers) if phrases[1:] else (phrases, speakers[::step])
    originals = {
        row._replace(speaker=f"{row.speaker} {row.phrase}"): row  # so that they meet no other
        for row in way.rows
        if row.phrase in phrases and row.speaker in speakers
        if row.condition != "talk" or corpora.take_number(row) <= _TALK_TAKES
    }
    return way._replace(rows=list(originals), load=lambda row: way.load(originals[row]))
