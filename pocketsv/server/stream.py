"""One client's audio, from `audio-start` to `audio-stop`."""

from abc import ABC, abstractmethod
from typing import ClassVar

from pocketsv.arrays import Floats
from pocketsv.server.context import Context
from pocketsv.server.pcm import Blocks, Format
from pocketsv.server.protocol import Peer


class Stream(ABC):
    """While somebody enrols through the server, its audio goes to the tap and nowhere else."""

    is_command: ClassVar[bool]

    def __init__(self, context: Context, peer: Peer, audio_format: Format) -> None:
        self._context, self._peer, self.format = context, peer, audio_format
        self._blocks = Blocks(audio_format)
        self._input = context.tap.open(peer.host, audio_format.rate, self.is_command)

    @abstractmethod
    def feed(self, audio: bytes, timestamp: int | None) -> None: ...

    @abstractmethod
    def stop(self) -> None: ...

    def close(self) -> None:
        self._context.tap.close(self._input)

    def _is_diverted(self, block: Floats) -> bool:
        return self._context.tap.diverts(self._input, block)

    def _announce(self, event: str, **fields: object) -> bool:
        return self._context.announce({**fields, "event": event, "host": self._peer.host})
