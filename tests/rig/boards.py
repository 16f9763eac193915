"""A stand-in board: a real sshd on loopback, whose `python3` is ARM under qemu."""

import getpass
import os
import shutil
import socket
import subprocess
import time

import pytest

from tests.helpers import need, run
from tools.arm import rig


@pytest.fixture(scope="session")
def arm():
    need(rig.is_built(), "ARM roots: python -m tools.arm.rig")
    return rig


class Board:
    def __init__(self, folder, machine):
        self.home, self.bin = folder / "home o'pi", folder / "bin"
        for made in (self.home, self.bin):
            made.mkdir()
        self.install_program("python3", rig.python_script(machine))
        # It has no systemd of its own, and the host's is not ours to touch.
        for program in ("systemctl", "loginctl"):
            self.install_program(
                program, f'#!/bin/sh\necho {program} "$@" >> {folder}/systemd.log\n'
            )
        self.systemd_log = folder / "systemd.log"
        for key in ("host", "user"):
            subprocess.run(
                ["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / key], check=True
            )
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        (folder / "sshd_config").write_text(
            f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile"
            f" {folder}/user.pub\n"
            f'StrictModes no\nPidFile none\nSetEnv "HOME={self.home}"'
            f" PATH={self.bin}:/usr/bin:/bin\n"
        )
        if os.geteuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        self.server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config"])
        self.address = f"{getpass.getuser()}@127.0.0.1"
        settings = (
            f"Port={port}",
            f"IdentityFile={folder}/user",
            "IdentitiesOnly=yes",
            "StrictHostKeyChecking=no",
            f"UserKnownHostsFile={folder}/known",
            "LogLevel=ERROR",
        )
        self.options = [f"-o{setting}" for setting in settings]
        for _ in range(100):
            if self.shell("true").returncode == 0:
                break
            time.sleep(0.1)

    def install_program(self, name, script):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def shell(self, command, data=b""):
        return subprocess.run(
            ["ssh", *self.options, self.address, command], input=data, capture_output=True
        )

    def deploy(self, *arguments, **options):
        return run("deploy", self.address, *self.options, *arguments, **options)

    def version(self):
        return (self.home / ".local/lib/pocketsv/current").resolve()

    def files(self):
        return [path for path in self.home.rglob("*") if path.is_file()]


@pytest.fixture
def board(arm, tmp_path_factory):
    need(shutil.which("/usr/sbin/sshd"), "openssh-server")
    made = []
    yield lambda machine: (made.append(Board(tmp_path_factory.mktemp("board"), machine)), made[-1])[
        1
    ]
    for each in made:
        each.server.terminate()
        each.server.wait()
