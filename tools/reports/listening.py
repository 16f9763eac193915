"""Listening: the owners whom it finds, and what other sound does to it."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import cycle

import numpy as np
from scipy.stats import chi2

import pocketsv
from pocketsv.arrays import Floats
from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation import manifest
from pocketsv.guards import lockout
from pocketsv.service import voiceprints
from pocketsv.storage.names import Key
from tools import conditions, corpora
from tools.reports import phrases, robustness
from tools.reports.pages import percent, write_table
from tools.training.corpus import RATE

_PEOPLE = 4
_HOUSEHOLDS, _STRANGERS = 8, 10  # of each set; for each voiceprint
_HEARING_TALK = 3  # of those households
_DAYS = 2000


def write() -> None:
    write_table("accuracy.md", "listening", [["Listening", ""], *_owners(), *_chance_openings()])


def write_lockout() -> None:
    """Strangers are of the owner's sex where that is known. The talk is `free-speech/`."""
    talk = _joined([row.path for row in manifest.read(corpora.ROOT / "free-speech/manifest.csv")])
    heads = ["Strangers' right phrases counted, %", "Failures an hour of other talk"]
    table = [["Set", *heads, "Locks a day"]]
    for name in corpora.SETS:
        counted = strangers_counted(name, _HOUSEHOLDS * _PEOPLE)
        enrolled = list(_enrolled(name, _HOUSEHOLDS * _PEOPLE).values())
        events, hours = _overheard(enrolled[: _HEARING_TALK * _PEOPLE], talk)
        hourly = len(events) / hours
        cells = [f"{hourly:.2f} ({len(events)} in {hours:.1f} h)", f"{_daily_locks(hourly):.2f}"]
        table.append([f"`{name}`", f"{percent(float(np.mean(counted)))} of {len(counted)}", *cells])
    write_table("security.md", "lockout", table)


def strangers_counted(name: str, owners: int) -> list[bool]:
    """Whether each try of a stranger's, at one of that many voiceprints, gave an event."""
    rows = conditions.clean(corpora.passwords(name))
    return [count for pair in _enrolled(name, owners).items() for count in _counted(*pair, rows)]


@cache
def _enrolled(name: str, owners: int) -> dict[manifest.Row, Voiceprint]:
    return phrases.enrol_some(conditions.clean(corpora.passwords(name)), owners)


def _counted(owner: manifest.Row, made: Voiceprint, rows: Sequence[manifest.Row]) -> list[bool]:
    tries = [
        row
        for row in rows
        if (row.phrase, row.sex) == (owner.phrase, owner.sex) and row.speaker != owner.speaker
    ]
    rng, counted = np.random.default_rng(list(owner.speaker.encode())), []
    with _store_of({"owner": made}) as store:
        for number in rng.choice(len(tries), _STRANGERS, replace=False):
            sound = robustness.surrounded(corpora.load(tries[number]), 1)
            counted.append(bool(_listen(store, sound.samples)))
            store.unlock()
    return counted


def _daily_locks(failures_an_hour: float) -> float:
    """Under the lockout rule, with failures at random times and nobody getting in to clear them."""
    rng = np.random.default_rng(0)
    times = rng.uniform(0, _DAYS * 86400, round(failures_an_hour * 24 * _DAYS))
    failures: list[float] = []
    locks = 0
    for now in sorted(times.tolist()):
        if not lockout.wait_after(failures, now):
            failures = [at for at in failures if at > now - lockout.FADE_SECONDS] + [now]
            locks += lockout.wait_after(failures, now) > 0
    return locks / _DAYS


@contextmanager
def _store_of(household: Mapping[str, Voiceprint]) -> Iterator[pocketsv.Store]:
    with tempfile.TemporaryDirectory() as folder:
        store = pocketsv.Store(folder)
        with store.database.writing(create=True) as repository:
            for name, made in household.items():
                voiceprints.save(repository, Key(name), made)
        yield store


def _listen(store: pocketsv.Store, audio: Floats) -> list[pocketsv.Event]:
    listener = pocketsv.Listener(store, RATE)
    return listener.feed(audio) + listener.finish()


