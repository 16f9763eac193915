"""Deployment through the user's own ssh. The board's side is `installer.py`."""

import base64
import json
import shlex
import subprocess
import sys
from collections.abc import Sequence
from typing import NamedTuple

from pocketsv import profiles
from pocketsv.device import bundle, service
from pocketsv.errors import DeployError, UsageError
from pocketsv.profiles import Profile

_SSH_FAILED, _NOT_FOUND = 255, 127
# The bundle and the voiceprints arrive on standard input, and only the bundle reaches the disk.
_INSTALL = """
set -e; umask 077
mkdir -p "$HOME/.cache"; folder=$(mktemp -d "$HOME/.cache/pocketsv-XXXXXX")
trap 'rm -rf "$folder"' EXIT; trap 'exit 1' HUP INT TERM PIPE
head -c {size} | tar -xzmf - -C "$folder"
python3 "$folder/{name}/install.py" deploy
"""


class Board(NamedTuple):
    architecture: str
    python: str
    model: str
    store: str
    missing: list[str]  # Debian packages
    advised: Sequence[str] = ()


class Target:
    def __init__(self, address: str, ssh_options: Sequence[str] = ()) -> None:
        if not address or address.startswith("-"):
            raise UsageError(f"{address!r} is no address: give USER@HOST")
        self._address = address
        self._ssh = ["ssh", "-T", *(f"-o{option}" for option in ssh_options)]
        self._ssh += ["-oConnectTimeout=15", "-oServerAliveInterval=15", "--", address]

    def probe(self) -> Board:
        printed = self._run("python3 - probe", bundle.INSTALLER.read_bytes(), capture=True)
        return Board(**json.loads(printed.splitlines()[-1]))

    def install(
        self,
        board: Board,
        profile: Profile,
        export: bytes,
        replace: bool,
        command: Sequence[str] | None,
        rehearsal: Sequence[str] = (),
    ) -> None:
        """`command` is what the service runs, or None to leave the service as it is.

        `rehearsal` is a command that must succeed on a copy of the board's store.
        """
        archive = bundle.build(profile, board.python, [board.architecture])
        unit = command and service.unit([f"--store={board.store}", *command[1:]], command[0])
        request = {
            "export": base64.b64encode(export).decode(),
            "replace": replace,
            "unit": unit,
            "rehearsal": rehearsal,
        }
        script = _INSTALL.format(size=len(archive), name=bundle.FOLDER)
        self._run(script, archive + json.dumps(request).encode())

    def roll_back(self) -> None:
        self._run("python3 - rollback", bundle.INSTALLER.read_bytes())

    def _run(self, script: str, data: bytes, capture: bool = False) -> bytes:
        command = [*self._ssh, f"sh -c {shlex.quote(script)}"]
        try:
            done = subprocess.run(
                command,
                input=data,
                stdout=subprocess.PIPE if capture else None,
                stderr=sys.stderr,
                check=False,
            )
        except FileNotFoundError as error:
            raise DeployError("there is no ssh here: install OpenSSH's client") from error
        if done.returncode == _SSH_FAILED:
            raise DeployError(
                f"ssh could not reach {self._address}, or lost it: check `ssh"
                f" {self._address}`, and run this again"
            )
        if done.returncode == _NOT_FOUND:
            raise DeployError(f"{self._address} has no Python; run there: sudo apt install python3")
        if done.returncode:
            raise DeployError(
                f"it failed on {self._address}, for the reason above: mend that, and run this again"
            )
        return done.stdout


def profile_for(board: Board, chosen: str | None) -> Profile:
    """Raises unless the board is ready for it."""
    profile = profiles.load(chosen) if chosen else profiles.for_board(board.model)
    if profile is None:
        raise DeployError(
            f"this board is not known: give --profile, one of {', '.join(profiles.shipped_names())}"
        )
    if board.architecture not in profile.architectures:
        raise DeployError(
            f"the board is {board.architecture} and profile {profile.name} is for"
            f" {' or '.join(profile.architectures)}: choose another --profile"
        )
    if tuple(map(int, board.python.split("."))) < (3, 11):
        raise DeployError(
            f"the board has Python {board.python}: install Raspberry Pi OS 12 or later"
        )
    if board.missing:
        packages = " ".join([*board.missing, *board.advised])
        raise DeployError(f"the board lacks packages; run there: sudo apt install {packages}")
    return profile
