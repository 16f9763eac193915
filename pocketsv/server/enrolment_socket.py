"""The server's side of `enroll --via-server`: a Unix socket that only the store's owner can open.

The client sends `list` and gets `choices`, then sends `choose` and gets `chosen`, then `block`s.
"""

import os
import queue
import socket
import threading
import time
from contextlib import chdir, closing, suppress

from wyoming.error import Error as ErrorEvent
from wyoming.event import Event

from pocketsv.errors import UsageError
from pocketsv.server import limits
from pocketsv.server.protocol import Peer, ProtocolError, well_formed
from pocketsv.server.tap import Diversion, Input, Tap

_FILE = "serve.socket"
_POLL_SECONDS = 0.1


def connect(folder: str) -> Peer | None:
    """None unless a server runs on that store. It changes the working directory for a moment."""
    connected = socket.socket(socket.AF_UNIX)
    try:
        with chdir(folder):  # a socket's path has room for only about 100 bytes
            connected.connect(_FILE)
    except OSError as error:
        connected.close()
        if isinstance(error, PermissionError):
            raise UsageError(f"only the owner of {folder} can do that: run it as them") from error
        return None
    return Peer(connected, "the server", 2 * limits.ENROLMENT_SECONDS)


class EnrolmentSocket:
    def __init__(self, folder: str, tap: Tap) -> None:
        """Make it before any thread starts, as `connect` says."""
        if running := connect(folder):
            running.close()
            raise UsageError("another `pocketsv serve` is running on this store: stop it first")
        self._tap, self._enrolling = tap, threading.Lock()
        self._socket = socket.socket(socket.AF_UNIX)
        with chdir(folder):
            with suppress(FileNotFoundError):
                os.unlink(_FILE)
            self._socket.bind(_FILE)
            os.chmod(_FILE, 0o600)  # nobody can connect before it listens
        self._socket.listen()

    def run(self) -> None:
        """For ever."""
        while True:
            peer = Peer(self._socket.accept()[0], "the owner", limits.ENROLMENT_SECONDS)
            threading.Thread(target=self._serve, args=(peer,), daemon=True).start()

    def _serve(self, peer: Peer) -> None:
        with closing(peer), suppress(OSError, ProtocolError):
            choices: list[Input] = []
            while (event := peer.read()) and event.type == "list":
                choices = self._tap.choices()
                listed = [(choice.host, choice.is_command, choice.peak_db()) for choice in choices]
                peer.write(Event("choices", {"choices": listed}))
            if event:
                with well_formed():
                    choice = choices[event.data["number"]]
                peer.write(ErrorEvent(self._enrol(peer, choice)))

    def _enrol(self, peer: Peer, choice: Input) -> str:
        """Gives why it ended."""
        if not self._enrolling.acquire(blocking=False):
            return "somebody else is enrolling through the server: wait for them"
        # A client that is stopped blocks this thread, and must not keep the satellites deaf.
        timer = threading.Timer(limits.ENROLMENT_SECONDS + 1, peer.interrupt)
        timer.start()
        try:
            diversion = self._tap.divert(choice)
            peer.write(Event("chosen"))
            return _forward(diversion, peer)
        finally:
            timer.cancel()
            self._tap.release()
            self._enrolling.release()


def _forward(diversion: Diversion, peer: Peer) -> str:
    deadline = time.monotonic() + limits.ENROLMENT_SECONDS
    while time.monotonic() < deadline and not peer.has_sent():
        if diversion.has_overflowed:
            return "the audio came faster than it could be checked: start again"
        with suppress(queue.Empty):
            samples, rate = diversion.blocks.get(timeout=_POLL_SECONDS)
            peer.write(Event("block", {"rate": rate}, samples.tobytes()))
    return f"the server listens for {limits.ENROLMENT_SECONDS} s, and those are over: start again"