def _events(household: Mapping[str, Voiceprint], audio: Floats) -> list[pocketsv.Event]:
    with _store_of(household) as store:
        return _listen(store, audio)


def _joined(paths: Sequence[str]) -> Sound:
    return Sound(np.concatenate([files.read(path).samples for path in paths]), RATE)


def _owners() -> Iterator[list[str]]:
    tests = [r for r in manifest.read(corpora.ROOT / "free-speech/manifest.csv") if not r.enrols]
    talks = cycle(corpora.load(row).samples[RATE // 2 : 5 * RATE // 2] for row in tests)
    by_verify, among_words, differs, delays = 0, 0, [], []
    for made, sound in (pair for name in corpora.SETS for pair in robustness.owners(name, 1)):
        start, stop = conditions.phrase_ms(sound)
        audio = robustness.surrounded(sound, 2)
        events = [event for event in _events({"a": made}, audio.samples) if event.decision]
        accepted = scoring.verify(made, audio).accepted
        by_verify += accepted
        differs.append(accepted != bool(events))
        delays += [event.audio_seconds - 2 - stop / 1000 for event in events]
        # The end-pointer can miss a faint first or last consonant, which the HMM finds.
        edges = [round(1000 * edge) for edge in scoring.score(made, sound).state_edges]
        phrase = sound.between(min([start, *edges]) - 100, max([stop, *edges]) + 100).samples
        talk = next(talks)
        words = talk * (phrase.std() / talk.std())
        among_words += any(
            event.decision for event in _events({"a": made}, np.concatenate((words, phrase, words)))
        )
    yield [
        "Owners' decisions that differ from `verify`'s on the same audio",
        f"{percent(float(np.mean(differs)))}% of {len(differs)}",
    ]
    yield [
        "Accepted with other words 0.1 s before and after, of those that `verify` accepts alone",
        f"{percent(among_words / by_verify)}%",
    ]
    median, late = np.median(delays), np.mean(np.greater(delays, 0.401))
    yield [
        "Audio heard after the phrase's end, before the accept",
        f"median {median:.2f} s; over 0.4 s in {percent(float(late))}%",
    ]


def _chance_openings() -> Iterator[list[str]]:
    """A household of each set hears free speech, noise, and a third of what the other sets say."""
    talk = [row.path for row in manifest.read(corpora.ROOT / "free-speech/manifest.csv")]
    opened = counted = 0
    hours = 0.0
    for name in corpora.SETS:
        others = [r.path for s in corpora.SETS if s != name for r in corpora.passwords(s)[::3]]
        everyone = list(_enrolled(name, _HOUSEHOLDS * _PEOPLE).values())[:_PEOPLE]
        sound = _joined([*talk, *map(str, corpora.noises()), *others])
        events, own_hours = _overheard(everyone, sound)
        opened += sum(event.decision.accepted for event in events)
        counted += sum(not event.decision.accepted for event in events)
        hours += own_hours
    bound = chi2.ppf(0.95, 2 * opened + 2) / 2 / hours * 100
    yield [
        "Openings by other speech and noise, for a household of four",
        f"{opened} in {hours:.0f} hours; under {bound:.1f} in 100 hours at 95% confidence",
    ]
    yield ["Failures charged by that audio", f"{counted / hours:.2f} an hour"]


def _overheard(everyone: list[Voiceprint], sound: Sound) -> tuple[list[pocketsv.Event], float]:
    """The events of random households that each hear `sound`, and the hours that they heard."""
    order, events = np.random.default_rng(0).permutation(len(everyone) // _PEOPLE * _PEOPLE), []
    for members in order.reshape(-1, _PEOPLE):
        with _store_of({str(n): everyone[n] for n in members}) as store:
            listener = pocketsv.Listener(store, RATE)
            for at in range(0, len(sound.samples), RATE):
                if found := listener.feed(sound.samples[at : at + RATE]):
                    events += found
                    store.unlock()
    return events, len(order) // _PEOPLE * sound.seconds / 3600
