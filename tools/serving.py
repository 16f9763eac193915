"""A running `pocketsv serve` and its peers, for the tests, the reports and Home Assistant's rig."""

import asyncio
import json
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncClient
from wyoming.event import Event, Eventable
from wyoming.info import AsrModel, AsrProgram, Attribution, Info
from wyoming.server import AsyncEventHandler, AsyncTcpServer
from wyoming.wake import Detect

from pocketsv.arrays import Floats

RATE = 16000
MOSQUITTO = "/usr/sbin/mosquitto"
_PATIENCE_SECONDS = 60


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Printing:
    """A process, with the lines that it prints as they come."""

    def __init__(self, command: Sequence[object], **options: Any) -> None:
        self.process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, text=True, **options
        )
        self._lines: queue.Queue[str] = queue.Queue()
        threading.Thread(target=self._collect, daemon=True).start()

    def line(self) -> str:
        if not (line := self._lines.get(timeout=_PATIENCE_SECONDS)):
            raise EOFError(f"{self.process.args!r} has ended")
        return line

    def wait_for(self, text: str) -> str:
        while text not in (line := self.line()):
            pass
        return line

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _collect(self) -> None:
        for line in [] if self.process.stdout is None else self.process.stdout:
            self._lines.put(line)
        self._lines.put("")


class Serving(Printing):
    def __init__(
        self, *arguments: object, python: Sequence[str] = ("-m", "pocketsv"), **options: Any
    ) -> None:
        command = [sys.executable, *python, "serve", "--uri=tcp://127.0.0.1:0", *arguments]
        super().__init__(command, **options)
        self.uri: str = self.event()["message"]
        self.port = int(self.uri.rpartition(":")[2])

    def event(self) -> Any:
        return json.loads(self.line())

    def cpu_seconds(self) -> float:
        ticks = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return sum(map(int, ticks)) / 100

    def resident_bytes(self) -> int:
        return 4096 * int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1])


class Mosquitto(Printing):
    def __init__(self, folder: Path, port: int = 0, settings: str = "allow_anonymous true") -> None:
        self.port = port or free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        # As root it would become another user, who cannot read the folder.
        config = f"user root\nlistener {self.port} 127.0.0.1\n{settings}\n"
        (folder / "mosquitto.conf").write_text(config)
        command = [MOSQUITTO, "-v", "-c", folder / "mosquitto.conf"]
        super().__init__(command, stderr=subprocess.STDOUT)
        self.wait_for("running")


class StandInAsr:
    """A speech-to-text service that keeps what it hears, and answers `text`."""

    def __init__(self, port: int = 0) -> None:
        self.port = port or free_port()
        self.uri = f"tcp://127.0.0.1:{self.port}"
        self.text: str | None = "turn on the light"  # None never answers
        self.ends_after_bytes: int | None = None  # if set, it finds a command's end by itself
        self.heard: list[bytearray] = []
        self.requests: list[Transcribe] = []
        self._server = AsyncTcpServer("127.0.0.1", self.port)
        self._loop = asyncio.new_event_loop()
        self._loop.run_until_complete(self._server.start(partial(_AsrHandler, self)))
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def stop(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.stop(), self._loop).result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def info(self) -> Info:
        maker = Attribution("nobody", "")
        model = AsrModel("stand-in", maker, True, None, None, ["en", "de"])
        program = AsrProgram("stand-in", maker, True, None, None, [model])
        program.requires_external_vad = self.ends_after_bytes is None
        return Info(asr=[program])


class _AsrHandler(AsyncEventHandler):
    def __init__(self, asr: StandInAsr, *streams: Any) -> None:
        super().__init__(*streams)
        self._asr, self._audio = asr, bytearray()

    async def handle_event(self, event: Event) -> bool:
        asr = self._asr
        if event.type == "describe":
            await self.write_event(asr.info().event())
        elif event.type == "transcribe":
            asr.requests.append(Transcribe.from_event(event))
            asr.heard.append(self._audio)
        self._audio += event.payload or b""
        has_ended = asr.ends_after_bytes is not None and len(self._audio) >= asr.ends_after_bytes
        if (event.type == "audio-stop" or has_ended) and asr.text is not None:
            await self.write_event(Transcript(asr.text).event())
            return False
        return True


def pcm(samples: Floats) -> bytes:
    return bytes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())


def chunks(samples: Floats, ms: int = 10) -> Iterator[AudioChunk]:
    """As Home Assistant cuts them."""
    data, size = pcm(samples), 2 * RATE * ms // 1000
    for at in range(0, len(data), size):
        yield AudioChunk(RATE, 2, 1, data[at : at + size], at * ms // size)


@asynccontextmanager
async def connected(uri: str) -> AsyncIterator[AsyncClient]:
    client = AsyncClient.from_uri(uri, read_timeout=_PATIENCE_SECONDS)
    await client.connect()
    try:
        yield client
    finally:
        with suppress(ConnectionError):
            await client.disconnect()


async def answers_so_far(client: AsyncClient, sent: Iterable[Eventable] = ()) -> list[Event]:
    """Once the server has dealt with all that was sent, or has hung up."""
    for event in sent:
        await client.write_event(event.event())
    await client.write_event(Event("ping"))
    answers = []
    while (answer := await client.read_event()) and answer.type != "pong":
        answers.append(answer)
    return answers


def exchange(uri: str, sent: Iterable[Eventable]) -> list[Event]:
    async def run() -> list[Event]:
        async with connected(uri) as client:
            return await answers_so_far(client, sent)

    return asyncio.run(run())


def detect(uri: str, samples: Floats, *names: str) -> list[Event]:
    opening = (Detect(list(names) or None), AudioStart(RATE, 2, 1))
    return exchange(uri, [*opening, *chunks(samples), AudioStop()])


def transcribe(uri: str, samples: Floats) -> Event:
    opening = (Transcribe(language="en"), AudioStart(RATE, 2, 1))
    (answer,) = exchange(uri, [*opening, *chunks(samples), AudioStop()])
    return answer


async def in_real_time(client: AsyncClient, samples: Floats, began: float) -> None:
    """Each chunk is sent when a microphone that started at `began` would have it whole."""
    for number, chunk in enumerate(chunks(samples), 1):
        await asyncio.sleep(began + number / 100 - time.monotonic())
        await client.write_event(chunk.event())
