"""The client's side of `enroll --via-server`: a satellite, as a source of audio."""

from typing import NamedTuple

import numpy as np
from wyoming.event import Event

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.errors import MicrophoneError
from pocketsv.server import enrolment_socket


class Choice(NamedTuple):
    host: str
    is_command: bool  # it wakes on the device, and sends each command by itself
    peak_db: int  # in the last few seconds


class SatelliteMicrophone:
    def __init__(self, folder: str) -> None:
        if (server := enrolment_socket.connect(folder)) is None:
            raise MicrophoneError(
                f"no `pocketsv serve` is running on the store {folder}: start it, and enrol on"
                " the same machine"
            )
        self._server = server
        self.rate = 0
        self._ahead: Floats | None = None

    def choices(self) -> list[Choice]:
        return [Choice(*fields) for fields in self._receive(Event("list")).data["choices"]]

    def choose(self, number: int) -> None:
        """From the last `choices`. From now until `close`, no satellite is acted on."""
        self._receive(Event("choose", {"number": number}))

    def wait_for_audio(self) -> None:
        """Until then the rate is not known."""
        self._ahead = self.read()

    def read(self) -> Floats:
        """No samples at the end of each command."""
        block, self._ahead = self._ahead, None
        if block is None:
            event = self._receive()
            self.rate, block = event.data["rate"], np.frombuffer(event.payload or b"", np.float32)
        return block

    def next_command(self) -> Sound:
        blocks = [self.read()]
        while len(blocks[-1]):
            blocks.append(self.read())
        return Sound(np.concatenate(blocks), self.rate)

    def close(self) -> None:
        self._server.close()

    def _receive(self, request: Event | None = None) -> Event:
        try:
            if request:
                self._server.write(request)
            event = self._server.read()
        except OSError:
            event = None
        if event is None or event.type == "error":
            cause = event.data["text"] if event else "the server hung up: start again"
            raise MicrophoneError(f"nothing was enrolled, since {cause}")
        return event
