"""Takes in the allowed clients, up to the limit, and gives each a thread."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import closing

from pocketsv.errors import UsageError
from pocketsv.server import limits
from pocketsv.server.addresses import Access, Address
from pocketsv.server.protocol import Peer

_RETRY_SECONDS = 0.1


class ListeningSocket:
    def __init__(self, access: Access, warn: Callable[[str], None]) -> None:
        self._access, self._warn = access, warn
        self._peers: set[Peer] = set()
        wanted = Address(str(access.ip), access.port)
        family = socket.AF_INET6 if access.ip.version == 6 else socket.AF_INET
        try:
            self._socket = socket.create_server(wanted, family=family)
        except OSError as error:
            raise UsageError(
                f"cannot listen on {wanted} ({os.strerror(error.errno or 0)}): choose another --uri"
            ) from error
        self.address = Address(*self._socket.getsockname()[:2])

    def run(self, serve: Callable[[Peer], None]) -> None:
        """For ever."""
        while True:
            try:
                self._take_in(serve)
            except OSError as error:  # such as a client that left at once, or no descriptor free
                self._warn(f"a connection could not be taken ({error.strerror})")
                time.sleep(_RETRY_SECONDS)

    def _take_in(self, serve: Callable[[Peer], None]) -> None:
        connected, (host, *_) = self._socket.accept()
        if not self._access.admits(host):
            self._warn(f"{host} was turned away: to let it connect, add --allow {host}")
            connected.close()
        elif not self._make_room():
            self._warn(f"{host} was turned away, since {limits.CONNECTIONS} clients are busy")
            connected.close()
        else:
            self._peers.add(peer := Peer(connected, host, limits.IDLE_SECONDS))
            threading.Thread(target=self._serve, args=(peer, serve), daemon=True).start()

    def _make_room(self) -> bool:
        """Stalled clients must not keep Home Assistant out. One that waits for an answer stays."""
        peers = self._peers.copy()
        if len(peers) < limits.CONNECTIONS:
            return True
        idlest = max(peers, key=Peer.awaited_seconds)
        if idlest.awaited_seconds() < limits.STALLED_SECONDS:
            return False
        idlest.interrupt()
        self._peers.discard(idlest)
        return True

    def _serve(self, peer: Peer, serve: Callable[[Peer], None]) -> None:
        with closing(peer):
            try:
                serve(peer)
            finally:
                self._peers.discard(peer)
