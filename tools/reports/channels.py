"""Whether the voice is found among several channels, and what more channels buy a stranger."""

import tempfile
from collections.abc import Callable, Sequence

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import Run
from pocketsv.features import rooms
from pocketsv.recipes import registry
from pocketsv.service import voiceprints
from pocketsv.service.listener import Listener
from pocketsv.service.store import Store
from pocketsv.storage.names import key_for
from tools import conditions, corpora
from tools.reports.pages import percent, write_table
from tools.reports.robustness import surrounded
from tools.training.corpus import RATE

_TESTS = 50  # of each set
_STRANGERS = 500


class Scene:
    """One take, and what else a device's channels may carry meanwhile."""

    def __init__(self, voice: Floats, talk: Floats, rng: np.random.Generator) -> None:
        self.voice, self._rng = voice, rng
        start = rng.integers(len(talk) - len(voice))
        self.playback = talk[start : start + len(voice)]

    def hiss(self, level: float) -> Floats:
        return self._rng.normal(0, level, len(self.voice)).astype(np.float32)

    def microphones(self) -> list[Floats]:
        """Four, each 20 dB fainter than the voice, with its own echoes and noise."""
        responses = [rooms.room_response(self._rng, RATE, 0.3, 6) for _ in range(4)]
        heard = [rooms.reverberate(self.voice, r)[: len(self.voice)] for r in responses]
        level = float(self.voice.std()) / 10
        return [each * level / each.std() + self.hiss(level / 20) for each in heard]

    def clicks(self) -> Floats:
        since = (np.arange(len(self.voice)) + self._rng.integers(RATE)) % (RATE // 2)
        return np.asarray(self.hiss(0.3) * np.exp(-since / 40) + self.hiss(1e-4), np.float32)


LAYOUTS: dict[str, Callable[[Scene], list[Floats]]] = {
    "The voice alone": lambda s: [s.voice],
    "The voice, four bare microphones, playback": lambda s: [s.voice, *s.microphones(), s.playback],
    "The voice, playback": lambda s: [s.voice, s.playback],
    "Playback, the voice": lambda s: [s.playback, s.voice],
    "Clicks, the voice": lambda s: [s.clicks(), s.voice],
    "Loud hiss, the voice": lambda s: [s.hiss(0.1), s.voice],
}


def _share_heard(tries: Sequence[tuple[Voiceprint, Floats]]) -> str:
    """By a `Listener`. It goes by the score, since the replay guard knows these takes again."""
    passed = []
    with tempfile.TemporaryDirectory() as folder:
        store = Store(folder, profile="none")
        for voiceprint, channels in tries:
            with store.database.writing(create=True) as repository:
                voiceprints.save(repository, key_for("owner", None), voiceprint)
            store.unlock()
            listener = Listener(store, RATE)
            decisions = [event.decision for event in listener.feed(channels) + listener.finish()]
            passed.append(any(each.score >= each.threshold for each in decisions))
    return percent(float(np.mean(passed)), 0)


def _share_in(tries: Sequence[tuple[Voiceprint, Floats]], digits: int = 1) -> str:
    accepted = [scoring.verify(voiceprint, each, RATE).accepted for voiceprint, each in tries]
    return percent(float(np.mean(accepted)), digits)


def _stacked(channels: Sequence[Floats]) -> Floats:
    longest = max(map(len, channels))
    return np.stack([np.pad(each, (0, longest - len(each))) for each in channels], axis=1)


def _columns(name: str, talk: Floats) -> tuple[list[str], list[str]]:
    rng, rows = np.random.default_rng(0), conditions.clean(corpora.passwords(name))
    takes = [row for row in rows if row.enrols]
    run = Run(takes, registry.choose(None), limits.DEFAULT_FALSE_ACCEPT, load=corpora.load)
    owners = [(row, made) for row, made in run.voiceprints.items() if made]
    tests: dict[str, dict[str, list[Row]]] = {}
    for row in rows:
        if not row.enrols:
            tests.setdefault(row.phrase, {}).setdefault(row.speaker, []).append(row)

    own = [(made, test) for row, made in owners for test in tests[row.phrase].get(row.speaker, ())]
    chosen = [(own[n][0], corpora.load(own[n][1])) for n in rng.permutation(len(own))[:_TESTS]]
    files = [(made, Scene(take.samples, talk, rng)) for made, take in chosen]
    streams = [(made, Scene(surrounded(take, 2).samples, talk, rng)) for made, take in chosen]
    accepted = [
        f"{_share_in([(made, _stacked(layout(scene))) for made, scene in files], 0)}"
        f" / {_share_heard([(made, _stacked(layout(scene))) for made, scene in streams])}"
        for layout in LAYOUTS.values()
    ]

    attacks = []
    for n in rng.integers(len(owners), size=_STRANGERS):
        row, made = owners[n]
        others = [t for who, t in tests[row.phrase].items() if who != row.speaker]
        others = [t for t in others if t[0].sex == row.sex]
        three = [others[m][rng.integers(len(others[m]))] for m in rng.permutation(len(others))[:3]]
        attacks.append((made, [corpora.load(test).samples for test in three]))
    return accepted, [_share_in([(v, _stacked(c[:n])) for v, c in attacks]) for n in (1, 3)]


def write(sets: Sequence[str] = ("english", "arabic")) -> None:
    speech = manifest.read(corpora.ROOT / "free-speech/manifest.csv")
    talk = np.concatenate([corpora.load(row).samples for row in speech if row.enrols][::4])
    owners, strangers = zip(*(_columns(name, talk) for name in sets), strict=True)
    names = [f"`{name}`" for name in sets]
    header = ["Owners accepted, %: `verify` / `listen`", *names]
    write_table("audio.md", "channels", [header, *zip(LAYOUTS, *owners, strict=True)])
    labels = ("One stranger", "Three, each on a channel")
    header = ["Strangers accepted, %", *names]
    write_table("audio.md", "strangers", [header, *zip(labels, *strangers, strict=True)])
