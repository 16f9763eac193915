"""The speech-to-text service behind the proxy."""

import json
import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import AsrProgram, Describe, Info

from pocketsv import private_files
from pocketsv.errors import Error
from pocketsv.server.addresses import Address
from pocketsv.server.pcm import Format
from pocketsv.server.protocol import Peer, ProtocolError, well_formed
from pocketsv.server.refreshed import Refreshed

_CONNECT_SECONDS = 3
_CHUNK_MS = 100
_REMEMBERED = "speech-to-text.json"


class UpstreamError(Error):
    """It is down or slow, or it failed."""


class Upstream:
    def __init__(
        self, address: Address, timeout: float, folder: str, warn: Callable[[str], None]
    ) -> None:
        self._address, self._timeout, self._warn = address, timeout, warn
        # Home Assistant reads the languages once, as it starts, when the upstream may not be up.
        self._file = Path(os.path.join(folder, _REMEMBERED))
        self._is_down = False
        remembered = None
        with suppress(OSError, ProtocolError), well_formed():
            remembered = _program_in(json.loads(self._file.read_bytes()))
        self.program: Refreshed[AsrProgram | None] = Refreshed(remembered, self._describe)

    def transcribe(self, request: Transcribe, audio_format: Format, audio: bytes) -> Transcript:
        with closing(self.begin(request, audio_format)) as transcription:
            return transcription.finish(audio)

    def begin(self, request: Transcribe, audio_format: Format) -> "Transcription":
        return Transcription(_Exchange(self._address, self._timeout), request, audio_format)

    def _describe(self, last: AsrProgram | None) -> AsrProgram | None:
        try:
            with closing(_Exchange(self._address, _CONNECT_SECONDS)) as exchange, exchange.timed():
                exchange.peer.write(Describe())
                while not Info.is_type((event := exchange.read()).type):
                    pass
                if not event.data.get("asr"):
                    raise ProtocolError("it offers no speech-to-text")
                with well_formed():
                    program = _program_in(event.data["asr"][0])
        except UpstreamError as error:
            if not self._is_down:
                self._warn(str(error))
            self._is_down = True
            return last
        self._is_down = False
        if program != last:
            with suppress(Error):
                private_files.write(self._file, json.dumps(program.to_dict()).encode())
        return program


class Transcription:
    def __init__(self, exchange: "_Exchange", request: Transcribe, audio_format: Format) -> None:
        self._exchange, self._format = exchange, audio_format
        self._opening = [request.event(), AudioStart(*audio_format).event()]

    def feed(self, audio: bytes) -> Transcript | None:
        """For an upstream that finds the command's end by itself, and answers then."""
        with self._exchange.translating():
            # Read first: one that has answered and hung up cannot be written to.
            while self._exchange.peer.has_sent():
                if transcript := self._read():
                    return transcript
            try:
                self._send(audio)
            except ConnectionError:  # it may have done so just now
                return self._await_transcript()
        return None

    def finish(self, audio: bytes = b"") -> Transcript:
        with self._exchange.timed():
            with suppress(ConnectionError):  # what it answered can still be read
                self._send(audio)
                self._exchange.peer.write(AudioStop())
            return self._await_transcript()

    def close(self) -> None:
        self._exchange.close()

    def _send(self, audio: bytes) -> None:
        while self._opening:
            self._exchange.peer.write(self._opening.pop(0))
        size = self._format.bytes_in(_CHUNK_MS)
        for at in range(0, len(audio), size):
            self._exchange.peer.write(AudioChunk(*self._format, audio[at : at + size]))

    def _await_transcript(self) -> Transcript:
        while not (transcript := self._read()):
            pass
        return transcript

    def _read(self) -> Transcript | None:
        event = self._exchange.read()
        if not Transcript.is_type(event.type):
            return None
        if not isinstance(text := event.data.get("text"), str):
            raise ProtocolError("its transcript has no text")
        return Transcript(text, event.data.get("context"), event.data.get("language"))


class _Exchange:
    """One connection, on which every failure is an UpstreamError."""

    def __init__(self, address: Address, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._expired = False
        with self.translating():
            connected = socket.create_connection(address, _CONNECT_SECONDS)
            self.peer = Peer(connected, address.host, timeout + 1)

    def read(self) -> Event:
        if (event := self.peer.read()) is None:
            raise ProtocolError("it hung up")
        if event.type == "error":
            raise ProtocolError(f"it said: {event.data.get('text')!s:.200}")
        return event

    def close(self) -> None:
        self.peer.close()

    @contextmanager
    def timed(self) -> Iterator[None]:
        """The socket's own timeout would start again with each byte."""
        timer = threading.Timer(self._timeout, self._expire)
        timer.start()
        try:
            with self.translating():
                yield
        finally:
            timer.cancel()

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ProtocolError) as error:
            cause = getattr(error, "strerror", None) or error
            problem = f"took over {self._timeout:g} s" if self._expired else f"failed ({cause})"
            raise UpstreamError(
                f"the speech-to-text service at {self._address} {problem}: check it"
            ) from error

    def _expire(self) -> None:
        self._expired = True
        self.peer.interrupt()


def _program_in(fields: dict[str, object]) -> AsrProgram:
    program: AsrProgram = AsrProgram.from_dict(fields)
    return program
