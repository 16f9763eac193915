"""The installer on this machine's own Python, with stand-ins for systemd's programs."""

import importlib.util
import io
import os
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pocketsv import profiles
from pocketsv.device import bundle, service
from pocketsv.storage.volatile import is_volatile
from tests.helpers import REPOSITORY, need


class Board:
    def __init__(self, folder, monkeypatch, home=None):
        self.home, self.bin = home or folder, folder / "bin"
        self.bin.mkdir()
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("PATH", f"{self.bin}:{os.environ['PATH']}")
        self.add_program("python3", f'exec {sys.executable} "$@"')
        self.add_program("systemctl", f'exec python3 {REPOSITORY}/tests/rig/systemctl.py "$@"')
        self.add_program("loginctl", "true")
        self.add_program("journalctl", "echo what the service last said")

        spec = importlib.util.spec_from_file_location("installer", bundle.INSTALLER)
        self.installer = installer = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(installer)
        installer.user, installer.UNCONFIRMED_SECONDS = lambda: "nobody", 1
        (installer.ROOT / "versions").mkdir(parents=True)
        call = installer.call  # the slow budget check has its own tests
        installer.call = lambda v, words, *rest: words == ["budget"] or call(v, words, *rest)

        monkeypatch.setattr(bundle, "wheels", lambda *_: {})
        packed = bundle.build(profiles.load("pi-3"), installer.PYTHON, [installer.architecture()])
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(folder, filter="data")
        self.bundle = folder / bundle.FOLDER
        for bits in ("32", "64"):
            (self.bundle / "wheels" / bits).mkdir(parents=True)

    def add_program(self, name, line):
        (self.bin / name).write_text(f"#!/bin/sh\n{line}\n")
        (self.bin / name).chmod(0o755)

    def install(self, *listen, **options):
        self.installer.install(
            self.bundle, unit=service.unit(listen) if listen else None, **options
        )

    def refuses(self, cause):
        return pytest.raises(self.installer.Refusal, match=cause)

    def restarts(self):
        return (self.home / "systemctl.log").read_text().count("restart")


@pytest.fixture
def pi(tmp_path, monkeypatch, plug_in):
    plug_in()
    return Board(tmp_path, monkeypatch)


def test_a_service_that_never_says_ready_is_a_failure_and_is_undone(pi, capfd):
    with pi.refuses("did not become ready, so it is stopped and disabled"):
        pi.install("--device=unplugged")
    assert "what the service last said" in capfd.readouterr().err
    assert not pi.installer.ENABLED.exists()

    pi.installer.install_service(working := service.unit(["--device=default"]))
    with pi.refuses("earlier options again"):
        pi.installer.install_service(service.unit(["nobody"]))
    assert pi.installer.ENABLED.read_text() == working


def test_a_name_that_is_not_enrolled_stops_it_before_the_switch(pi, store):
    with pi.refuses("nobody named 'bo'"):
        pi.install("bo", rehearsal=["listen", "--rate=16000", "--", "ada", "bo", "-"])
    assert not pi.installer.CURRENT.exists()
    pi.install("ada", rehearsal=["listen", "--rate=16000", "--", "ada", "-"])


def test_a_service_that_would_not_start_at_boot_is_refused(pi):
    pi.add_program("loginctl", "false")
    with pi.refuses("sudo loginctl enable-linger"):
        pi.install("--device=default")
    assert not pi.installer.CURRENT.exists()


def test_a_home_in_ram_is_refused(tmp_path, monkeypatch):
    need(is_volatile("/dev/shm"), "a RAM disk at /dev/shm")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as home:
        pi = Board(tmp_path, monkeypatch, Path(home))
        with pi.refuses("overlay"):
            pi.install()


def test_a_unit_follows_its_version_and_stays_disabled(pi):
    installer, unit = pi.installer, service.unit(["--device=default"])
    pi.install("--device=default")
    (installer.CURRENT / installer.NOTIFIES).unlink()  # as in a release that cannot notify
    installer.restart_service()
    assert "notify" not in installer.UNIT.read_text()

    installer.ENABLED.unlink()
    pi.install()
    assert (pi.restarts(), installer.ENABLED.exists()) == (2, False)
    assert installer.UNIT.read_text() == unit


def test_a_rollback_past_the_stores_format_says_so_and_changes_nothing(pi, store):
    pi.install()
    pi.install()
    with closing(sqlite3.connect(store.database.file, isolation_level=None)) as connection:
        connection.execute("PRAGMA user_version=3")
    before = pi.installer.CURRENT.resolve(), Path(store.database.file).read_bytes()
    with pi.refuses("now in format 3.*Nothing was changed or lost"):
        pi.installer.roll_back()
    assert (pi.installer.CURRENT.resolve(), Path(store.database.file).read_bytes()) == before
