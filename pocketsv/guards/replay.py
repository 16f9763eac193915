"""Each person's memory of recordings that the device has heard."""

import sqlite3
import zlib
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.errors import StoreError
from pocketsv.guards import sketches

# Each kind has room of its own, so failed attempts cannot push accepted ones out.
KEPT = {"take": limits.TAKES, "accepted": 16, "refused": 8}
_DIGEST_ALLOWANCE_BYTES = 1 << 18  # some 4,000 accepts; they are kept past it too
MEMORY_BYTES = (limits.KEPT_TAKES + KEPT["accepted"] + KEPT["refused"]) * (
    sketches.MOST_BYTES + 100
) + _DIGEST_ALLOWANCE_BYTES


class Trace(NamedTuple):
    sketch: bytes
    digests: tuple[int, ...]


def trace_of(phrase: Sound, whole: Sound) -> Trace:
    """The digest of every sample holds even if a later model finds the phrase elsewhere."""
    exact = zlib.crc32(np.ascontiguousarray(whole.samples).data) << 31 ^ len(whole.samples)
    return Trace(sketches.sketch(phrase), (sketches.digest(phrase), exact))


def check(connection: sqlite3.Connection, name: str, trace: Trace, accepted: bool) -> bool:
    """True for a replay; anything else is remembered. One transaction, so only one copy gets in."""
    for digest in trace.digests:
        query = "SELECT 1 FROM digests WHERE name = ? AND digest = ?"
        if connection.execute(query, (name, digest)).fetchone():
            return True
    rows = connection.execute(
        "SELECT sketch, checksum FROM sketches WHERE name = ?", (name,)
    ).fetchall()
    if not all(
        isinstance(s, bytes) and len(s) <= sketches.MOST_BYTES and zlib.crc32(s) == c
        for s, c in rows
    ):
        raise StoreError(
            f"the replay memory of {name!r} is damaged: remove them, and enrol them again"
        )
    if sketches.likeness(trace.sketch, [sketch for sketch, _ in rows]) > sketches.REPLAY_LIKENESS:
        return True
    _remember(connection, name, "accepted" if accepted else "refused", trace)
    return False


def remember_takes(connection: sqlite3.Connection, name: str, phrases: Iterable[Sound]) -> None:
    """Takes that are no longer enrolled would still get in, so they are kept as accepted ones."""
    traces = [trace_of(phrase, phrase) for phrase in phrases]
    for trace in traces:
        connection.execute(
            "DELETE FROM sketches WHERE name = ? AND sketch = ?", (name, trace.sketch)
        )
    connection.execute(
        "UPDATE sketches SET kind = 'accepted' WHERE name = ? AND kind = 'take'", (name,)
    )
    _forget_oldest(connection, name, "accepted")
    for trace in traces:
        _remember(connection, name, "take", trace)


def _remember(connection: sqlite3.Connection, name: str, kind: str, trace: Trace) -> None:
    row = (name, kind, trace.sketch, zlib.crc32(trace.sketch))
    connection.execute("INSERT INTO sketches VALUES (NULL, ?, ?, ?, ?)", row)
    _forget_oldest(connection, name, kind)
    if kind != "refused":
        rows = [(name, digest) for digest in trace.digests]
        connection.executemany("INSERT OR IGNORE INTO digests VALUES (?, ?)", rows)


def _forget_oldest(connection: sqlite3.Connection, name: str, kind: str) -> None:
    connection.execute(
        "DELETE FROM sketches WHERE id IN (SELECT id FROM sketches WHERE name = ? AND kind = ?"
        " ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (name, kind, KEPT[kind]),
    )
