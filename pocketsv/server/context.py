"""What all of a server's connections share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pocketsv.server.enrolled import Enrolled
from pocketsv.server.refreshed import Refreshed
from pocketsv.server.tap import Tap
from pocketsv.server.upstream import Upstream
from pocketsv.service.store import Store


@dataclass(frozen=True)
class Context:
    store: Store
    enrolled: Refreshed[Enrolled]
    tap: Tap
    upstream: Upstream | None
    announce: Callable[[dict[str, Any]], bool]  # an event; gives whether it was acted on
    warn: Callable[[str], None]
    false_accept: float
    labels: Sequence[str]  # of the passwords that are accepted, as for `Listener`
    any_phrase: bool
    pass_strangers: bool
    tag: bool
