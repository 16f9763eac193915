"""Lets a command borrow the microphone from a running `listen`, through two lock files.

The kernel frees a lock when its process dies, so a killed borrower hands the microphone back.
Windows lets programs share a microphone, so nothing is locked there.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pocketsv.errors import MicrophoneError

_WANTED, _HELD, _LISTENING = "microphone-wanted.lock", "microphone-held.lock", "listening.lock"
_HAND_OVER_SECONDS = 10


@contextmanager
def _opened(folder: str, name: str) -> Iterator[int]:
    descriptor = os.open(os.path.join(folder, name), os.O_CREAT | os.O_RDONLY, 0o600)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _flock(descriptor: int, *flags: str) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, sum(getattr(fcntl, flag) for flag in flags))


def _try_lock(descriptor: int) -> bool:
    try:
        _flock(descriptor, "LOCK_EX", "LOCK_NB")
    except BlockingIOError:
        return False
    return True


@contextmanager
def borrowed(folder: str) -> Iterator[None]:
    with ExitStack() as stack:
        if os.path.exists(os.path.join(folder, _LISTENING)):
            _flock(stack.enter_context(_opened(folder, _WANTED)), "LOCK_SH")
            held = stack.enter_context(_opened(folder, _HELD))
            deadline = time.monotonic() + _HAND_OVER_SECONDS
            while not _try_lock(held):
                if time.monotonic() > deadline:
                    raise MicrophoneError(
                        "another pocketsv command is using the microphone: wait for it to finish"
                    )
                time.sleep(0.02)
        yield


class Lender:
    """The listener's side."""

    def __init__(self, wanted: int, held: int) -> None:
        self._wanted, self._held = wanted, held

    def is_wanted(self) -> bool:
        if not _try_lock(self._wanted):
            return True
        _flock(self._wanted, "LOCK_UN")
        return False

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Waits until no command wants the microphone."""
        while self.is_wanted() or not _try_lock(self._held):
            time.sleep(0.05)
        try:
            yield
        finally:
            _flock(self._held, "LOCK_UN")


@contextmanager
def lending(folder: str) -> Iterator[Lender]:
    with (
        _opened(folder, _LISTENING) as listening,
        _opened(folder, _WANTED) as wanted,
        _opened(folder, _HELD) as held,
    ):
        if not _try_lock(listening):
            raise MicrophoneError(
                "another `pocketsv listen` is running on this store: stop it, or give this one"
                " its audio on standard input"
            )
        yield Lender(wanted, held)
