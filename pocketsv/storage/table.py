"""What the parts of the repository share."""

import sqlite3
from typing import Any

from pocketsv.storage.names import Key

VOICEPRINT_ID = "(SELECT id FROM voiceprints WHERE name = ? AND kind = ? AND label = ?)"


def columns_of(key: Key) -> tuple[str, str, str]:
    """The parameters of VOICEPRINT_ID."""
    return key.name, key.kind, key.label


class Table:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def _run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        return self._connection.execute(statement, parameters)

    def _column(self, query: str, *parameters: object) -> list[Any]:
        return [value for (value,) in self._run(query, *parameters)]

    def _value(self, query: str, *parameters: object) -> Any:
        """None if there is no row."""
        return next(iter(self._column(query, *parameters)), None)
