"""Format 1, which had one voiceprint for each name: read through views, migrated at a write."""

import sqlite3

from pocketsv.storage import schema
from pocketsv.storage.names import DEFAULT_LABEL, FREE_SPEECH, PASSWORD

_OWNER = "name TEXT NOT NULL REFERENCES voiceprints ON DELETE CASCADE"
TABLES = (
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
_NAMES = [statement.split()[2] for statement in TABLES]

# Each of today's tables, parents first, as a query of the old ones. `{0}` prefixes their names.
_QUERIES = {
    "people": "SELECT name, NULL AS suspended_from FROM {0}voiceprints",
    "voiceprints": f"SELECT rowid AS id, name, iif(free_speech, '{FREE_SPEECH}', '{PASSWORD}')"
    f" AS kind, iif(free_speech, '', '{DEFAULT_LABEL}') AS label, recipe, takes, enrolled, model"
    " FROM {0}voiceprints",
    "takes": "SELECT v.rowid AS voiceprint, recordings"
    " FROM {0}takes JOIN {0}voiceprints AS v USING (name)",
    "sketches": "SELECT id, v.rowid AS voiceprint, kind AS origin, x'' AS fingerprint, checksum,"
    " sketch FROM {0}sketches JOIN {0}voiceprints AS v USING (name)",
    "digests": "SELECT digest, name FROM {0}digests",
    # A failure with no name was a try at everyone's phrase.
    "failures": "SELECT NULL AS id, v.name AS name, at, NULL AS closest FROM {0}failures AS f"
    " JOIN {0}voiceprints AS v ON f.name = v.name OR (f.name IS NULL AND NOT free_speech)",
    "attempts": f"SELECT id, time, name, iif(name IS NULL, NULL, '{DEFAULT_LABEL}') AS label,"
    " command, reason, score, threshold FROM {0}attempts",
    "clock": "SELECT * FROM {0}clock",
    "settings": "SELECT * FROM {0}settings",
}
# Takes are read as a blob, from the real table and by its rowid, which a view would not have.
_VIEWS = _QUERIES | {"takes": _QUERIES["takes"].replace("SELECT", "SELECT takes.rowid AS rowid,")}


def add_views(connection: sqlite3.Connection) -> None:
    """Shadow the old tables for this connection, so that a read-only store can still be read."""
    for table, query in _VIEWS.items():
        connection.execute(f"CREATE TEMP VIEW {table} AS {query.format('main.')}")


def migrate(connection: sqlite3.Connection) -> None:
    """Call it inside a transaction: a kill then leaves one format or the other, whole."""
    for table in _NAMES:
        connection.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    schema.lay_out(connection)
    for table, query in _QUERIES.items():
        connection.execute(f"INSERT INTO {table} {query.format('old_')}")
    for table in reversed(_NAMES):
        connection.execute(f"DROP TABLE old_{table}")
