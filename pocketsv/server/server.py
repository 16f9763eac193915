"""`serve`, put together: its sockets, and the threads behind them."""

import threading
from collections.abc import Callable
from typing import Any

from pocketsv.server import discovery
from pocketsv.server.addresses import Access
from pocketsv.server.connection import Connection
from pocketsv.server.context import Context
from pocketsv.server.enrolment_socket import EnrolmentSocket
from pocketsv.server.listening_socket import ListeningSocket


def run(context: Context, access: Access) -> None:
    """For ever."""
    context.store.database.create()
    with context.store.database.translating():
        enrolments = EnrolmentSocket(context.store.path, context.tap)
    clients = ListeningSocket(access, context.warn)
    _in_background(enrolments.run)
    if not access.ip.is_loopback:
        _in_background(discovery.advertise, access, clients.address.port, context.warn)
    if context.upstream:
        context.upstream.program.get(patience=1)
    context.announce({"event": "ready", "message": str(clients.address)})
    clients.run(lambda peer: Connection(context, peer).run())


def _in_background(job: Callable[..., None], *arguments: Any) -> None:
    threading.Thread(target=job, args=arguments, daemon=True).start()
