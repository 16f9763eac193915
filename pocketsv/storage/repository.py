"""All that a transaction can read and write."""

import sqlite3

from pocketsv.storage.challenges import ChallengeTable
from pocketsv.storage.failures import FailureTable
from pocketsv.storage.history import HistoryTable
from pocketsv.storage.people import PeopleTable, VoiceprintTable
from pocketsv.storage.replay_memory import ReplayTable
from pocketsv.storage.table import Table


class SettingsTable(Table):
    def get(self, key: str) -> str | None:
        value: str | None = self._value("SELECT value FROM settings WHERE key = ?", key)
        return value

    def set(self, key: str, value: str) -> None:
        self._run("REPLACE INTO settings VALUES (?, ?)", key, value)

    def remove(self, key: str) -> None:
        self._run("DELETE FROM settings WHERE key = ?", key)


class Repository(Table):
    def __init__(self, connection: sqlite3.Connection) -> None:
        super().__init__(connection)
        self.people = PeopleTable(connection)
        self.voiceprints = VoiceprintTable(connection)
        self.replay_memory = ReplayTable(connection)
        self.challenges = ChallengeTable(connection)
        self.failures = FailureTable(connection)
        self.history = HistoryTable(connection)
        self.settings = SettingsTable(connection)

    def size(self) -> int:
        """Bytes in use. Freed pages are zeroed and used again."""
        pages, free, page_bytes = (
            self._value(f"PRAGMA {name}") for name in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * page_bytes)

    def damage(self) -> str | None:
        verdict: str = self._value("PRAGMA integrity_check(1)")
        return None if verdict == "ok" else " ".join(verdict.split())
