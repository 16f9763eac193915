"""Wyoming events over a socket, within the limits."""

import select
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import BinaryIO, cast

from wyoming.event import Event, Eventable, read_event, write_event

from pocketsv.errors import Error
from pocketsv.server import limits

_LINGER_SECONDS = 1


class ProtocolError(Error):
    """The other end broke the protocol or a limit, which ends the connection."""


class Peer:
    """The other end of a connection. Raises OSError when it is lost, or silent for `timeout`."""

    def __init__(self, connected: socket.socket, host: str, timeout: float) -> None:
        self.host = host
        self._awaited_since: float | None = None
        self._socket = connected
        self._socket.settimeout(timeout)
        if connected.family in (socket.AF_INET, socket.AF_INET6):
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = _BoundedReader(connected.makefile("rb"))
        self._writer = connected.makefile("wb")

    def read(self) -> Event | None:
        """None at the end of the connection."""
        self._awaited_since = time.monotonic()
        with well_formed():
            event = read_event(cast(BinaryIO, self._reader))
            if event is None and self._reader.ended:
                return None
            if event is None or not isinstance(event.type, str) or not isinstance(event.data, dict):
                raise ValueError
        self._awaited_since = None
        return event

    def has_sent(self) -> bool:
        """Whether `read` would find something at once, even the end."""
        timeout = self._socket.gettimeout()
        self._socket.setblocking(False)
        try:
            return self._reader.has_bytes() or bool(select.select([self._socket], [], [], 0)[0])
        finally:
            self._socket.settimeout(timeout)

    def write(self, event: Event | Eventable) -> None:
        self._awaited_since = time.monotonic()
        write_event(event if isinstance(event, Event) else event.event(), self._writer)
        self._awaited_since = None

    def awaited_seconds(self) -> float:
        """How long this end has been waiting for the other, to send an event or to take one."""
        since = self._awaited_since
        return 0 if since is None else time.monotonic() - since

    def linger(self) -> None:
        """Closing on unread audio resets the connection, and the last event could be lost."""
        self._socket.shutdown(socket.SHUT_WR)
        self._socket.settimeout(_LINGER_SECONDS)
        deadline = time.monotonic() + _LINGER_SECONDS
        while time.monotonic() < deadline and self._socket.recv(1 << 16):
            pass

    def interrupt(self) -> None:
        """From any thread: whatever waits on this connection finds it ended."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.interrupt()
        for part in (self._writer, self._reader.file, self._socket):
            with suppress(OSError):
                part.close()


@contextmanager
def well_formed() -> Iterator[None]:
    """The `wyoming` library trusts an event's fields, and fails in many ways on wrong ones."""
    try:
        yield
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ProtocolError("that is no well-formed Wyoming event") from error


class _BoundedReader:
    """The library would read whatever length a header names."""

    def __init__(self, file: BufferedReader) -> None:
        self.file, self.ended = file, False

    def has_bytes(self) -> bool:
        return bool(self.file.peek(1))

    def readline(self) -> bytes:
        line = self.file.readline(limits.HEADER_BYTES + 1)
        if len(line) > limits.HEADER_BYTES:
            raise ProtocolError(f"an event's header is over {limits.HEADER_BYTES >> 10} KiB")
        self.ended = not line
        return line

    def read(self, size: int) -> bytes:
        if size > limits.EVENT_BYTES:
            raise ProtocolError(
                f"an event is over {limits.EVENT_BYTES >> 20} MiB: send less at once"
            )
        data = self.file.read(size)
        self.ended = not data
        return data
