"""Failed attempts, and the clock that times them."""

from collections.abc import Iterable
from dataclasses import dataclass

from pocketsv.storage.table import Table


@dataclass(frozen=True)
class ClockReading:
    """Times are the seconds that the store has been seen powered, over all boots."""

    boot: str
    began: float  # when that boot began
    seen: float


class FailureTable(Table):
    def clock(self) -> ClockReading | None:
        row = self._run("SELECT boot, began, seen FROM clock").fetchone()
        return ClockReading(*row) if row else None

    def set_clock(self, reading: ClockReading) -> None:
        self._run(
            "REPLACE INTO clock (rowid, boot, began, seen) VALUES (1, ?, ?, ?)",
            reading.boot, reading.began, reading.seen,
        )  # fmt: skip

    def times(self, name: str) -> list[float]:
        return self._column("SELECT at FROM failures WHERE name = ?", name)

    def add(self, name: str, at: float) -> int:
        """Gives an id that is never used again."""
        added = self._run("INSERT INTO failures VALUES (NULL, ?, ?, NULL)", name, at)
        return added.lastrowid or 0

    def set_closest(self, ids: Iterable[int], closest: str) -> None:
        for failure in ids:
            self._run("UPDATE failures SET closest = ? WHERE id = ?", closest, failure)

    def remove(self, ids: Iterable[int]) -> None:
        for failure in ids:
            self._run("DELETE FROM failures WHERE id = ?", failure)

    def remove_until(self, at: float) -> None:
        self._run("DELETE FROM failures WHERE at <= ?", at)

    def remove_of(self, name: str) -> None:
        """Those charged to a person, and those charged to others for tries closest to them."""
        self._run("DELETE FROM failures WHERE ? IN (name, closest)", name)

    def remove_all(self) -> None:
        self._run("DELETE FROM failures")
