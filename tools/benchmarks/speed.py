"""pocketsv's speed targets, on real recordings."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

import pocketsv
from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine.household import identify, members_of
from tools import conditions, corpora
from tools.benchmarks import peers
from tools.benchmarks.timing import Job, command, interleaved, milliseconds
from tools.training.corpus import RATE

COMMAND = Path(sys.executable).with_name("pocketsv")
Row = tuple[str, str, str, str]  # job, time, ratio, target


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


def warm(others: Sequence[peers.Peer]) -> Iterator[Row]:
    takes, tests = np.split(np.array(sentences(2)), 2)
    voiceprint = pocketsv.enroll(takes, RATE)
    household = {str(n): pocketsv.enroll(sentences(n)[:5], RATE) for n in range(2, 22, 2)}

    def on_tests(job: Callable[[Floats], object]) -> Job:
        audio = cycle(tests)
        return lambda: job(next(audio))

    def peer_verify(peer: peers.Peer, enrolled: list[object], audio: Floats) -> float:
        return peer.compare(enrolled, peer.analyse(audio))

    jobs = {p.name: on_tests(partial(peer_verify, p, list(map(p.analyse, takes)))) for p in others}
    jobs["verify"] = on_tests(lambda audio: pocketsv.verify(voiceprint, audio, RATE))
    members = members_of(household)
    jobs["identify"] = on_tests(lambda audio: identify(members, Sound(audio, RATE), 0.02))
    jobs["enroll"] = lambda: pocketsv.enroll(takes, RATE)
    jobs["CAM++ five"] = lambda: list(map(others[0].analyse, takes))
    time = interleaved(jobs, rounds=15, burst=5, warm_up=5)
    yield "`pocketsv.verify`, warm, 2 s", milliseconds(time["verify"]), "", ""
    for peer, target in zip(others, ("20", "", "3"), strict=True):
        yield (
            f"The same by {peer.name}",
            milliseconds(time[peer.name]),
            f"{time[peer.name] / time['verify']:.1f} times slower",
            target,
        )
    once = interleaved({name: jobs[name] for name in ("CAM++", "verify")}, rounds=50)
    yield (
        "One `verify`, just after CAM++ has filled the caches",
        milliseconds(once["verify"]),
        f"{once['CAM++'] / once['verify']:.1f} times faster than CAM++",
        "",
    )
    yield (
        "`enroll`, five 2 s takes",
        milliseconds(time["enroll"]),
        f"{time['CAM++ five'] / time['enroll']:.1f} times faster than CAM++",
        "3",
    )
    yield (
        "Identification, 10 voiceprints of one phrase",
        milliseconds(time["identify"]),
        f"{time['identify'] / time['verify']:.2f} verifications",
        "at most 2",
    )


def cold(campplus: peers.Peer, folder: Path) -> Iterator[Row]:
    """Each attempt is accepted, so every guard runs, and the store is put back before each."""
    *takes, test = sentences(2)[:6]
    store = pocketsv.Store(folder / "cold", volatile=True)
    store.enroll("a", takes, RATE)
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
    label = "`pocketsv verify NAME FILE`, cold, guards on"
    yield (
        label,
        milliseconds(time["verify"]),
        f"{time['verify'] / time['floor']:.2f} times `import numpy, soundfile`",
        "at most 1.4",
    )
    yield (
        "The same by CAM++",
        milliseconds(time["CAM++"]),
        f"{time['CAM++'] / time['verify']:.1f} times slower",
        "3",
    )
    yield (
        "`pocketsv list`",
        milliseconds(time["list"]),
        f"{time['list'] / time['floor']:.2f} times that import",
        "no numpy",
    )


def listening(folder: Path) -> Iterator[Row]:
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
            yield (
                f"`listen`, a second of speech, {people} enrolled",
                milliseconds(seconds),
                f"{1 / seconds:.0f} times real time",
                "200",
            )
    seconds = interleaved({"": partial(listen, quiet)}, 3)[""] * RATE / len(quiet)
    yield (
        "`listen`, a second of quiet",
        milliseconds(seconds),
        f"{1 / seconds:.0f} times real time",
        "1,000",
    )
