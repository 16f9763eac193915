import errno
import os
import random
import resource
import signal
import sqlite3
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import pocketsv
from pocketsv.service import voiceprints
from pocketsv.shipped import examples
from pocketsv.storage import volatile
from pocketsv.storage.names import Key
from tests.helpers import COMMAND, RATE, afresh, need, refusal, run


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_hundreds_of_kills_lose_nothing(store, voiceprint, tmp_path):
    store.enroll("bo", examples.TAKES[:3])
    original, short = (store.voiceprint(name).to_bytes() for name in ("ada", "bo"))
    versions = [store.voiceprint("bo"), voiceprint]
    rng, journals = random.Random(0), 0
    for _ in range(300):
        if (child := os.fork()) == 0:
            try:
                while True:
                    with store.database.writing() as repository:
                        for name in ("bo", "cy"):
                            voiceprints.save(repository, Key(name), rng.choice(versions))
                    store.verify("bo", examples.IMPOSTOR)
                    store.remove("cy")
                    store.unlock()
            finally:
                os._exit(1)
        time.sleep(rng.uniform(0.002, 0.06))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        journals += os.path.exists(store.database.file + "-journal")
        fresh = pocketsv.Store()
        assert fresh.voiceprint("ada").to_bytes() == original
        assert fresh.voiceprint("bo").to_bytes() in (short, voiceprint.to_bytes())
    assert journals > 20  # the kills did land inside writes
    assert run("doctor", "--no-microphone").returncode == 0


def test_a_full_disk_loses_nothing(store):
    original, size = store.voiceprint("ada").to_bytes(), os.path.getsize(store.database.file)

    def fill():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size + 20000,) * 2)

    assert "free some space" in refusal("enroll", "bo", *examples.TAKES, preexec_fn=fill)
    assert [entry.name for entry in store.list()] == ["ada"]
    assert store.voiceprint("ada").to_bytes() == original


def test_a_read_only_card_accepts_nobody(store):
    mount = 'mount --bind -o ro "$POCKETSV_STORE" "$POCKETSV_STORE" && exec "$@"'
    read_only = ["unshare", "-rm", "sh", "-c", mount, "-"]
    need(
        subprocess.run(["env", *read_only, "true"], capture_output=True).returncode == 0,
        "mount namespaces",
    )
    done = subprocess.run(
        [*read_only, *COMMAND, "verify", "ada", examples.OWNER], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "somewhere writable" in done.stderr
    assert subprocess.run([*read_only, *COMMAND, "score", "ada", examples.OWNER]).returncode == 0


def test_processes_and_threads_can_all_write_at_once():
    names = [f"p{n}" for n in range(5)] + ["same"] * 3
    racing = [subprocess.Popen([*COMMAND, "enroll", name, *examples.TAKES]) for name in names]
    assert sorted(process.wait() for process in racing) == [0] * 6 + [2] * 2
    store = pocketsv.Store()
    with ThreadPoolExecutor(5) as pool:
        assert all(
            pool.map(lambda n: store.verify(f"p{n}", afresh(examples.OWNER, n), RATE), range(5))
        )


def test_files_are_private_whatever_the_umask(tmp_path):
    for command in (
        ["enroll", "ada", *examples.TAKES],
        ["export", tmp_path / "out"],
        ["score", "ada", examples.OWNER, "--plot", tmp_path / "a.png"],
    ):
        assert run(*command, umask=0).returncode == 0
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")}
    assert modes == {"store": 0o700, "store.sqlite3": 0o600, "out": 0o600, "a.png": 0o600}


def test_a_failed_export_leaves_no_file(store, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(pocketsv.Error, match="No space"):
        store.export(tmp_path / "out")
    assert os.listdir(tmp_path) == ["store"]


def test_a_removed_person_is_nowhere_in_the_files(store):
    person = store.enroll("Zebediah", [afresh(path, 9) for path in examples.TAKES], RATE)
    for number in range(8):
        store.verify("Zebediah", afresh(examples.OWNER, number), RATE)
    with store.database.reading() as repository:
        sketches = [entry.sketch for entry in repository.replay_memory.of(Key("Zebediah"))]
    traces = [
        b"Zebediah",
        person.to_bytes(takes=False)[-400:-380],
        *(sketch[100:116] for sketch in sketches),
    ]
    traces += [recording.samples[9000:9010].tobytes() for recording in person.recordings]

    def found():
        data = b"".join(path.read_bytes() for path in Path(store.path).iterdir())
        return sum(trace in data for trace in traces)

    assert found() >= len(traces) - 2  # a trace can straddle two pages
    store.remove("Zebediah")
    assert found() == 0
    assert store.verify("ada", examples.OWNER)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("PRAGMA user_version=3", "newer pocketsv"),
        ("CREATE TRIGGER t AFTER INSERT ON failures BEGIN DELETE FROM failures; END", "damaged"),
        ("DROP TABLE sketches", "damaged"),
        (
            "UPDATE voiceprints SET model = CAST(substr(model, 1, 900) || 'x' ||"
            " substr(model, 902) AS BLOB)",
            "'ada'.*checksum",
        ),
        ("UPDATE sketches SET sketch = zeroblob(9)", "replay memory of 'ada'"),
    ],
)
def test_a_changed_store_is_refused_by_name(store, change, cause):
    with closing(sqlite3.connect(store.database.file, isolation_level=None)) as connection:
        connection.execute(change)
    with pytest.raises(pocketsv.Error, match=cause):
        store.verify("ada", examples.OWNER)


def test_random_damage_never_crashes_or_lets_an_impostor_in(store):
    file, rng, refused = Path(store.database.file), random.Random(0), 0
    whole = file.read_bytes()
    for _ in range(150):
        data = bytearray(whole)
        for _ in range(30):
            data[
                rng.randrange(14) * 4096 + rng.choice((rng.randrange(120), -rng.randrange(200)))
            ] = rng.randrange(256)
        file.write_bytes(data)
        try:
            assert not pocketsv.Store().verify("ada", examples.IMPOSTOR)
        except pocketsv.Error:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("mounts", "kernel", "expected"),
    [
        ("/dev/a / ext4 rw 0 0\ntmpfs /home/p tmpfs rw 0 0", "", False),
        ("/dev/a / ext4 rw 0 0\ntmpfs /home/pi\\040x tmpfs rw 0 0", "", True),
        (
            "overlayroot / overlay rw,upperdir=/media/root-rw/overlay 0 0\nt /media/root-rw"
            " tmpfs rw 0 0",
            "",
            True,
        ),
        ("overlay / overlay rw,upperdir=/upper/data 0 0", "quiet boot=overlay", True),
        (
            "overlay / overlay rw,upperdir=/upper/data 0 0\n/dev/b /home ext4 rw 0 0",
            "boot=overlay",
            False,
        ),
        ("overlay / overlay rw,upperdir=/var/lib/docker/x 0 0", "", False),
    ],
)
def test_ram_is_told_from_disk(mounts, kernel, expected):
    assert volatile.is_in_ram("/home/pi x/store", mounts, kernel) is expected


def test_nobody_is_enrolled_into_ram_unawares(monkeypatch):
    monkeypatch.setattr(volatile, "is_volatile", lambda _: True)
    with pytest.raises(pocketsv.StoreError, match="reboot"):
        pocketsv.Store().enroll("ada", examples.TAKES)
    assert pocketsv.Store(volatile=True).enroll("ada", examples.TAKES)
