"""The part of `Store` that needs no audio, and so starts without numpy."""

import os
import sqlite3
from typing import NamedTuple

from pocketsv.errors import UnknownNameError, UsageError
from pocketsv.guards import lockout
from pocketsv.storage import history, names
from pocketsv.storage.database import Database, default_folder
from pocketsv.storage.history import Attempt


class Entry(NamedTuple):
    name: str
    recipe: str
    free_speech: bool
    takes: int
    enrolled: float  # seconds since 1970
    retry_after: float  # 0 unless locked
    drifted: bool  # scores have fallen enough for `enroll --add`


Entries = list[Entry]
Attempts = list[Attempt]


class Records:
    def __init__(self, path: "str | os.PathLike[str] | None" = None) -> None:
        """`path` is a folder: by default POCKETSV_STORE, or one in the user's data folder."""
        if path is not None and not os.fspath(path):
            raise UsageError("the store's path is empty: name a folder")
        self.database = Database(default_folder() if path is None else os.fspath(path))

    @property
    def path(self) -> str:
        return self.database.folder

    def list(self) -> Entries:
        """Everyone who is enrolled, by name."""
        with self.database.reading() as connection:
            rows = connection.execute(
                "SELECT name, recipe, free_speech, takes, enrolled FROM voiceprints ORDER BY name"
            ).fetchall()
            return [
                Entry(
                    name, recipe, bool(free_speech), takes, enrolled,
                    lockout.retry_after(connection, name),
                    history.has_drifted(connection, name, enrolled),
                )
                for name, recipe, free_speech, takes, enrolled in rows
            ]  # fmt: skip

    def remove(self, name: str) -> None:
        """Erase a person's voiceprint, takes, attempts and replay memory."""
        with self.database.writing() as connection:
            known = self.known(connection, name)
            connection.execute("DELETE FROM voiceprints WHERE name = ?", (known,))
        # Moving rows between pages can leave copies that secure_delete does not reach.
        self.database.compact()

    def unlock(self, name: str | None = None) -> None:
        """Clear one name's lockout and the door's, or with no name, every lockout."""
        with self.database.writing() as connection:
            if name is None:
                connection.execute("DELETE FROM failures")
            else:
                lockout.clear(connection, self.known(connection, name))
                lockout.clear(connection, None)

    def retry_after(self, name: str | None = None) -> float:
        """Seconds until `name` may try again; with no name, until `identify` and `listen` may."""
        with self.database.reading() as connection:
            return lockout.retry_after(connection, name and self.known(connection, name))

    def history(self, name: str | None = None, limit: int = 20) -> Attempts:
        """The latest attempts, oldest first."""
        if limit < 1:
            raise UsageError(f"limit cannot be {limit}: give 1 or more")
        with self.database.reading() as connection:
            return history.recent(connection, name and self.known(connection, name), limit)

    def saved_device(self) -> str | None:
        with self.database.reading() as connection:
            row = connection.execute("SELECT value FROM settings WHERE key = 'device'").fetchone()
        return (row and row[0]) or None

    def save_device(self, device: str) -> None:
        """The microphone that commands use when none is named; "" for the system's default."""
        with self.database.writing(create=True) as connection:
            connection.execute("REPLACE INTO settings VALUES ('device', ?)", (device,))

    def known(self, connection: sqlite3.Connection, name: str) -> str:
        """The stored spelling of a name that must be enrolled."""
        name = names.canonical(name)
        if not connection.execute("SELECT 1 FROM voiceprints WHERE name = ?", (name,)).fetchone():
            raise UnknownNameError(
                f"nobody named {name!r} is enrolled in {self.path}: see `pocketsv list`, or"
                " enrol them"
            )
        return name
