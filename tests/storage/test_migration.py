"""From format 1. tests/data/format-1/lived-in/write.py tells what its store holds."""

import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from scipy.signal import resample_poly

import pocketsv
from pocketsv.guards import clocks
from pocketsv.shipped import examples
from tests.helpers import REPOSITORY, refusal, run, samples

RELEASED = REPOSITORY / "tests/data/format-1/lived-in/store"
RATE = 8000


@pytest.fixture
def old(monkeypatch):
    """As it is just after the restart that followed its last attempt."""
    monkeypatch.setattr(clocks, "boot_clock", lambda: ("next", 0.0))
    store = pocketsv.Store()
    shutil.copytree(RELEASED, store.path)
    os.chmod(store.database.file, 0o600)
    return store


def query(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute(statement).fetchall()


def format_of(store):
    return query(store.database.file, "PRAGMA user_version")[0][0]


def contents(store):
    with store.database.reading() as repository:
        keys, memory = repository.voiceprints.find(), repository.replay_memory
        held = [
            (
                repository.voiceprints.model(key),
                repository.voiceprints.takes(key),
                memory.of(key),
                memory.digests_of(key.name),
                sorted(repository.failures.times(key.name)),
            )
            for key in keys
        ]
    return held, store.list(), store.history(), store.saved_device()


def migrate(store):
    store.resume("ada")


def test_it_is_read_unchanged_and_migrated_whole(old):
    before = contents(old)
    for command in (["list"], ["history"], ["score", "ada", examples.OWNER]):
        assert run(*command).returncode == 0
    assert Path(old.database.file).read_bytes() == (RELEASED / "store.sqlite3").read_bytes()
    migrate(old)
    assert (format_of(old), contents(old)) == (2, before)

    assert [(e.name, e.phrase, e.takes, e.retry_after) for e in old.list()] == [
        ("ada", "default", 3, 0),
        ("bo", "default", 3, 60),
        ("cy", None, 1, 0),
    ]
    assert old.saved_device() == "USB"
    for statement in (
        "SELECT time, name, command, reason, score, threshold FROM attempts ORDER BY id",
        "SELECT sketch, checksum FROM sketches ORDER BY id",
        "SELECT name, digest FROM digests ORDER BY name, digest",
        "SELECT recordings FROM takes ORDER BY recordings",
    ):
        released = query(f"{RELEASED}/store.sqlite3", statement)
        assert query(old.database.file, statement) == released != []


@pytest.mark.parametrize(
    "command",
    [
        ["export", "all.pocketsv"],
        ["doctor", "--no-microphone"],
        ["convert", "ada", "--recipe", "siohan"],
        ["enroll", "ada", "--add", "--volatile", examples.OWNER_AGAIN],
        ["listen", "-"],
    ],
)
def test_any_command_may_be_the_first(old, command, tmp_path):
    done = run(*command, data=Path(examples.IMPOSTOR).read_bytes(), cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


def test_its_people_and_guards_work(old):
    owner = samples(examples.OWNER, RATE)
    assert old.verify("bo", samples(examples.WRONG_PHRASE, RATE), RATE).reason == "locked"
    for copy in (owner, resample_poly(owner, 100, 102), samples(examples.TAKES[0], RATE)):
        assert old.verify("ada", copy, RATE).reason == "replay"
        old.unlock()
    assert old.verify("ada", samples(examples.OWNER_AGAIN, RATE), RATE).phrase == "default"
    assert old.identify(samples(examples.IMPOSTOR, RATE), RATE, free_speech=True).name == "cy"


def kill_at(statement_number):
    connect, numbers = sqlite3.connect, count()

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(
            lambda _: next(numbers) == statement_number and os.kill(os.getpid(), signal.SIGKILL)
        )
        return connection

    sqlite3.connect = traced


def kill_past(file_bytes):
    """In the middle of a statement, or of the commit."""
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(("kill", "step"), [(kill_at, 1), (kill_past, 30000)])
def test_a_kill_at_any_point_leaves_one_format_or_the_other_whole(old, kill, step):
    before, formats, journals = contents(old), [], 0
    for point in count(0, step):
        shutil.rmtree(old.path)
        shutil.copytree(RELEASED, old.path)
        if (child := os.fork()) == 0:
            try:
                kill(point)
                migrate(old)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        if not os.WIFSIGNALED(status):
            break
        journals += os.path.exists(old.database.file + "-journal")
        assert contents(old) == before
        formats.append(format_of(old))
        migrate(old)
        assert (format_of(old), contents(old)) == (2, before)
    assert (status, formats[0]) == (0, 1)
    assert journals > 10


def test_a_disk_too_full_to_migrate_loses_nothing_and_accepts_nobody(old):
    before, size = contents(old), os.path.getsize(old.database.file)

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 20000,) * 2)

    assert "free some space" in refusal("verify", "ada", examples.OWNER_AGAIN, preexec_fn=fill)
    assert (format_of(old), contents(old)) == (1, before)
