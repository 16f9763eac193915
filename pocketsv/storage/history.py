"""Recent attempts."""

from dataclasses import dataclass

from pocketsv.decision import Reason
from pocketsv.storage.table import Table

KEPT = 1000


@dataclass(frozen=True)
class Attempt:
    time: float  # seconds since 1970, by a clock that may have been wrong
    name: str | None  # the name tried, or the closest person who has the phrase that was said
    phrase: str | None  # that phrase's label
    command: str
    reason: Reason
    score: float
    threshold: float


class HistoryTable(Table):
    def add(self, attempt: Attempt) -> int:
        """Gives its id. A person who was removed meanwhile is left unnamed."""
        newest = self._run(
            "INSERT INTO attempts VALUES"
            " (NULL, ?, (SELECT name FROM people WHERE name = ?), ?, ?, ?, ?, ?)",
            attempt.time, attempt.name, attempt.phrase, attempt.command, attempt.reason.value,
            attempt.score, attempt.threshold,
        ).lastrowid  # fmt: skip
        self._run("DELETE FROM attempts WHERE id <= ? - ?", newest, KEPT)
        return newest or 0

    def set_reason(self, attempt_id: int, reason: Reason) -> None:
        self._run("UPDATE attempts SET reason = ? WHERE id = ?", reason.value, attempt_id)

    def remove(self, attempt_id: int) -> None:
        self._run("DELETE FROM attempts WHERE id = ?", attempt_id)

    def recent(self, name: str | None, limit: int = KEPT) -> list[Attempt]:
        """Oldest first. With no name, everyone's."""
        rows = self._run(
            "SELECT time, name, label, command, reason, score, threshold FROM attempts"
            " WHERE ?1 IS NULL OR name = ?1 ORDER BY id DESC LIMIT ?2",
            name,
            min(limit, KEPT),
        ).fetchall()
        return [
            Attempt(time, who, label, command, Reason(reason), score, threshold)
            for time, who, label, command, reason, score, threshold in reversed(rows)
        ]
