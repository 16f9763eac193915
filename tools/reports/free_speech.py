"""Households of four from `free-speech/`, which no calibration has seen."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.engine import diarisation, enrolment, household
from pocketsv.engine.household import Member
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row
from pocketsv.features.speech import Span
from tools import corpora
from tools.reports.pages import percent, write_table
from tools.training.corpus import RATE

HOUSEHOLD = 4
_FALSE_ACCEPT = limits.DEFAULT_FALSE_ACCEPT
_PAUSE_MS = 300  # between two voices


class Naming(NamedTuple):
    """Shares. A stranger's test meets every household."""

    named: float
    first_is_right: float
    strangers_named: float


@cache
def _rows() -> list[Row]:
    return manifest.read(corpora.ROOT / "free-speech/manifest.csv")


@cache
def members(recipe: str) -> list[Member]:
    takes: dict[str, list[Sound]] = {}
    for row in (row for row in _rows() if row.enrols):
        takes.setdefault(row.speaker, []).append(corpora.load(row))
    return [
        Member(name, enrolment.enroll(own, recipe=recipe, free_speech=True))
        for name, own in takes.items()
    ]


def naming(recipe: str, seconds: float, every: int = 1) -> Naming:
    """Over 200 random households. The decision is `identify`'s, from scores that are made once."""
    everyone, tests = members(recipe), [row for row in _rows() if not row.enrols][::every]
    margins_q8 = np.full((len(tests), len(everyone)), -np.inf)
    for row, test in zip(margins_q8, tests, strict=True):
        if trials := household.trials(everyone, _first(corpora.load(test), seconds)):
            row[:] = [trial.margin_q8(_FALSE_ACCEPT / HOUSEHOLD) for trial in trials]
    speakers, names = np.array([t.speaker for t in tests]), np.array([m.name for m in everyone])
    rng, shares = np.random.default_rng(0), []
    for _ in range(200):
        chosen = rng.choice(len(names), HOUSEHOLD, replace=False)
        right = names[chosen][margins_q8[:, chosen].argmax(axis=1)] == speakers
        named, home = margins_q8[:, chosen].max(axis=1) >= 0, np.isin(speakers, names[chosen])
        shares.append(((right & named)[home].mean(), right[home].mean(), named[~home].mean()))
    return Naming(*np.mean(shares, axis=0))


def commands(recipe: str, every: int) -> Iterator[tuple[list[Member], str, Sound, Sound]]:
    """A household, one of its members, a command of theirs, and one of a stranger's."""
    everyone = members(recipe)
    tests, names = [row for row in _rows() if not row.enrols], [member.name for member in everyone]
    own, others = ([t for t in tests if (t.speaker in names) is known] for known in (True, False))
    rng = np.random.default_rng(0)
    for test, other in zip(own[::every], rng.permutation(len(others))[::every], strict=True):
        first = names.index(test.speaker) // HOUSEHOLD * HOUSEHOLD
        said, foreign = (
            _first(corpora.load(r), rng.uniform(1.5, 3)) for r in (test, others[other])
        )
        yield everyone[first : first + HOUSEHOLD], test.speaker, said, foreign


def stretches(recipe: str, every: int) -> dict[str, float]:
    counts = []
    for number, (home, name, said, foreign) in enumerate(commands(recipe, every)):
        own, others = (diarisation.stretches(home, s, _FALSE_ACCEPT) for s in (said, foreign))
        both, said_ms, foreign_ms = _in_turn(said, foreign, number % 2 == 0)
        found = diarisation.stretches(home, both, _FALSE_ACCEPT)
        named, nobodys = [s for s in found if s.name], [s for s in found if s.stranger]
        dropped = all(stretch.stranger for stretch in own)
        counts.append(
            {
                "A member's command: called a stranger's": dropped,
                "Only a part of it is": any(s.stranger for s in own) and not dropped,
                "A stranger's command: called a stranger's": all(s.stranger for s in others),
                "Any part of it is named": any(s.name for s in others),
                "Both in turn. The member's time: named rightly": _covered(
                    said_ms, [s for s in named if s.name == name], found
                ),
                "The member's time: called a stranger's": _covered(said_ms, nobodys, found),
                "The stranger's time: called a stranger's": _covered(foreign_ms, nobodys, found),
                "The stranger's time: named": _covered(foreign_ms, named, found),
            }
        )
    return {key: float(np.mean([each[key] for each in counts])) for key in counts[0]}


def write() -> None:
    """`large` is slow, so it hears a fixed part of the tests."""
    table = [["%", "Seconds", "Named", "The first candidate is right", "Strangers named"]]
    for recipe, every in (("pocket", 1), ("large", 4)):
        for seconds in (3, 1.5):
            figures = naming(recipe, seconds, every)
            table.append([f"`{recipe}`", str(seconds), *map(percent, figures)])
    write_table("large.md", "naming", table)
    found = stretches("pocket", every=2), stretches("large", every=4)
    rows = [[key, *(percent(each[key]) for each in found)] for key in found[0]]
    write_table("large.md", "stretches", [["%", "`pocket`", "`large`"], *rows])


def _first(sound: Sound, seconds: float) -> Sound:
    return sound.between(0, round(1000 * seconds))


def _in_turn(said: Sound, foreign: Sound, said_first: bool) -> tuple[Sound, Span, Span]:
    one, other = (said, foreign) if said_first else (foreign, said)
    pause = np.random.default_rng(0).normal(0, 1e-4, _PAUSE_MS * RATE // 1000).astype(np.float32)
    both = Sound(np.concatenate((one.samples, pause, other.samples)), RATE)
    spans = Span(0, cut := round(1000 * one.seconds)), Span(cut + _PAUSE_MS, 10**6)
    return (both, *spans) if said_first else (both, spans[1], spans[0])


def _covered(
    span_ms: Span, some: Sequence[diarisation.Stretch], every: Sequence[diarisation.Stretch]
) -> float:
    part, whole = (sum(max(s.span_ms.overlap(span_ms), 0) for s in each) for each in (some, every))
    return part / max(whole, 1)
