"""Households, listening and the guards."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.signal import correlate
from scipy.stats import chi2

import pocketsv
from pocketsv import limits
from pocketsv.arrays import Floats, Ints
from pocketsv.audio.sound import Sound
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import Trial
from pocketsv.guards import replay, sketches
from pocketsv.recipes import phrase_check
from pocketsv.recipes.pocket import Pocket
from pocketsv.verifier import hearing, judging
from pocketsv.verifier.voiceprint import Voiceprint
from tools import conditions, corpora
from tools.reports import robustness
from tools.reports.pages import percent, write_table
from tools.reports.pocket import accepted, is_impostor, natural
from tools.training.corpus import RATE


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


def write_listening() -> None:
    write_table("accuracy.md", "listening", [["Listening", ""], *_listening(), *_chance_openings()])


def households(name: str, size: int) -> tuple[float, float]:
    """Random households of one sex, where that is known, tried by members and strangers."""
    rng, run = np.random.default_rng(0), natural(name)
    tests = [row for row in conditions.clean(corpora.passwords(name)) if not row.enrols]
    enrolled = {owner: made for owner, made in run.voiceprints.items() if made}
    heard = {row: hearing.hear(run.recipe, corpora.load(row)) for row in tests}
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
            decision = judging.judge(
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


def _events(household: Mapping[str, Voiceprint], audio: Floats) -> list[pocketsv.Event]:
    with tempfile.TemporaryDirectory() as folder:
        store = pocketsv.Store(folder)
        with store.database.writing(create=True) as connection:
            for name, made in household.items():
                store.roster.save(connection, name, made)
        listener = pocketsv.Listener(store, RATE)
        return listener.feed(audio) + listener.finish()


def _listening() -> Iterator[list[str]]:
    talk = corpora.load(manifest.read(corpora.ROOT / "free-speech/manifest.csv")[0]).samples[
        RATE : 3 * RATE
    ]
    by_verify, alone, among_words, delays = 0, 0, 0, []
    for made, sound in (pair for name in corpora.SETS for pair in robustness.owners(name, 1)):
        by_verify += judging.verify(made, sound).accepted
        start, stop = conditions.phrase_ms(sound)
        events = [
            e for e in _events({"a": made}, robustness.surrounded(sound, 2).samples) if e.decision
        ]
        alone += bool(events)
        delays += [event.audio_seconds - 2 - stop / 1000 for event in events]
        phrase = sound.between(start - 100, stop + 100).samples
        words = talk * (phrase.std() / talk.std())
        among_words += any(
            event.decision for event in _events({"a": made}, np.concatenate((words, phrase, words)))
        )
    yield [
        "Owners accepted, as a share of those that `verify` accepts",
        f"{percent(alone / by_verify)}%",
    ]
    yield [
        "The same, with other words 0.1 s before and after",
        f"{percent(among_words / by_verify)}%",
    ]
    median, late = np.median(delays), np.mean(np.greater(delays, 0.401))
    yield [
        "Audio heard after the phrase's end, before the accept",
        f"median {median:.2f} s; over 0.4 s in {percent(float(late))}%",
    ]


def _chance_openings() -> Iterator[list[str]]:
    """Every household of four hears all of `free-speech/` and `noise/test/`."""
    paths = [row.path for row in manifest.read(corpora.ROOT / "free-speech/manifest.csv")] + list(
        map(str, corpora.noises())
    )
    audio = np.concatenate(
        [corpora.load(Row(path, "", "", False, "", "")).samples for path in paths]
    )
    everyone = [
        made for name in corpora.SETS for made in natural(name).voiceprints.values() if made
    ]
    order = (
        np.random.default_rng(0).permutation(len(everyone))[: len(everyone) // 4 * 4].reshape(-1, 4)
    )
    opened = counted = 0
    for suspects in _suspect_stretches(everyone, order, Sound(audio, RATE)):
        events = _events(*suspects)
        opened += sum(event.decision.accepted for event in events)
        counted += sum(not event.decision.accepted for event in events)
    hours = len(order) * len(audio) / RATE / 3600
    bound = chi2.ppf(0.95, 2 * opened + 2) / 2 / hours * 100
    minutes = len(audio) / RATE / 60
    heard = f"{len(order)} households, each hearing the same {minutes:.0f} min of talk and noise"
    yield [
        f"Openings by chance: {heard}",
        f"{opened} in {hours:.0f} hours; under {bound:.1f} in 100 hours at 95% confidence",
    ]
    yield ["Failures charged by that audio", f"{counted / hours:.2f} an hour"]


def _suspect_stretches(
    everyone: list[Voiceprint], households: Ints, sound: Sound
) -> Iterator[tuple[dict[str, Voiceprint], Floats]]:
    """A real listener hears each stretch in which a phrase nearly fits, to save hours."""
    recipe = Pocket()
    rows, size = recipe.front_end(RATE).feed(sound.samples, last=True), 300
    for members in households:
        models, last = [everyone[n].model.phrase for n in members], -size
        for at in range(0, len(rows) - size, size // 2):
            if (
                at >= last + size
                and max(f.terms_q8["hmm"] for f in phrase_check.find(models, rows[at : at + size]))
                > 256
            ):
                last = at
                yield (
                    {str(n): everyone[n] for n in members},
                    sound.between(20 * at - 1000, 20 * (at + size) + 1000).samples,
                )
