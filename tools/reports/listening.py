"""Listening: the owners whom it finds, and what other sound does to it."""

import tempfile
from collections.abc import Iterator, Mapping
from itertools import cycle

import numpy as np
from scipy.stats import chi2

import pocketsv
from pocketsv.arrays import Floats, Ints
from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation import manifest
from pocketsv.recipes import phrase_spotting
from pocketsv.recipes.pocket import Pocket
from tools import conditions, corpora
from tools.reports import robustness
from tools.reports.pages import percent, write_table
from tools.reports.pocket import natural
from tools.training.corpus import RATE

_WINDOW_FRAMES, _OVERLAP_FRAMES = 400, 100


def write() -> None:
    write_table("accuracy.md", "listening", [["Listening", ""], *_owners(), *_chance_openings()])


def _events(household: Mapping[str, Voiceprint], audio: Floats) -> list[pocketsv.Event]:
    with tempfile.TemporaryDirectory() as folder:
        store = pocketsv.Store(folder)
        with store.database.writing(create=True) as connection:
            for name, made in household.items():
                store.roster.save(connection, name, made)
        listener = pocketsv.Listener(store, RATE)
        return listener.feed(audio) + listener.finish()


def _owners() -> Iterator[list[str]]:
    tests = [r for r in manifest.read(corpora.ROOT / "free-speech/manifest.csv") if not r.enrols]
    talks = cycle(corpora.load(row).samples[RATE // 2 : 5 * RATE // 2] for row in tests)
    by_verify, alone, among_words, delays = 0, 0, 0, []
    for made, sound in (pair for name in corpora.SETS for pair in robustness.owners(name, 1)):
        by_verify += scoring.verify(made, sound).accepted
        start, stop = conditions.phrase_ms(sound)
        events = [
            e for e in _events({"a": made}, robustness.surrounded(sound, 2).samples) if e.decision
        ]
        alone += bool(events)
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
    """Each set's households of four hear free speech, noise, and all that the other sets say."""
    talk = [row.path for row in manifest.read(corpora.ROOT / "free-speech/manifest.csv")]
    opened = counted = 0
    hours = 0.0
    for name in corpora.SETS:
        others = [r.path for s in corpora.SETS if s != name for r in corpora.passwords(s)]
        paths = [*talk, *map(str, corpora.noises()), *others]
        sound = Sound(np.concatenate([files.read(path).samples for path in paths]), RATE)
        everyone = [made for made in natural(name).voiceprints.values() if made]
        order = np.random.default_rng(0).permutation(len(everyone) // 4 * 4).reshape(-1, 4)
        for suspects in _suspect_stretches(everyone, order, sound):
            events = _events(*suspects)
            opened += sum(event.decision.accepted for event in events)
            counted += sum(not event.decision.accepted for event in events)
        hours += len(order) * sound.seconds / 3600
    bound = chi2.ppf(0.95, 2 * opened + 2) / 2 / hours * 100
    yield [
        "Openings by other speech and noise, for a household of four",
        f"{opened} in {hours:.0f} hours; under {bound:.1f} in 100 hours at 95% confidence",
    ]
    yield ["Failures charged by that audio", f"{counted / hours:.2f} an hour"]


def _suspect_stretches(
    everyone: list[Voiceprint], households: Ints, sound: Sound
) -> Iterator[tuple[dict[str, Voiceprint], Floats]]:
    """A real listener hears each stretch in which a phrase might be spotted, to save hours."""
    rows = Pocket().front_end(RATE).feed(sound.samples, last=True)
    for members in households:
        models, heard_ms = [everyone[n].model.phrase for n in members], 0
        for at in range(0, len(rows), _WINDOW_FRAMES - _OVERLAP_FRAMES):
            if phrase_spotting.best_fit(models, rows[at : at + _WINDOW_FRAMES]):
                start, stop = (Pocket.frame_ms * f for f in (at, at + _WINDOW_FRAMES))
                stretch = sound.between(max(start - 1000, heard_ms), heard_ms := stop + 500)
                yield {str(n): everyone[n] for n in members}, stretch.samples
