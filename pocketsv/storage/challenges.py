"""Each vocabulary's open challenge, and the prompts that it has had lately."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from pocketsv.storage.names import Key
from pocketsv.storage.table import VOICEPRINT_ID, Table, columns_of

_OWN = f"voiceprint = {VOICEPRINT_ID}"


@dataclass(frozen=True)
class Open:
    words: tuple[str, ...]
    boot: str
    issued: float  # seconds into that boot
    attempt: int  # its line in the history, which calls it unanswered


@dataclass(frozen=True)
class Asked:
    digest: int  # of the words, in their order
    accepted: bool


class ChallengeTable(Table):
    def open(self, key: Key, token: str, challenge: Open) -> None:
        """In place of any earlier one."""
        self._run(
            f"REPLACE INTO challenges VALUES ({VOICEPRINT_ID}, ?, ?, ?, ?, ?)",
            *columns_of(key), token, json.dumps(challenge.words), challenge.boot, challenge.issued,
            challenge.attempt,
        )  # fmt: skip

    def take(self, key: Key, token: str) -> Open | None:
        """Only once."""
        where, which = f"WHERE {_OWN} AND token = ?", (*columns_of(key), token)
        query = f"SELECT words, boot, issued, attempt FROM challenges {where}"
        if (row := self._run(query, *which).fetchone()) is None:
            return None
        self._run(f"DELETE FROM challenges {where}", *which)
        return Open(tuple(json.loads(row[0])), *row[1:])

    def asked(self, key: Key) -> list[Asked]:
        """Oldest first."""
        query = f"SELECT digest, accepted FROM prompts WHERE {_OWN} ORDER BY id"
        return [Asked(row[0], bool(row[1])) for row in self._run(query, *columns_of(key))]

    def add_asked(self, key: Key, prompts: Iterable[Asked]) -> None:
        """Each becomes the newest, even if it was there before."""
        self._connection.executemany(
            f"REPLACE INTO prompts VALUES (NULL, {VOICEPRINT_ID}, ?, ?)",
            ((*columns_of(key), asked.digest, asked.accepted) for asked in prompts),
        )

    def keep_newest(self, key: Key, accepted: bool, count: int) -> None:
        self._run(
            f"DELETE FROM prompts WHERE id IN (SELECT id FROM prompts WHERE {_OWN}"
            " AND accepted = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            *columns_of(key), accepted, count,
        )  # fmt: skip
