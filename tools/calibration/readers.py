"""Free-speech trials at several lengths, among the readers who are kept out of training."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, voiceprint
from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Recording
from pocketsv.recipes.pocket.free_speech import PocketFreeSpeech, Speaker
from tools.calibration.gathering import Features, by_name
from tools.training import held_out
from tools.training.corpus import HOP, LEAD_FRAMES, RATE, TAIL_FRAMES, Corpus

# Seconds of each test; and the most tests of a reader with one chapter, and of one with more.
LENGTHS = ((0.6, 3, 16), (1.5, 3, 16), (3, 2, 10), (6, 1, 4))
_ENROL_SECONDS, _LEAST_ENROL_SECONDS = 30, 10


class Reader(NamedTuple):
    enrolment: Floats
    other_chapters: Floats  # empty if they have but one


def of(corpus: Corpus) -> list[Reader]:
    return [_reader(corpus, int(speaker)) for speaker in held_out.readers(corpus)]


def trials(recipe: PocketFreeSpeech, readers: list[Reader]) -> Iterator[dict[str, Features]]:
    """For each of LENGTHS. Owners are tested only on other chapters, which are other sittings."""
    owners = {
        number: enrolled(recipe, reader.enrolment)
        for number, reader in enumerate(readers)
        if len(reader.enrolment) >= _LEAST_ENROL_SECONDS * RATE
    }
    for seconds, *most in LENGTHS:
        found = defaultdict(list)
        for number, reader in enumerate(readers):
            is_owner = len(reader.other_chapters) > 0
            met = [other for other in owners if other != number or is_owner]
            talk = reader.other_chapters if is_owner else reader.enrolment
            for piece in pieces(talk, seconds, most[is_owner]):
                if (heard := analysis.analyse(recipe, piece)).utterances:
                    matches = recipe.match([owners[n] for n in met], heard.rows, heard.spoken)
                    for other, match in zip(met, matches, strict=True):
                        found[TARGET if other == number else IMPOSTOR].append(match.terms_q8)
        yield {kind: by_name(listed) for kind, listed in found.items()}


def enrolled(recipe: PocketFreeSpeech, talk: Floats) -> Speaker:
    recording = Recording(Sound(talk, RATE).to_int16(), RATE, Span(0, 1000 * len(talk) // RATE))
    return recipe.load(recipe.train([voiceprint.retake(recipe, recording)]))


def pieces(talk: Floats, seconds: float, most: int) -> list[Sound]:
    size = int(seconds * RATE)
    starts = np.linspace(0, len(talk) - size, min(most, len(talk) // size), dtype=int)
    return [Sound(talk[start : start + size], RATE) for start in starts]


def _reader(corpus: Corpus, speaker: int) -> Reader:
    chapters = defaultdict(list)
    for clip in np.flatnonzero(corpus.speaker == speaker):
        chapter = Path(corpus.path[clip]).name.partition("-")[0]
        chapters[chapter].append(corpus.clip(clip)[LEAD_FRAMES * HOP : -TAIL_FRAMES * HOP])
    longest, *others = sorted(map(np.concatenate, chapters.values()), key=len, reverse=True)
    return Reader(longest[: _ENROL_SECONDS * RATE], np.concatenate([longest[:0], *others]))
