"""The speech-to-text proxy, for households of four from `free-speech/`."""

import asyncio
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from wyoming.asr import Transcribe
from wyoming.audio import AudioStart, AudioStop

import pocketsv
from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row
from pocketsv.features.speech import Span
from pocketsv.server import command_filter, enrolled
from pocketsv.service.selection import Selection
from tools import conditions, corpora, serving
from tools.reports.pages import percent, write_table
from tools.serving import RATE

_RECIPES = ("pocket", "large")
_PEOPLE, _STRANGERS_TESTS, _TIMED = 4, 60, 20
_LENGTHS_MS = (3000, 1500)
_OTHER_MS, _PAUSE_MS = 2000, 400
_ROOM_SNR_DB = 15


def write() -> None:
    rows = manifest.read(corpora.ROOT / "free-speech/manifest.csv")
    columns = [_column(recipe, rows) for recipe in _RECIPES]
    table = [["", *(f"`{recipe}`" for recipe in _RECIPES)]]
    table += [[name, *(column[name] for column in columns)] for name in columns[0]]
    write_table("home-assistant.md", "proxy", table)


def _column(recipe: str, rows: Sequence[Row]) -> dict[str, str]:
    people = list(dict.fromkeys(row.speaker for row in rows if row.enrols))
    rng = np.random.default_rng(0)
    shares: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    strangers = [row for row in rows if row.speaker not in people]
    added: list[float] = []
    for names in rng.permutation(people).reshape(-1, _PEOPLE).tolist():
        with tempfile.TemporaryDirectory() as folder:
            store = pocketsv.Store(folder, volatile=True)
            for name in names:
                takes = [corpora.load(row) for row in rows if row.speaker == name and row.enrols]
                store.enroll(name, takes, recipe=recipe, free_speech=True)
            own = [row for row in rows if row.speaker in names and not row.enrols]
            others = [strangers[n] for n in rng.choice(len(strangers), _STRANGERS_TESTS, False)]
            household = enrolled.watch(store, Selection(), print).last
            for name, way, share in _outcomes(household, own, others):
                shares[name][way].append(share)
            added = added or _added_seconds(folder, own[:_TIMED])
    column = {
        name: " / ".join(percent(float(np.mean(way))) for way in ways.values())
        for name, ways in shares.items()
    }
    return {**column, "Time added to a 3 s command, median": f"{np.median(added):.3f} s"}


def _outcomes(
    household: enrolled.Enrolled, own: Sequence[Row], others: Sequence[Row]
) -> Iterator[tuple[str, str, float]]:
    def find(sound: Sound) -> command_filter.Command | None:
        return command_filter.find(household, sound, limits.DEFAULT_FALSE_ACCEPT)

    rooms = [conditions.measured_room(path, _ROOM_SNR_DB) for path in corpora.rooms(True)]
    for number, row in enumerate([*own, *others]):
        ways = {f"{ms}": corpora.load(row).between(0, ms) for ms in _LENGTHS_MS}
        for way, sound in {**ways, "moved": rooms[number % len(rooms)](row)}.items():
            command = find(sound)
            speaker = command and command.speaker
            if row in own:
                yield "Members' commands dropped, %", way, command is None
                yield "Members named rightly, %", way, speaker == row.speaker
            else:
                yield "Strangers stopped, %", way, command is None
                yield "Strangers named, %", way, speaker is not None

    for row, other in zip(own, others, strict=False):
        said, talk = corpora.load(row).samples, corpora.load(other).between(0, _OTHER_MS).samples
        talk = talk * (said.std() / talk.std())
        pause = np.zeros(_PAUSE_MS * RATE // 1000, np.float32)
        command = find(Sound(np.concatenate((talk, pause, said, pause, talk)), RATE))
        start = _OTHER_MS + _PAUSE_MS
        stop = start + 1000 * len(said) // RATE
        spans = Span(start, stop), Span(0, _OTHER_MS), Span(stop + _PAUSE_MS, stop + start)
        kept = [max(s.overlap(command.span_ms), 0) / s.length if command else 0 for s in spans]
        yield "Between a stranger's words: the member's audio kept, %", "", kept[0]
        yield "The stranger's left out, %", "", 1 - float(np.mean(kept[1:]))


def _added_seconds(folder: str, tests: Sequence[Row]) -> list[float]:
    """From `audio-stop` to the transcript, through a real server and an instant upstream."""

    async def wait(uri: str, sound: Sound) -> float:
        async with serving.connected(uri) as client:
            opening = Transcribe(), AudioStart(RATE, 2, 1)
            await serving.answers_so_far(client, [*opening, *serving.chunks(sound.samples)])
            began = time.monotonic()
            await client.write_event(AudioStop().event())
            await client.read_event()
            return time.monotonic() - began

    with (
        serving.StandInAsr() as asr,
        serving.Serving("--store", folder, "--asr", asr.uri) as server,
    ):
        return [asyncio.run(wait(server.uri, corpora.load(row))) for row in tests]
