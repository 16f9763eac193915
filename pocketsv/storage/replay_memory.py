"""Sketches of recordings, each under a voiceprint, and digests, each under a person."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from pocketsv.errors import StoreError
from pocketsv.storage.names import Key
from pocketsv.storage.table import VOICEPRINT_ID, Table, columns_of

TAKE, ACCEPTED, REFUSED = "take", "accepted", "refused"


@dataclass(frozen=True)
class Remembered:
    origin: str  # TAKE, ACCEPTED or REFUSED
    fingerprint: bytes  # empty if it came from format 1
    sketch: bytes

    @property
    def checksum(self) -> int:
        return zlib.crc32(self.fingerprint, zlib.crc32(self.sketch))


class ReplayTable(Table):
    def everyones(self) -> Iterable[Remembered]:
        return self._read("")

    def of(self, key: Key) -> list[Remembered]:
        """Oldest first."""
        return list(self._read(f"WHERE voiceprint = {VOICEPRINT_ID}", *columns_of(key)))

    def add(self, key: Key, entry: Remembered) -> None:
        self._run(
            f"INSERT INTO sketches VALUES (NULL, {VOICEPRINT_ID}, ?, ?, ?, ?)",
            *columns_of(key), entry.origin, entry.fingerprint, entry.checksum, entry.sketch,
        )  # fmt: skip

    def replace(self, key: Key, entries: Iterable[Remembered]) -> None:
        self._run(f"DELETE FROM sketches WHERE voiceprint = {VOICEPRINT_ID}", *columns_of(key))
        for entry in entries:
            self.add(key, entry)

    def keep_newest(self, key: Key, origin: str, count: int) -> None:
        self._run(
            f"DELETE FROM sketches WHERE id IN (SELECT id FROM sketches WHERE voiceprint ="
            f" {VOICEPRINT_ID} AND origin = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            *columns_of(key), origin, count,
        )  # fmt: skip

    def size(self) -> int:
        """Bytes in all the sketches."""
        return int(self._value("SELECT total(length(sketch) + length(fingerprint)) FROM sketches"))

    def has_digest(self, digest: int) -> bool:
        return bool(self._value("SELECT 1 FROM digests WHERE digest = ? LIMIT 1", digest))

    def digests_of(self, name: str) -> list[int]:
        return self._column("SELECT digest FROM digests WHERE name = ? ORDER BY digest", name)

    def add_digests(self, name: str, digests: Iterable[int]) -> None:
        rows = ((digest, name) for digest in digests)
        self._connection.executemany("INSERT OR IGNORE INTO digests VALUES (?, ?)", rows)

    def _read(self, condition: str, *parameters: object) -> Iterable[Remembered]:
        rows = self._run(
            "SELECT name, origin, fingerprint, sketch, checksum FROM sketches"
            f" LEFT JOIN voiceprints ON voiceprints.id = voiceprint {condition}"
            " ORDER BY sketches.id",
            *parameters,
        )
        for name, origin, fingerprint, sketch, checksum in rows:
            entry = Remembered(origin, fingerprint, sketch)
            if entry.checksum != checksum:
                raise StoreError(
                    f"the replay memory of {name!r} is damaged: remove them, and enrol them again"
                )
            yield entry
