"""The store's SQLite file: private, checked on opening, and durable at each commit."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pocketsv.errors import StoreError

VERSION = 1
FILE = "store.sqlite3"
_APPLICATION_ID = 0x70737631
_BUSY_SECONDS = 30
_OWNER = "name TEXT NOT NULL REFERENCES voiceprints ON DELETE CASCADE"
_SCHEMA = (
    "CREATE TABLE voiceprints (name TEXT PRIMARY KEY, recipe TEXT NOT NULL,"
    " free_speech INTEGER NOT NULL, takes INTEGER NOT NULL, enrolled REAL NOT NULL,"
    " model BLOB NOT NULL) STRICT",
    f"CREATE TABLE takes ({_OWNER} UNIQUE, recordings BLOB NOT NULL) STRICT",
    f"CREATE TABLE sketches (id INTEGER PRIMARY KEY, {_OWNER}, kind TEXT NOT NULL,"
    " sketch BLOB NOT NULL, checksum INTEGER NOT NULL) STRICT",
    f"CREATE TABLE digests ({_OWNER}, digest INTEGER NOT NULL, PRIMARY KEY (name, digest))"
    " STRICT, WITHOUT ROWID",
    "CREATE TABLE failures (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " name TEXT REFERENCES voiceprints ON DELETE CASCADE, at REAL NOT NULL) STRICT",
    "CREATE TABLE attempts (id INTEGER PRIMARY KEY, time REAL NOT NULL,"
    " name TEXT REFERENCES voiceprints ON DELETE CASCADE, command TEXT NOT NULL,"
    " reason TEXT NOT NULL, score REAL NOT NULL, threshold REAL NOT NULL) STRICT",
    "CREATE TABLE clock (boot TEXT NOT NULL, began REAL NOT NULL, seen REAL NOT NULL) STRICT",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
)
_PRAGMAS = """
    PRAGMA trusted_schema=OFF; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;
    PRAGMA synchronous=EXTRA; PRAGMA cache_size=-256;
"""
_ELSEWHERE = "put the store somewhere writable with --store PATH or POCKETSV_STORE"


def default_folder() -> str:
    if chosen := os.environ.get("POCKETSV_STORE"):
        return chosen
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    return os.path.join(os.environ.get("XDG_DATA_HOME") or usual, "pocketsv")


class Database:
    """Each transaction has a connection of its own, so threads and processes can share this."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder))
        self.file = os.path.join(self.folder, FILE)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Without `create`, a missing store stays missing and acts as an empty one."""
        if create:
            self.create()
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def create(self) -> None:
        with self.translating():
            os.makedirs(self.folder, 0o700, exist_ok=True)
            if not os.path.exists(self.file):
                if not os.listdir(self.folder) and os.stat(self.folder).st_uid == os.getuid():
                    os.chmod(self.folder, 0o700)
                # SQLite would create it world-readable. Its journal copies this mode.
                os.close(os.open(self.file, os.O_CREAT | os.O_WRONLY, 0o600))

    def compact(self) -> None:
        """Rewrite the file from its live rows. A full disk may prevent that, and loses nothing."""
        with suppress(sqlite3.OperationalError), closing(self._connect()) as connection:
            connection.execute("VACUUM")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self.translating(), closing(self._connect()) as connection:
            connection.execute(begin)
            if self._is_blank(connection):
                if begin == "BEGIN":
                    connection.close()
                    with closing(_empty()) as empty:
                        yield empty
                    return
                _lay_out(connection)
            try:
                yield connection
            except (TypeError, ValueError, OverflowError):
                # Damage can give a column a value of any type, which shows only when it is used.
                self.check(connection)
                raise
            connection.execute("COMMIT")

    def check(self, connection: sqlite3.Connection) -> None:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise self.damaged(" ".join(verdict.split()))

    def _connect(self) -> sqlite3.Connection:
        try:
            os.stat(self.file)
        except FileNotFoundError:
            return _empty()
        connection = sqlite3.connect(self.file, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.executescript(_PRAGMAS)
        return connection

    def _is_blank(self, connection: sqlite3.Connection) -> bool:
        """Raises unless the file is blank or exactly a store: no trigger or view can hide in it."""
        rows = connection.execute("SELECT sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'")
        schema = {sql for (sql,) in rows}
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        if not (schema or version or application):
            return True
        if application == _APPLICATION_ID and version > VERSION:
            raise StoreError(
                f"{self.file} needs a newer pocketsv (format {version}): upgrade pocketsv"
            )
        (journal,) = connection.execute("PRAGMA journal_mode").fetchone()
        if (application, version, schema) != (
            _APPLICATION_ID,
            VERSION,
            set(_SCHEMA),
        ) or journal == "wal":
            raise self.damaged("it is not laid out as a pocketsv store")
        return False

    def damaged(self, cause: str) -> StoreError:
        return StoreError(
            f"the store {self.file} is damaged ({cause}): move it aside, then import an export"
            " or enrol again"
        )

    @contextmanager
    def translating(self) -> Iterator[None]:
        try:
            yield
        except (NotADirectoryError, FileExistsError) as error:
            raise StoreError(f"the store {self.folder} is not a folder: name a folder") from error
        except OSError as error:
            raise StoreError(
                f"cannot use the store {self.folder} ({error.strerror}): {_ELSEWHERE}"
            ) from error
        except UnicodeDecodeError as error:
            raise self.damaged("its text is garbled") from error
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise StoreError(
                    f"another process holds the store {self.folder}: try again"
                ) from error
            unwritable = (
                sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_FULL,
                sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM,
            )  # fmt: skip
            if code in unwritable:
                raise StoreError(
                    f"cannot write the store {self.folder} ({error}): free some space, or"
                    f" {_ELSEWHERE}"
                ) from error
            raise self.damaged(str(error)) from error


def size_of(connection: sqlite3.Connection) -> int:
    """Bytes in use. Freed pages are zeroed and used again."""
    pages, free, page_bytes = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_bytes)


def _empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    _lay_out(connection)
    return connection


def _lay_out(connection: sqlite3.Connection) -> None:
    for statement in _SCHEMA:
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id={_APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version={VERSION}")
