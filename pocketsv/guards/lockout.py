"""Lockout after repeated failures. A counter is a name, or None for the store as a whole."""

import math
import sqlite3
import time

FREE_FAILURES = 5
FIRST_SECONDS, MOST_SECONDS = 30, 900
FADE_SECONDS = 2 * 3600


def boot_clock() -> tuple[str, float]:
    """This boot's identity and age. Unlike the wall clock, they cannot jump."""
    try:
        with open("/proc/sys/kernel/random/boot_id") as file:
            return file.read(), time.clock_gettime(time.CLOCK_BOOTTIME)
    except OSError:
        return "", time.monotonic()


def _now(connection: sqlite3.Connection, record: bool) -> float:
    """Seconds that the store has been seen powered, so a restart never shortens a wait."""
    boot, age = boot_clock()
    last_boot, began, seen = connection.execute("SELECT * FROM clock").fetchone() or (boot, 0, 0)
    if boot != last_boot or began + age < seen - 1:
        began = seen
    if record:
        connection.execute(
            "REPLACE INTO clock (rowid, boot, began, seen) VALUES (1, ?, ?, ?)",
            (boot, began, began + age),
        )
    return float(began + age)


def retry_after(connection: sqlite3.Connection, name: str | None) -> float:
    """Whole seconds until the counter takes attempts again: 0 when it does."""
    now = _now(connection, record=False)
    failures, latest = connection.execute(
        "SELECT count(*), max(at) FROM failures WHERE name IS ? AND at > ?",
        (name, now - FADE_SECONDS),
    ).fetchone()
    if failures < FREE_FAILURES:
        return 0
    wait = min(FIRST_SECONDS << (failures - FREE_FAILURES), MOST_SECONDS)
    return float(min(max(math.ceil(latest + wait - now), 0), wait))


def charge(connection: sqlite3.Connection, name: str | None) -> int | None:
    """Count an attempt as a failure before it is scored, so that killing it gains nothing."""
    now = _now(connection, record=True)
    connection.execute("DELETE FROM failures WHERE at <= ?", (now - FADE_SECONDS,))
    return connection.execute("INSERT INTO failures VALUES (NULL, ?, ?)", (name, now)).lastrowid


def refund(connection: sqlite3.Connection, charged: int | None) -> None:
    connection.execute("DELETE FROM failures WHERE id = ?", (charged,))


def clear(connection: sqlite3.Connection, name: str | None) -> None:
    connection.execute("DELETE FROM failures WHERE name IS ?", (name,))
