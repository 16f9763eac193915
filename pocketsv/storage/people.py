"""People, and their voiceprints as bytes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from pocketsv.storage.names import Key
from pocketsv.storage.table import VOICEPRINT_ID, Table, columns_of


@dataclass(frozen=True)
class Summary:
    key: Key
    recipe: str
    takes: int
    enrolled: float  # seconds since 1970


class PeopleTable(Table):
    def __contains__(self, name: str) -> bool:
        return bool(self._value("SELECT 1 FROM people WHERE name = ?", name))

    def suspended_from(self, name: str) -> float | None:
        since: float | None = self._value("SELECT suspended_from FROM people WHERE name = ?", name)
        return since

    def set_suspended_from(self, name: str, since: float | None) -> None:
        self._run("UPDATE people SET suspended_from = ? WHERE name = ?", since, name)

    def rename(self, old: str, new: str) -> None:
        self._run("UPDATE people SET name = ? WHERE name = ?", new, old)

    def remove(self, name: str) -> None:
        """With all that the other tables hold of them."""
        self._run("DELETE FROM people WHERE name = ?", name)


class VoiceprintTable(Table):
    def summaries(self, name: str | None = None) -> list[Summary]:
        rows = self._run(
            "SELECT name, kind, label, recipe, takes, enrolled FROM voiceprints"
            " WHERE name = coalesce(?, name) ORDER BY name, kind DESC, label",
            name,
        )
        return [Summary(Key(*row[:3]), *row[3:]) for row in rows]

    def find(self, name: str | None = None, kind: str | None = None) -> list[Key]:
        rows = self._run(
            "SELECT name, kind, label FROM voiceprints WHERE name = coalesce(?, name)"
            " AND kind = coalesce(?, kind) ORDER BY name, kind, label",
            name,
            kind,
        )
        return [Key(*row) for row in rows]

    def model(self, key: Key) -> bytes | None:
        query = f"SELECT model FROM voiceprints WHERE id = {VOICEPRINT_ID}"
        model: bytes | None = self._value(query, *columns_of(key))
        return model

    def takes(self, key: Key) -> bytes | None:
        query = f"SELECT rowid FROM takes WHERE voiceprint = {VOICEPRINT_ID}"
        if (row := self._value(query, *columns_of(key))) is None:
            return None
        with self._connection.blobopen("takes", "recordings", row, readonly=True) as blob:
            return blob.read()  # a SELECT would make two copies

    def save(
        self,
        key: Key,
        recipe: str,
        model: bytes,
        takes: Sequence[bytes | memoryview],
        take_count: int,
    ) -> None:
        """A voiceprint that is there already keeps its replay memory."""
        self._run("INSERT OR IGNORE INTO people VALUES (?, NULL)", key.name)
        self._run(
            "INSERT INTO voiceprints VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7)"
            " ON CONFLICT (name, kind, label)"
            " DO UPDATE SET recipe = ?4, takes = ?5, enrolled = ?6, model = ?7",
            *columns_of(key), recipe, take_count, time.time(), model,
        )  # fmt: skip
        # SQLite would make two copies of a bound value, and takes are megabytes.
        statement = f"REPLACE INTO takes VALUES ({VOICEPRINT_ID}, zeroblob(?))"
        row = self._run(statement, *columns_of(key), sum(map(len, takes))).lastrowid or 0
        with self._connection.blobopen("takes", "recordings", row) as blob:
            for part in takes:
                blob.write(part)

    def set_model(self, key: Key, model: bytes) -> None:
        statement = f"UPDATE voiceprints SET model = ? WHERE id = {VOICEPRINT_ID}"
        self._run(statement, model, *columns_of(key))

    def remove(self, key: Key) -> None:
        """With its takes and sketches. A person goes with their last voiceprint."""
        self._run(f"DELETE FROM voiceprints WHERE id = {VOICEPRINT_ID}", *columns_of(key))
        self._run("DELETE FROM people WHERE name NOT IN (SELECT name FROM voiceprints)")
