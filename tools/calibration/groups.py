"""The trials that `pocket` is calibrated on: odd-numbered speakers, heard in many ways."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE, Run, Trial
from pocketsv.recipes import phrase_check
from pocketsv.recipes.pocket import Pocket
from tools import conditions, corpora, held_out_sets
from tools.training import held_out
from tools.training.corpus import RATE, Corpus

CHANCE_WINDOW_SECONDS = 4
_COLOURED_ROOMS = (  # the arguments of conditions.simulated_room
    (0.4, 3, 30, 0.5, 4.5, 20, 4),
    (0.4, 3, 30, 0.5, 6, 20, 7),
    (0.4, 3, 30, 0.5, 4.5, 20, 3),
    (0.4, 3, 30, 0.5, 6, 16, 5),
    (0.4, 3, 30, 0.5, 4.5, 28, 6),
    (0.2, 8, 40, 0.5, 6, 24, 8),
    (0.6, 0, 40, 0.5, 6, 14, 9),
    (0.3, 0, 40, 0.5, 7.5, 20, 10),
    (0.5, 3, 40, 0.5, 2.5, 24, 11),
)
_COLOURED_MICROPHONE = (0.05, 30, 60, 0.5, 4, 20, 12)
Terms = dict[str, Floats]  # each term's value in each trial


class Group(NamedTuple):
    name: str
    natural: bool  # a set as it was recorded, with five takes
    targets: Terms
    impostors: Terms  # of the owner's sex, where that is known
    wrong_phrases: Terms
    near_misses: Terms


def gather(root: Path, corpus: Corpus) -> list[Group]:
    return [group for way in _ways(root, corpus) for group in _tried(*way)]


def long_phrases(root: Path) -> list[Group]:
    """Phrases of up to 5 s, which no set has: the sets' words, joined."""
    groups = []
    for name, rows in corpora.password_sets(root).items():
        for count in (3, 5):
            if len({row.phrase for row in rows if row.enrols}) > count:
                groups += _tried(name, False, *conditions.words_joined(corpora.odd(rows), count))
    return groups


def _tried(name: str, natural: bool, rows: list[Row], load: conditions.Loader) -> list[Group]:
    trials = Run(rows, Pocket(), limits.DEFAULT_FALSE_ACCEPT, load=load, keep_terms=True).trials
    return split(name, natural, trials)


def chance_fits(root: Path, corpus: Corpus) -> Terms:
    """The phrase check's terms for each voiceprint's best fit in each window of unrelated talk."""
    recipe, size = Pocket(), CHANCE_WINDOW_SECONDS * 1000 // Pocket.frame_ms
    models = []
    for rows in corpora.password_sets(root).values():
        enrolled = Run(
            [r for r in corpora.odd(rows) if r.enrols],
            recipe,
            limits.DEFAULT_FALSE_ACCEPT,
            load=corpora.load,
        )
        models += [made.model.phrase for made in enrolled.voiceprints.values() if made]
    clips = np.flatnonzero(np.isin(corpus.speaker, held_out.speakers(corpus)) & (corpus.word == 0))
    talk = np.concatenate(
        [analysis.analyse(recipe, Sound(corpus.clip(clip), RATE)).rows for clip in clips]
    )
    talk = talk[np.convolve(recipe.speech(talk), np.ones(9), "same") > 0]  # without long silences
    models.sort(key=lambda model: model.longest_frames)
    terms = phrase_check.terms_from(talk)
    found = [
        each.terms_q8
        for first in range(0, len(models), 20)
        for at in range(0, len(talk) - size, size)
        for each in phrase_check.find(models[first : first + 20], terms[at : at + size])
    ]
    return _by_name(found)


def split(name: str, natural: bool, trials: Sequence[Trial]) -> list[Group]:
    """A group for each condition, of the trials that were scored."""
    kinds: dict[str, dict[str, list[Trial]]] = {}
    for trial in trials:
        if trial.terms_q8 and (trial.kind != IMPOSTOR or trial.owner.sex == trial.test.sex):
            near = {trial.owner.phrase, trial.test.phrase} in corpora.NEAR_MISSES
            kinds.setdefault(trial.test.condition, {}).setdefault(
                "near" if near else trial.kind, []
            ).append(trial)
    return [
        Group(
            f"{name}, {condition}",
            natural,
            *(terms_of(own.get(k, [])) for k in (TARGET, IMPOSTOR, WRONG_PHRASE, "near")),
        )
        for condition, own in kinds.items()
        if TARGET in own and IMPOSTOR in own
    ]


def terms_of(trials: Sequence[Trial]) -> Terms:
    return _by_name([trial.terms_q8 for trial in trials if trial.terms_q8])


def _by_name(listed: Sequence[dict[str, int]]) -> Terms:
    return {
        name: np.array([terms[name] for terms in listed]) / 256
        for name in (listed[0] if listed else ())
    }


def _ways(root: Path, corpus: Corpus) -> Iterator[tuple[str, bool, list[Row], conditions.Loader]]:
    for name, every_row in corpora.password_sets(root).items():
        rows = corpora.odd(every_row)
        clean = conditions.clean(rows)
        yield name, True, rows, corpora.load
        yield f"{name}, three takes", False, conditions.three_takes(clean), corpora.load
        yield f"{name}, one room", False, clean, conditions.simulated_room(0.6, -2, 25, 0.5)
        yield f"{name}, one noisy room", False, clean, conditions.simulated_room(0.3, 5, 10, 0.3)
        yield f"{name}, 8 kHz", False, clean, conditions.telephone
        for room in _COLOURED_ROOMS if name == "english" else _COLOURED_ROOMS[:1]:
            yield (
                f"{name}, coloured room {room[-1]}",
                False,
                clean,
                conditions.simulated_room(*room),
            )
        if name == "english":  # the one set of sentences, and the one with a single microphone
            enrolled = {row.phrase for row in clean if row.enrols}
            sentences = [row for row in rows if row.phrase in enrolled]
            yield "english, first words", False, sentences, conditions.first_words
            microphone = conditions.simulated_room(*_COLOURED_MICROPHONE)
            yield "english, coloured microphone", False, sentences, microphone
            for place, way in (
                ("a room", conditions.simulated_room(0.5, 2, 40, 0.5)),
                ("noise", conditions.through(None, 12, 0.2)),
            ):
                yield f"english, tested in {place}", False, clean, conditions.tests_alone(way)
            yield "english, part phrases", False, *conditions.with_part_phrases(clean)
            yield "english, halves", False, *conditions.with_part_phrases(clean, conditions.HALVES)
    words = held_out_sets.repeated_words(corpus)
    yield "held-out words", False, list(words), words.__getitem__
