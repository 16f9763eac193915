"""Households and the guards."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.signal import correlate, resample_poly

from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, household
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import Trial
from pocketsv.guards import replay
from pocketsv.recipes.pocket.password import Pocket
from pocketsv.storage.replay_memory import ACCEPTED
from tools import conditions, corpora
from tools.reports import pocket
from tools.reports.pages import percent, write_table
from tools.reports.pocket import accepted, is_impostor, natural

_PEOPLE = 4
_MOST_TESTS = 400


def write_households() -> None:
    table = [["Sharing one phrase, clean, %", "Owners not named", "Strangers in, worst set"]]
    for size in (1, 2, 5, 10):
        missed, let_in = np.transpose([households(name, size) for name in corpora.SETS])
        table.append([f"{size}", percent(missed.mean()), percent(let_in.max())])
    write_table("accuracy.md", "households", table)


def write_guards() -> None:
    table = [["Set", "Impostors in within five tries, %"]]
    table += [[f"`{name}`", percent(_within_five(natural(name).trials))] for name in corpora.SETS]
    write_table("security.md", "guards", table)


def write_replays() -> None:
    heads = ["Caught through a room", "At another speed", "Both", "New takes called replays"]
    rows = [[f"`{name}`", *map(percent, replays(name))] for name in corpora.SETS]
    write_table("security.md", "replays", [["Set, %", *heads], *rows])


def households(name: str, size: int) -> tuple[float, float]:
    """Random households of one sex, where that is known, tried by members and strangers."""
    rng, enrolled = np.random.default_rng(0), pocket.enrolled(name)
    tests = [row for row in conditions.clean(corpora.passwords(name)) if not row.enrols]
    analyses = {row: analysis.analyse(Pocket(), corpora.load(row)) for row in tests}
    missed, let_in = [], []
    alike = Counter((owner.phrase, owner.sex) for owner in enrolled)
    with_strangers = [owner for owner in enrolled if alike[owner.phrase, owner.sex] > size]
    for first in rng.choice(len(with_strangers), 60):
        like = with_strangers[first]
        peers = [
            owner for owner in enrolled if (owner.phrase, owner.sex) == (like.phrase, like.sex)
        ]
        people = {peers[n].speaker: enrolled[peers[n]] for n in rng.choice(len(peers), size, False)}
        rows = [row for row in tests if (row.phrase, row.sex) == (like.phrase, like.sex)]
        strangers = [row for row in rows if row.speaker not in people]
        for row in [r for r in rows if r.speaker in people][:20] + [
            strangers[n] for n in rng.choice(len(strangers), 40)
        ]:
            decision = household.identify(
                household.members_of(people), analyses[row].sound, 0.02, {"pocket": analyses[row]}
            ).decision
            if row.speaker in people:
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


def replays(name: str) -> tuple[float, float, float, float]:
    """The memory holds every recording of four people who share a phrase. `moved-N` is a replay
    of `test-N`. A full memory is more than anyone recorded, so false alarms are compounded to it.
    """
    rng, rows = np.random.default_rng(0), corpora.passwords(name)
    enrolled = {(row.speaker, row.phrase) for row in rows if row.enrols}
    rows = [row for row in rows if (row.speaker, row.phrase) in enrolled]
    moved = {_take_of(row): row for row in rows if row.condition == "moved"}
    clean = conditions.clean(rows)
    traces = {row: _trace(corpora.load(row)) for row in clean}
    entries = {row: trace.as_entry(ACCEPTED) for row, trace in traces.items()}
    tests, outcomes, sizes = [row for row in clean if not row.enrols], [], []
    for test in (tests[n] for n in rng.permutation(len(tests))[:_MOST_TESTS]):
        peers = [row for row in clean if row.phrase == test.phrase]
        speakers = sorted({row.speaker for row in peers} - {test.speaker})
        housemates = rng.choice(speakers, _PEOPLE - 1, replace=False)
        others = [entries[row] for row in peers if row.speaker in housemates]
        own_rows = [row for row in peers if row.speaker == test.speaker]
        own = [entries[row] for row in own_rows]
        played = corpora.load(moved[_take_of(test)])
        per_mille = 1000 + int(rng.choice((-1, 1)) * rng.integers(1, 31))
        copies = (played, _at_speed(corpora.load(test), per_mille), _at_speed(played, per_mille))
        caught = [replay.is_copy(_trace(copy), own, own + others) for copy in copies]
        earlier = [
            entries[row]
            for row in own_rows
            if not _is_same_recording(traces[row].phrase, traces[test].phrase)
        ]
        outcomes.append([*caught, replay.is_copy(traces[test], earlier, earlier + others)])
        sizes.append(len(earlier))
    room, speed, both, alarms = np.mean(outcomes, axis=0).tolist()
    return room, speed, both, 1 - (1 - alarms) ** (replay.USUAL_ENTRIES / float(np.mean(sizes)))


def _take_of(row: Row) -> tuple[str, str, int]:
    return row.speaker, row.phrase, corpora.take_number(row)


def _trace(sound: Sound) -> replay.Trace:
    phrase = sound.between(*conditions.phrase_ms(sound))
    return replay.trace_of(phrase if len(phrase.samples) else sound, sound)


def _at_speed(sound: Sound, per_mille: int) -> Sound:
    return Sound(resample_poly(sound.samples, 1000, per_mille).astype(np.float32), sound.rate)


def _is_same_recording(one: Sound, other: Sound) -> bool:
    """The corpora hold a few recordings twice, and their waveforms show it."""
    energy = np.linalg.norm(one.samples) * np.linalg.norm(other.samples)
    return bool(correlate(one.samples, other.samples).max() > 0.9 * energy)
