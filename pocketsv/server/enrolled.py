"""Who is enrolled, held in memory, so that only a guarded attempt ever waits for the store."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pocketsv.engine.household import Member
from pocketsv.errors import Error
from pocketsv.server.refreshed import Refreshed
from pocketsv.service.selection import Selection
from pocketsv.service.store import Store
from pocketsv.storage.names import FREE_SPEECH, WAKE

_REREAD_SECONDS = 10  # a suspension can begin with no change to the file


@dataclass(frozen=True)
class Enrolled:
    with_password: Sequence[str]
    wake_phrases: Sequence[Member]
    voices: Sequence[Member]  # free speech
    suspended: frozenset[str]

    @property
    def without_voice(self) -> list[str]:
        """The proxy takes these people for strangers."""
        everyone = {*self.with_password, *(member.name for member in self.wake_phrases)}
        return sorted(everyone - {member.name for member in self.voices})


def watch(store: Store, passwords: Selection, warn: Callable[[str], None]) -> Refreshed[Enrolled]:
    """Raises if the store cannot be read now. Later it warns, and keeps what it read last."""
    revision, read_at = store.database.revision(), time.monotonic()

    def refresh(last: Enrolled) -> Enrolled:
        nonlocal revision, read_at
        now = store.database.revision()
        if now == revision and time.monotonic() - read_at < _REREAD_SECONDS:
            return last
        revision, read_at = now, time.monotonic()
        try:
            return _read(store, passwords)
        except Error as error:
            warn(str(error))
            return last

    return Refreshed(_read(store, passwords), refresh)


def _read(store: Store, passwords: Selection) -> Enrolled:
    return Enrolled(
        list(dict.fromkeys(member.name for member in store.members(passwords))),
        store.members(Selection(kind=WAKE)),
        store.members(Selection(kind=FREE_SPEECH)),
        frozenset(entry.name for entry in store.list() if entry.suspended),
    )
