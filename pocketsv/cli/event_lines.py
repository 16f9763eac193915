"""`listen`'s standard output and error, which must never hold up the door."""

import json
import os
import select
import sys
from collections import deque
from contextlib import suppress
from typing import Any

from pocketsv.cli import output

_MOST_WAITING = 1000  # lines; past that, the oldest are dropped


class EventLines:
    def __init__(self) -> None:
        self.closed = False
        self._waiting: deque[dict[str, Any]] = deque(maxlen=_MOST_WAITING)

    def print(self, event: dict[str, Any]) -> bool:
        """False if it could not be printed now. Then it waits until there is room."""
        self.catch_up()
        if not self._waiting and self._write(event, wait=False):
            return True
        if not (self._waiting or self.closed):
            warn("standard output is full: events wait until it is read")
        # Whatever reads the line later must not open the door then.
        self._waiting.append({**event, "event": "late"} if event["event"] == "accepted" else event)
        return False

    def catch_up(self, wait: bool = False) -> None:
        while self._waiting and self._write(self._waiting[0], wait):
            self._waiting.popleft()

    def _write(self, event: dict[str, Any], wait: bool) -> bool:
        if self.closed:
            return False
        try:
            if not (wait or _has_room(sys.stdout.fileno())):
                return False
            line = f"{json.dumps(event)}\n".encode()
            while line:
                line = line[os.write(sys.stdout.fileno(), line) :]
        except OSError as error:
            self.closed = True
            warn(f"standard output cannot be written ({error.strerror}): events are not printed")
        return not self.closed


def warn(message: str) -> None:
    """Standard error may be the same full or closed pipe."""
    with suppress(OSError):
        if _has_room(sys.stderr.fileno()):
            output.note(f"pocketsv: {message}")


def _has_room(descriptor: int) -> bool:
    """For a line: a pipe that is ready takes a page without blocking. Windows cannot tell."""
    return sys.platform == "win32" or bool(select.select([], [descriptor], [], 0)[1])
