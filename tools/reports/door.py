"""Households and the guards."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.signal import correlate

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, scoring
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import Trial
from pocketsv.guards import replay, sketches
from tools import conditions, corpora
from tools.reports.pages import percent, write_table
from tools.reports.pocket import accepted, is_impostor, natural


def write_households() -> None:
    table = [["Sharing one phrase, clean, %", "Owners not named", "Strangers in, worst set"]]
    for size in (1, 2, 5, 10):
        missed, let_in = np.transpose([households(name, size) for name in corpora.SETS])
        table.append([f"{size}", percent(missed.mean()), percent(let_in.max())])
    write_table("accuracy.md", "households", table)


def write_guards() -> None:
    table = [
        ["Set, %", "Impostors in within five tries", "Replays caught", "New takes called replays"]
    ]
    for name in corpora.SETS:
        table.append(
            [
                f"`{name}`",
                percent(_within_five(natural(name).trials)),
                *map(percent, replays(name)),
            ]
        )
    write_table("security.md", "guards", table)


def households(name: str, size: int) -> tuple[float, float]:
    """Random households of one sex, where that is known, tried by members and strangers."""
    rng, run = np.random.default_rng(0), natural(name)
    tests = [row for row in conditions.clean(corpora.passwords(name)) if not row.enrols]
    enrolled = {owner: made for owner, made in run.voiceprints.items() if made}
    heard = {row: analysis.analyse(run.recipe, corpora.load(row)) for row in tests}
    missed, let_in = [], []
    for first in rng.choice(len(enrolled), 60):
        like = list(enrolled)[first]
        peers = [
            owner for owner in enrolled if (owner.phrase, owner.sex) == (like.phrase, like.sex)
        ]
        household = {
            peers[n].speaker: enrolled[peers[n]] for n in rng.choice(len(peers), size, False)
        }
        rows = [row for row in tests if (row.phrase, row.sex) == (like.phrase, like.sex)]
        strangers = [row for row in rows if row.speaker not in household]
        for row in [r for r in rows if r.speaker in household][:20] + [
            strangers[n] for n in rng.choice(len(strangers), 40)
        ]:
            decision = scoring.judge(
                household, heard[row].sound, 0.02, {"pocket": heard[row]}
            ).decision
            if row.speaker in household:
                missed.append(decision.name != row.speaker)
            else:
                let_in.append(decision.accepted)
    return float(np.mean(missed)), float(np.mean(let_in))


def _within_five(trials: Sequence[Trial]) -> float:
    tries: dict[tuple[Row, str], list[Trial]] = {}
    for trial in trials:
        if is_impostor(trial) and trial.test.condition == "clean":
            tries.setdefault((trial.owner, trial.test.speaker), []).append(trial)
    return float(np.mean([accepted(five) > 0 for five in tries.values()]))


def replays(name: str) -> tuple[float, float]:
    """`moved-N` is a replay of `test-N`. A full memory is more takes than anyone recorded, so the
    chance of a false alarm is compounded from that of each pair of one speaker's takes.
    """
    phrases: dict[tuple[str, str], dict[tuple[bool, str, int], Sound]] = {}
    for row in corpora.passwords(name):
        sound, key = corpora.load(row), (row.enrols, row.condition, corpora.take_number(row))
        phrases.setdefault((row.speaker, row.phrase), {})[key] = sound.between(
            *conditions.phrase_ms(sound)
        )
    caught, alarms = [], []
    for own in (own for own in phrases.values() if (True, "clean", 1) in own):
        marks = {key: sketches.sketch(sound) for key, sound in own.items()}
        caught += [_alike(marks[False, "moved", n], marks[False, "clean", n]) for n in range(1, 6)]
        alarms += [
            _alike(marks[one], marks[other]) and not _is_same_recording(own[one], own[other])
            for one, other in combinations([key for key in own if key[1] == "clean"], 2)
        ]
    memory = limits.KEPT_TAKES + replay.KEPT["accepted"] + replay.KEPT["refused"]
    return float(np.mean(caught)), float(1 - (1 - np.mean(alarms)) ** memory)


def _alike(new: bytes, known: bytes) -> bool:
    return sketches.likeness(new, [known]) > sketches.REPLAY_LIKENESS


def _is_same_recording(one: Sound, other: Sound) -> bool:
    """The corpora hold a few recordings twice, and their waveforms show it."""
    energy = np.linalg.norm(one.samples) * np.linalg.norm(other.samples)
    return bool(correlate(one.samples, other.samples).max() > 0.9 * energy)
