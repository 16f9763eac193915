"""What a real `pocketsv serve` costs, and how soon it answers, over loopback."""

import asyncio
import tempfile
import time
from collections.abc import Iterator, Sequence

import numpy as np
from wyoming.audio import AudioStart
from wyoming.client import AsyncClient
from wyoming.wake import Detect

import pocketsv
from pocketsv.arrays import Floats
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora, serving
from tools.reports import robustness
from tools.reports.pages import write_table
from tools.serving import RATE

_PEOPLE, _SATELLITES, _SECONDS = 4, 10, 20
_HOURS = 3


def write() -> None:
    rows = conditions.clean(corpora.passwords("english"))
    talk = np.concatenate(corpora.talk())
    table = [["A household of four", "`anyone`", "`household`"]]
    columns = []
    for model in ("anyone", "household"):
        with tempfile.TemporaryDirectory() as folder:
            tests = _enrol(pocketsv.Store(folder, volatile=True), rows, wake=model == "anyone")
            with serving.Serving("--store", folder) as server:
                columns.append(dict(_measure(server, model, tests, talk, folder)))
    table += [[name, *(column[name] for column in columns)] for name in columns[0]]
    write_table("home-assistant.md", "load", table)


def _enrol(store: pocketsv.Store, rows: Sequence[Row], wake: bool) -> list[Row]:
    """The first people whose takes pass. Gives their tests."""
    phrase, tests = next(row.phrase for row in rows if row.enrols), []
    for speaker in dict.fromkeys(row.speaker for row in rows):
        own = [row for row in rows if (row.speaker, row.phrase) == (speaker, phrase)]
        try:
            store.enroll(speaker, [corpora.load(row) for row in own if row.enrols], wake=wake)
        except pocketsv.TakeError:
            continue
        tests += [row for row in own if not row.enrols]
        if len(store.list()) == _PEOPLE:
            break
    return tests


def _measure(
    server: serving.Serving, model: str, tests: Sequence[Row], talk: Floats, folder: str
) -> Iterator[tuple[str, str]]:
    delays = []
    for row in tests:
        delays += asyncio.run(_delay(server.uri, model, row))
        pocketsv.Store(folder).unlock()
    yield "From the phrase's end to the detection, median", f"{np.median(delays):.2f} s"

    size = _SECONDS * RATE
    quiet = np.random.default_rng(0).normal(0, 1e-3, size).astype(np.float32)
    talks = [talk[number * size :][:size] for number in range(_SATELLITES)]
    for name, sounds in (("in quiet", [quiet] * _SATELLITES), ("all hearing talk", talks)):
        before = server.cpu_seconds()
        asyncio.run(_at_once(server.uri, model, sounds))
        share = (server.cpu_seconds() - before) / _SECONDS
        yield f"Ten satellites, {name}", f"{share:.2f} of a core"

    sizes = asyncio.run(_resident_over_hours(server, model, talk))
    yield (
        f"Resident after ten minutes of talk on one connection; after {_HOURS} hours",
        "; ".join(f"{size / 2**20:.1f} MiB" for size in sizes),
    )


async def _delay(uri: str, model: str, row: Row) -> list[float]:
    """None where there was no detection."""
    sound = corpora.load(row)
    async with serving.connected(uri) as client:
        await _open(client, model)
        began = time.monotonic()
        samples = robustness.surrounded(sound, 1).samples
        speaking = asyncio.create_task(serving.in_real_time(client, samples, began))
        answer = asyncio.create_task(client.read_event())
        await asyncio.wait((speaking, answer), return_when=asyncio.FIRST_COMPLETED)
        delay = time.monotonic() - began - 1 - conditions.phrase_ms(sound)[1] / 1000
        speaking.cancel()
        return [] if answer.cancel() else [delay]


async def _at_once(uri: str, model: str, sounds: Sequence[Floats]) -> None:
    async def satellite(number: int) -> None:
        async with serving.connected(uri) as client:
            await _open(client, model)
            # Real satellites are out of step, so that each chunk wakes the server by itself.
            await serving.in_real_time(client, sounds[number], time.monotonic() + 0.011 * number)

    await asyncio.gather(*map(satellite, range(len(sounds))))


async def _resident_over_hours(server: serving.Serving, model: str, talk: Floats) -> list[int]:
    seconds, sizes = list(serving.chunks(talk, 1000)), []
    async with serving.connected(server.uri) as client:
        await _open(client, model)
        for span in (range(600), range(600, 3600 * _HOURS)):
            for second in span:
                await client.write_event(seconds[second % len(seconds)].event())
            await serving.answers_so_far(client)
            sizes.append(server.resident_bytes())
    return sizes


async def _open(client: AsyncClient, model: str) -> None:
    await client.write_event(Detect([model]).event())
    await client.write_event(AudioStart(RATE, 2, 1).event())
