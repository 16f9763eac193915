"""The store's SQLite file: private, checked on opening, and durable at each commit."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from pocketsv import private_files, user_data
from pocketsv.errors import Error, StoreError
from pocketsv.storage import format_1, schema
from pocketsv.storage.repository import Repository

FILE = "store.sqlite3"
_BUSY_SECONDS = 30
_BLANK = 0
_FORMATS = {1: set(format_1.TABLES), schema.VERSION: set(schema.TABLES)}
_PRAGMAS = """
    PRAGMA trusted_schema=OFF; PRAGMA foreign_keys=ON; PRAGMA secure_delete=ON;
    PRAGMA synchronous=EXTRA; PRAGMA cache_size=-256;
"""
_ELSEWHERE = "put the store somewhere writable with --store PATH or POCKETSV_STORE"


def default_folder() -> str:
    if chosen := os.environ.get("POCKETSV_STORE"):
        return chosen
    return user_data.folder("pocketsv")


class Database:
    """Each transaction has a connection of its own, so threads and processes can share this."""

    def __init__(self, folder: str) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder))
        self.file = os.path.join(self.folder, FILE)

    @contextmanager
    def reading(self) -> Iterator[Repository]:
        """It changes nothing, so a store in an older format stays in it."""
        with self.translating(), closing(self._connect()) as connection:
            connection.execute("BEGIN")
            version = self._format_of(connection)
            if version == _BLANK:
                with closing(_empty()) as empty:
                    yield Repository(empty)
                return
            if version == 1:
                format_1.add_views(connection)
            with self._blaming_damage(connection) as repository:
                yield repository

    @contextmanager
    def writing(self, create: bool = False) -> Iterator[Repository]:
        """Without `create`, a missing store stays missing and acts as an empty one."""
        if create:
            self.create()
        with self.translating(), closing(self._connect()) as connection:
            connection.execute("BEGIN IMMEDIATE")
            version = self._format_of(connection)
            if version == _BLANK:
                schema.lay_out(connection)
            elif version == 1:
                format_1.migrate(connection)
            with self._blaming_damage(connection) as repository:
                yield repository
            connection.execute("COMMIT")
        if version == 1:
            self.compact()  # the migration held two copies of every take

    def revision(self) -> object:
        """Differs after any commit. It costs no transaction."""
        try:
            status = os.stat(self.file)
        except OSError:
            return "missing"
        return status.st_ino, status.st_mtime_ns, status.st_size

    def create(self) -> None:
        with self.translating():
            os.makedirs(self.folder, 0o700, exist_ok=True)
            if not os.path.exists(self.file):
                if not os.listdir(self.folder):
                    private_files.claim_folder(self.folder)
                # SQLite would create it world-readable. Its journal copies this mode.
                with suppress(FileExistsError):
                    private_files.create(self.file).close()

    def compact(self) -> None:
        """Rewrite the file from its live rows. A full disk may prevent that, and loses nothing."""
        with suppress(sqlite3.OperationalError), closing(self._connect()) as connection:
            connection.execute("VACUUM")

    def check(self) -> None:
        """Raises unless the file is sound and can be written. Its format stays as it is."""
        with self.reading() as repository:
            if damage := repository.damage():
                raise self.damaged(damage)
        with self.translating(), closing(self._connect()) as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(f"PRAGMA user_version={self._format_of(connection)}")
            connection.execute("COMMIT")

    @contextmanager
    def _blaming_damage(self, connection: sqlite3.Connection) -> Iterator[Repository]:
        """Damage can give a column a value of any type, which shows only when it is used."""
        repository = Repository(connection)
        try:
            yield repository
        except (TypeError, ValueError, OverflowError) as error:
            if not isinstance(error, Error) and (damage := repository.damage()):
                raise self.damaged(damage) from error
            raise

    def _connect(self) -> sqlite3.Connection:
        try:
            os.stat(self.file)
        except FileNotFoundError:
            return _empty()
        connection = sqlite3.connect(self.file, timeout=_BUSY_SECONDS, isolation_level=None)
        connection.executescript(_PRAGMAS)
        return connection

    def _format_of(self, connection: sqlite3.Connection) -> int:
        """Raises unless the file is blank or exactly a store: no trigger or view can hide in it."""
        rows = connection.execute("SELECT sql FROM sqlite_master WHERE name NOT GLOB 'sqlite_*'")
        tables = {sql for (sql,) in rows}
        version, application, journal = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("user_version", "application_id", "journal_mode")
        )
        if not (tables or version or application):
            return _BLANK
        is_ours = application == schema.APPLICATION_ID
        if is_ours and version > schema.VERSION:
            raise StoreError(
                f"{self.file} needs a newer pocketsv (format {version}): upgrade pocketsv"
            )
        if not is_ours or tables != _FORMATS.get(version) or journal == "wal":
            raise self.damaged("it is not laid out as a pocketsv store")
        return int(version)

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


def _empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    schema.lay_out(connection)
    return connection
