"""Recent attempts, and whether an owner's scores have drifted."""

import sqlite3
import time
from typing import NamedTuple

from pocketsv.decision import Decision, Reason

KEPT = 1000
_RECENT = 10
_LEAST_ATTEMPTS = 6
_DRIFTED_SHARE = 0.4


class Attempt(NamedTuple):
    time: float  # seconds since 1970, by a clock that may have been wrong
    name: str | None  # the name tried, or the one who got in
    command: str
    reason: Reason
    score: float
    threshold: float


def add(connection: sqlite3.Connection, name: str | None, command: str, decision: Decision) -> None:
    row = (time.time(), name, command, decision.reason.value, decision.score, decision.threshold)
    newest = connection.execute(
        "INSERT INTO attempts VALUES"
        " (NULL, ?, (SELECT name FROM voiceprints WHERE name = ?), ?, ?, ?, ?)",
        row,
    ).lastrowid
    connection.execute("DELETE FROM attempts WHERE id <= ? - ?", (newest, KEPT))


def recent(connection: sqlite3.Connection, name: str | None, limit: int) -> list[Attempt]:
    """Oldest first."""
    rows = connection.execute(
        "SELECT time, name, command, reason, score, threshold FROM attempts"
        " WHERE :name IS NULL OR name = :name ORDER BY id DESC LIMIT :limit",
        {"name": name, "limit": min(limit, KEPT)},
    ).fetchall()
    return [Attempt(*row)._replace(reason=Reason(row[3])) for row in reversed(rows)]


def has_drifted(connection: sqlite3.Connection, name: str, enrolled: float) -> bool:
    """True when the owner's recent accepts have become narrow ones.

    Only accepts count: a stranger's failures must not prompt anyone to add takes.
    """
    margins = connection.execute(
        "SELECT score - threshold FROM attempts WHERE name = ? AND reason = ? AND time >= ?"
        " ORDER BY id",
        (name, Reason.ACCEPTED.value, enrolled),
    ).fetchall()
    if len(margins) < _LEAST_ATTEMPTS:
        return False
    count = min(len(margins) // 2, _RECENT)
    first, last = (sorted(part)[count // 2][0] for part in (margins[:count], margins[-count:]))
    return bool(last < _DRIFTED_SHARE * first)
