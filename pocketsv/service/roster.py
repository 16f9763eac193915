"""Voiceprints to and from the store's rows."""

import sqlite3
import time
from collections.abc import Sequence

from pocketsv.engine import voiceprint
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.guards import replay
from pocketsv.storage.database import Database


class Roster:
    """Parses each stored model once. Those made with other shipped models are rebuilt."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[str, tuple[bytes, Voiceprint]] = {}

    def names(self, connection: sqlite3.Connection, free_speech: bool) -> list[str]:
        query = "SELECT name FROM voiceprints WHERE free_speech = ? ORDER BY name"
        return [name for (name,) in connection.execute(query, (free_speech,))]

    def models(
        self, connection: sqlite3.Connection, names: Sequence[str], save_rebuilt: bool = False
    ) -> dict[str, Voiceprint]:
        """Voiceprints without their takes. A name that is not enrolled is left out."""
        found = {}
        for name in names:
            row = connection.execute(
                "SELECT model FROM voiceprints WHERE name = ?", (name,)
            ).fetchone()
            if row is None:
                self._parsed.pop(name, None)
                continue
            stored, person = self._parsed.get(name, (None, None))
            if person is None or stored != row[0]:
                try:
                    person = voiceprint.read(row[0], self._describe(name))
                except voiceprint.StaleError:
                    person = self.whole(connection, name)
                self._parsed[name] = row[0], person
            if person.recordings and save_rebuilt:
                rebuilt = person.to_bytes(takes=False)
                connection.execute(
                    "UPDATE voiceprints SET model = ? WHERE name = ?", (rebuilt, name)
                )
                person = voiceprint.read(rebuilt, self._describe(name))
                self._parsed[name] = rebuilt, person
            found[name] = person
        return found

    def whole(self, connection: sqlite3.Connection, name: str) -> Voiceprint:
        query = "SELECT model, recordings FROM voiceprints JOIN takes USING (name) WHERE name = ?"
        if (row := connection.execute(query, (name,)).fetchone()) is None:
            raise self._database.damaged(f"the takes of {name!r} are missing")
        return voiceprint.read(row[0], self._describe(name), takes_data=row[1])

    def save(self, connection: sqlite3.Connection, name: str, person: Voiceprint) -> None:
        """A name that is there already keeps its attempts and its replay memory."""
        summary = (person.recipe.name, person.free_speech, len(person.recordings), time.time())
        connection.execute(
            "INSERT INTO voiceprints VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (name) DO UPDATE"
            " SET recipe = ?2, free_speech = ?3, takes = ?4, enrolled = ?5, model = ?6",
            (name, *summary, person.to_bytes(takes=False)),
        )
        connection.execute("REPLACE INTO takes VALUES (?, ?)", (name, person.takes_to_bytes()))
        if not person.free_speech:
            replay.remember_takes(connection, name, person.phrases())

    def _describe(self, name: str) -> str:
        return f"the voiceprint of {name!r} in {self._database.file}"
