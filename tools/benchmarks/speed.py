"""pocketsv's speed targets, on real recordings."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

import pocketsv
from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine.household import Member, identify, members_of
from tools import conditions, corpora
from tools.benchmarks import peers
from tools.benchmarks.ratios import Ratio
from tools.benchmarks.timing import Job, command, interleaved
from tools.reports import phrases
from tools.training.corpus import RATE

COMMAND = Path(sys.executable).with_name("pocketsv")


def sentences(speaker: int) -> list[Floats]:
    """An `english` speaker's five takes, then five tests: 2 s around the sentence in each."""
    rows = [
        r
        for r in corpora.passwords("english")
        if (r.speaker, r.phrase, r.condition) == (f"s{speaker:02}", "eleven-oclock", "clean")
    ]
    cut = []
    fade = (8 * np.hanning(2 * RATE)).clip(max=1).astype(np.float32)  # the cut may fall on a noise
    for sound in map(corpora.load, sorted(rows, key=lambda row: not row.enrols)):
        middle = sum(conditions.phrase_ms(sound)) * RATE // 2000
        cut.append(np.pad(sound.samples, RATE, "reflect")[middle : middle + 2 * RATE] * fade)
    return cut


def warm(others: Sequence[peers.Peer]) -> Iterator[Ratio]:
    takes, tests = np.split(np.array(sentences(2)), 2)
    voiceprint = pocketsv.enroll(takes, RATE)
    households = {
        "all different": {"owner": voiceprint, **_other_phrases(9)},
        "of one phrase": {str(n): pocketsv.enroll(sentences(n)[:5], RATE) for n in range(2, 22, 2)},
    }

    def identify_among(members: Sequence[Member], audio: Floats) -> None:
        identify(members, Sound(audio, RATE), limits.DEFAULT_FALSE_ACCEPT)

    def on_tests(job: Callable[[Floats], object]) -> Job:
        audio = cycle(tests)
        return lambda: job(next(audio))

    def peer_verify(peer: peers.Peer, enrolled: list[object], audio: Floats) -> float:
        return peer.compare(enrolled, peer.analyse(audio))

    jobs = {p.name: on_tests(partial(peer_verify, p, list(map(p.analyse, takes)))) for p in others}
    jobs["verify"] = on_tests(lambda audio: pocketsv.verify(voiceprint, audio, RATE))
    for kind, people in households.items():
        jobs[kind] = on_tests(partial(identify_among, members_of(people)))
    jobs["enroll"] = lambda: pocketsv.enroll(takes, RATE)
    jobs["CAM++ five"] = lambda: list(map(others[0].analyse, takes))
    time = interleaved(jobs, rounds=15, burst=5, warm_up=5)
    for peer, target in zip(others, ("25", "", "3"), strict=True):
        job, ratio = f"Warm `verify` of 2 s, against {peer.name}", time[peer.name] / time["verify"]
        yield Ratio(job, time["verify"], ratio, "times faster", target)
    once = interleaved({name: jobs[name] for name in ("CAM++", "verify")}, rounds=50)
    job = "The same, against CAM++, which has just filled the caches"
    yield Ratio(job, once["verify"], once["CAM++"] / once["verify"], "times faster", "15")
    job = "`enroll`, five 2 s takes, against CAM++"
    yield Ratio(job, time["enroll"], time["CAM++ five"] / time["enroll"], "times faster", "3")
    for kind, target in zip(households, ("1.5", ""), strict=True):
        job = f"`identify` among 10 voiceprints, {kind}"
        yield Ratio(job, time[kind], time[kind] / time["verify"], "verifications", target, True)


def _other_phrases(count: int) -> dict[str, pocketsv.Voiceprint]:
    rows = [r for name in ("arabic", "mandarin") for r in conditions.clean(corpora.passwords(name))]
    chosen = list(dict.fromkeys(row.phrase for row in rows))[:count]
    return {
        phrase: made
        for phrase in chosen
        for made in phrases.enrol_some([r for r in rows if r.phrase == phrase], 1).values()
    }


def cold(campplus: peers.Peer, folder: Path) -> Iterator[Ratio]:
    """Each attempt is accepted, so every guard runs, and the store is put back before each."""
    store = pocketsv.Store(folder / "cold", volatile=True)
    takes, tests = np.split(np.array(sentences(2)), 2)
    voiceprint = store.enroll("a", takes, RATE)
    test = next(test for test in tests if pocketsv.verify(voiceprint, test, RATE))
    enrolled = Path(store.database.file).read_bytes()
    soundfile.write(folder / "test.wav", test, RATE)
    np.save(folder / "enrolled.npy", campplus.analyse(takes[0]))
    python, in_store = sys.executable, f"--store={store.path}"
    time = interleaved(
        {
            "floor": command(python, "-c", "import numpy, soundfile"),
            "restore": lambda: Path(store.database.file).write_bytes(enrolled),
            "verify": command(COMMAND, "verify", "a", folder / "test.wav", in_store),
            "list": command(COMMAND, "list", in_store),
            "CAM++": command(
                python,
                Path(__file__).with_name("campplus.py"),
                campplus.model,
                folder / "enrolled.npy",
                folder / "test.wav",
            ),
        },
        rounds=20,
    )
    job, unit = "`pocketsv verify NAME FILE`, guards on", "times `import numpy, soundfile`"
    own = time["verify"]
    yield Ratio(job, own, own / time["floor"], unit, "1.4", True)
    yield Ratio("That command, against CAM++'s", own, time["CAM++"] / own, "times faster", "3")
    yield Ratio("`pocketsv list`", time["list"], time["list"] / time["floor"], unit, "", True)


def listening(folder: Path) -> Iterator[Ratio]:
    talk = np.concatenate(
        [
            soundfile.read(p, dtype="float32")[0]
            for p in sorted(corpora.ROOT.glob("free-speech/*/test-01.opus"))[:10]
        ]
    )
    quiet = np.random.default_rng(0).normal(0, 1e-3, 10 * len(talk)).astype(np.float32)
    store = pocketsv.Store(folder / "listening", volatile=True)

    def listen(audio: Floats) -> None:
        listener = pocketsv.Listener(store, RATE)
        for first in range(0, len(audio), RATE // 5):
            listener.feed(audio[first : first + RATE // 5])

    for people in range(1, 5):
        store.enroll(str(people), sentences(2 * people)[:5], RATE)
        if people in (1, 4):
            seconds = interleaved({"": partial(listen, talk)}, 5)[""] * RATE / len(talk)
            job = f"`listen`, a second of speech, {people} enrolled"
            yield Ratio(job, seconds, 1 / seconds, "times real time", "200")
    seconds = interleaved({"": partial(listen, quiet)}, 3)[""] * RATE / len(quiet)
    yield Ratio("`listen`, a second of quiet", seconds, 1 / seconds, "times real time", "1,000")
