"""The tables of today's format. docs/formats.md describes them."""

import sqlite3

VERSION = 2
APPLICATION_ID = 0x70737631

_PERSON = "REFERENCES people ON DELETE CASCADE ON UPDATE CASCADE"
_VOICEPRINT = "voiceprint INTEGER NOT NULL REFERENCES voiceprints ON DELETE CASCADE"
# A store is recognised by this very text, so any change to it is a new format.
TABLES = (
    "CREATE TABLE people (name TEXT PRIMARY KEY, suspended_from REAL) STRICT",
    f"CREATE TABLE voiceprints (id INTEGER PRIMARY KEY, name TEXT NOT NULL {_PERSON},"
    " kind TEXT NOT NULL, label TEXT NOT NULL, recipe TEXT NOT NULL, takes INTEGER NOT NULL,"
    " enrolled REAL NOT NULL, model BLOB NOT NULL, UNIQUE (name, kind, label)) STRICT",
    f"CREATE TABLE takes ({_VOICEPRINT} UNIQUE, recordings BLOB NOT NULL) STRICT",
    f"CREATE TABLE sketches (id INTEGER PRIMARY KEY, {_VOICEPRINT}, origin TEXT NOT NULL,"
    " fingerprint BLOB NOT NULL, checksum INTEGER NOT NULL, sketch BLOB NOT NULL) STRICT",
    f"CREATE TABLE digests (digest INTEGER NOT NULL, name TEXT NOT NULL {_PERSON},"
    " PRIMARY KEY (digest, name)) STRICT, WITHOUT ROWID",
    f"CREATE TABLE failures (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL {_PERSON},"
    " at REAL NOT NULL, closest TEXT REFERENCES people ON DELETE SET NULL ON UPDATE CASCADE)"
    " STRICT",
    f"CREATE TABLE attempts (id INTEGER PRIMARY KEY, time REAL NOT NULL, name TEXT {_PERSON},"
    " label TEXT, command TEXT NOT NULL, reason TEXT NOT NULL, score REAL NOT NULL,"
    " threshold REAL NOT NULL) STRICT",
    f"CREATE TABLE challenges ({_VOICEPRINT} UNIQUE, token TEXT NOT NULL, words TEXT NOT NULL,"
    " boot TEXT NOT NULL, issued REAL NOT NULL, attempt INTEGER NOT NULL) STRICT",
    f"CREATE TABLE prompts (id INTEGER PRIMARY KEY, {_VOICEPRINT}, digest INTEGER NOT NULL,"
    " accepted INTEGER NOT NULL, UNIQUE (voiceprint, digest)) STRICT",
    "CREATE TABLE clock (boot TEXT NOT NULL, began REAL NOT NULL, seen REAL NOT NULL) STRICT",
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT",
)


def lay_out(connection: sqlite3.Connection) -> None:
    for statement in TABLES:
        connection.execute(statement)
    connection.execute(f"PRAGMA application_id={APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version={VERSION}")
