"""Every command and library call at its usual size and at ten times it, at 16 and 48 kHz."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

import pocketsv
from pocketsv.device.budget import peak_bytes
from pocketsv.device.workload import wavering
from pocketsv.profiles import amount
from tools import answers, corpora, serving
from tools.benchmarks.speed import COMMAND, sentences
from tools.benchmarks.timing import Job, command, interleaved, milliseconds
from tools.training.corpus import RATE

_FORMAT_1 = Path(__file__).parents[2] / "tests/data/format-1/lived-in/store"
_FORMAT_1_COLUMNS = {
    "voiceprints": "recipe, free_speech, takes, enrolled, model",
    "takes": "recordings",
    "sketches": "kind, sketch, checksum",
    "digests": "digest",
}


def table(folder: Path) -> list[list[str]]:
    rows: dict[str, list[str]] = {}
    for rate in (16000, 48000):
        small, big = (_jobs(folder, rate, scale) for scale in (1, 10))
        for (name, usual), (_, large) in zip(small, big, strict=True):
            time = interleaved({"usual": usual, "large": large}, rounds=3)
            cells = rows.setdefault(name, [])
            cells.append(f"{milliseconds(time['usual'])}, x{time['large'] / time['usual']:.1f}")
            if rate == 48000:
                peaks = (
                    []
                    if name.startswith("`pocketsv ")
                    else [peak_bytes(job) for job in (usual, large)]
                )
                cells.append(
                    f"{amount('memory', peaks[0])}, x{peaks[1] / peaks[0]:.1f}" if peaks else ""
                )
    return [
        ["Job, and what grows", "16 kHz", "48 kHz", "Memory at 48 kHz"],
        *([name, *cells] for name, cells in rows.items()),
    ]


def _varied(sounds: list[pocketsv.Sound], times: int) -> list[pocketsv.Sound]:
    """Enrolment refuses copies."""
    return [*sounds, *(wavering(sound, n / 8 - 1) for n in range(times - 1) for sound in sounds)]


def _jobs(parent: Path, rate: int, scale: int) -> Iterator[tuple[str, Job]]:
    (folder := parent / f"{rate}-{scale}").mkdir()
    *takes, test = (pocketsv.Sound(s, RATE).resampled(rate) for s in sentences(2)[:6])
    long_test = pocketsv.Sound(np.tile(test.samples, scale), rate)
    reading = pocketsv.Sound(
        soundfile.read(corpora.ROOT / "free-speech/1089/enroll-1.opus", dtype="float32")[0], RATE
    )
    talk = _varied([reading.resampled(rate)], 2)
    many_takes, much_talk = _varied(takes, scale), _varied(talk[:1], 2 * scale)
    for recipe in ("pocket", "siohan"):
        voiceprint = pocketsv.enroll(takes, recipe=recipe)
        yield f"`verify`, {recipe}: 2 s of audio", partial(pocketsv.verify, voiceprint, long_test)
        yield f"`enroll`, {recipe}: 5 takes", partial(pocketsv.enroll, many_takes, recipe=recipe)
    for recipe in ("pocket", "zamalloa"):
        free = pocketsv.Store(folder / recipe, volatile=True)
        free.enroll("a", talk, recipe=recipe, free_speech=True)
        yield (
            f"Free-speech `enroll`, {recipe}: 20 s",
            partial(pocketsv.enroll, much_talk, recipe=recipe, free_speech=True),
        )
        yield (
            f"Free-speech `identify`, {recipe}: 2 s",
            partial(free.identify, long_test, free_speech=True),
        )

    store = pocketsv.Store(folder / "store", volatile=True)
    for number in range(4 * scale):
        store.enroll(str(number), takes)
    store.export(export := folder / "export")

    def identify() -> None:
        store.unlock()
        store.identify(test)

    yield "`Store.identify`: 4 voiceprints", identify
    yield (
        "`Listener.feed`: 4 voiceprints",
        lambda: pocketsv.Listener(store, rate).feed(talk[0].samples),
    )

    yield from _upgrades(folder, takes, scale)
    yield from _challenge(folder, rate, scale)
    yield from _served(folder, takes, talk, scale)

    files = [folder / f"{number}.wav" for number in range(6)]
    for path, sound in zip(files, [*takes, long_test], strict=True):
        soundfile.write(path, *sound)
    take_files = [folder / f"take-{number}.wav" for number in range(len(many_takes))]
    for path, sound in zip(take_files, many_takes, strict=True):
        soundfile.write(path, *sound)
    lines = ["path,speaker,phrase,role"]
    for number in range(3 * scale):
        for index, take in enumerate(files[:4]):
            copy = shutil.copy(take, folder / f"{number}-{index}.wav")
            lines.append(f"{copy},{number},p{number // 3},{'test' if index == 3 else 'enroll'}")
    (folder / "manifest.csv").write_text("\n".join(lines))
    commands: dict[str, list[object]] = {
        "enroll`: 5 takes": ["enroll", "0", "--replace", "--volatile", *take_files],
        "verify`: 2 s of audio": ["verify", "1", files[5]],
        "score`: 1 file": ["score", "1", *files[:1] * scale],
        "list`: 4 voiceprints": ["list"],
        "history`: 4 voiceprints": ["history"],
        "export`: 4 voiceprints": ["export", folder / "again", "--replace"],
        "import`: 4 voiceprints": ["import", export, "--replace", "--volatile"],
        "doctor`: 4 voiceprints": ["doctor", "--no-microphone"],
        "evaluate`: 12 rows": ["evaluate", folder / "manifest.csv"],
    }
    for name, words in commands.items():
        yield (
            f"`pocketsv {name}",
            command(COMMAND, *words, f"--store={store.path}", statuses=(0, 1)),
        )


def _restoring(store: pocketsv.Store, job: Job) -> Job:
    """Each run meets the store as it is now."""
    file = Path(store.database.file)
    before = file.read_bytes()
    return lambda: (file.write_bytes(before), job())


def _upgrades(folder: Path, takes: list[pocketsv.Sound], scale: int) -> Iterator[tuple[str, Job]]:
    store = pocketsv.Store(folder / "convert", volatile=True)
    for number in range(scale):
        store.enroll(str(number), takes, recipe="siohan")
    convert = _restoring(store, partial(store.convert, recipe="pocket"))
    yield "`Store.convert` to pocket: 1 voiceprint", convert

    old = pocketsv.Store(shutil.copytree(_FORMAT_1, folder / "format-1"), volatile=True)
    with closing(sqlite3.connect(old.database.file)) as connection, connection:
        for number, (table, columns) in product(range(1, scale), _FORMAT_1_COLUMNS.items()):
            connection.execute(
                f"INSERT INTO {table} (name, {columns}) SELECT name || ?, {columns} FROM {table}"
                " WHERE name IN ('ada', 'bo', 'cy')",
                (str(number),),
            )
    yield "The migration from format 1: 3 people", _restoring(old, old.unlock)


def _challenge(folder: Path, rate: int, scale: int) -> Iterator[tuple[str, Job]]:
    speaker, store = answers.speakers("digits")[0], pocketsv.Store(folder / "words", volatile=True)
    takes = {w: [corpora.load(r).resampled(rate) for r in speaker.takes(w)] for w in speaker.words}
    store.enroll_words("a", takes)
    rng = np.random.default_rng(0)

    def answer() -> None:
        challenge = store.challenge("a")
        said = speaker.saying(challenge.words, rng).resampled(rate)
        store.answer(challenge, np.tile(said.samples, scale), rate)

    yield "A challenge and its answer: 4 words", _restoring(store, answer)


def _served(
    folder: Path, takes: list[pocketsv.Sound], talk: list[pocketsv.Sound], scale: int
) -> Iterator[tuple[str, Job]]:
    store = pocketsv.Store(folder / "served", volatile=True)
    store.enroll("a", takes)
    store.enroll("b", talk, free_speech=True)
    samples = talk[0].resampled(RATE).samples
    with (
        serving.StandInAsr() as asr,
        serving.Serving("--store", store.path, "--asr", asr.uri) as server,
    ):
        heard, said = (np.resize(samples, seconds * scale * RATE) for seconds in (10, 2))
        yield "`pocketsv serve`, waking: 10 s of talk", partial(serving.detect, server.uri, heard)
        yield "`pocketsv serve`, the proxy: 2 s", partial(serving.transcribe, server.uri, said)
