"""Installs a pocketsv bundle for the current user: `python3 install.py [rollback]`.

It runs on the board before pocketsv is there, so it stands alone, on the standard library. A new
version is laid out beside the running one and must pass its checks; then one rename switches.
"""

from __future__ import annotations

import base64
import ctypes
import fcntl
import grp
import importlib.util
import json
import os
import platform
import pwd
import shlex
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

HOME = Path.home()
ROOT = HOME / ".local/lib/pocketsv"
CURRENT = ROOT / "current"  # a link to a version, which holds a link `previous` to the one before
UNIT = HOME / ".config/systemd/user/pocketsv.service"
STORE = Path(
    os.environ.get("POCKETSV_STORE")
    or Path(os.environ.get("XDG_DATA_HOME") or HOME / ".local/share") / "pocketsv"
)
STORE_FILE = "store.sqlite3"
PYTHON = "{}.{}".format(*sys.version_info)
LAUNCHER = """#!/bin/sh
if [ -z "$POCKETSV_PROFILE" ]; then export POCKETSV_PROFILE={profile}; fi
exec {python} -s {start} "$@"
"""
PATH_LINE = (
    'case ":$PATH:" in *":$HOME/.local/bin:"*) ;;'
    ' *) PATH="$HOME/.local/bin:$PATH" ;; esac # pocketsv\n'
)


class Refusal(Exception):
    pass


def say(line: str) -> None:
    print(line, flush=True)


def architecture() -> str:
    """Python's own, since a Pi 4 on the 32-bit OS has a 64-bit kernel."""
    built_for = sysconfig.get_config_var("MULTIARCH") or platform.machine()
    if built_for.startswith("aarch64"):
        return "arm64"
    if built_for.startswith("arm"):
        return "armv6" if platform.machine().startswith("armv6") else "armhf"
    return platform.machine()


def missing_packages() -> list[str]:
    missing, libraries = [], {"libportaudio2": "libportaudio.so.2"}
    if architecture() != "arm64":
        libraries["libsndfile1"] = "libsndfile.so.1"
        missing = [
            f"python3-{name}" for name in ("numpy", "cffi") if not importlib.util.find_spec(name)
        ]
    for package, library in libraries.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def probe() -> dict[str, Any]:
    model = Path("/proc/device-tree/model")
    return {
        "architecture": architecture(),
        "python": PYTHON,
        "model": model.read_text(errors="replace") if model.exists() else "",
        "store": str(STORE),
        "missing": missing_packages(),
    }


def install(
    bundle: Path, export: bytes = b"", replace: bool = False, unit: str | None = None
) -> None:
    about = json.loads((bundle / "bundle.json").read_text())
    if architecture() not in about["architectures"]:
        raise Refusal(
            f"this board is {architecture()}, and the bundle is for {about['profile']}: build"
            " another"
        )
    if architecture() == "arm64" and about["python"] != PYTHON:
        raise Refusal(f"this board has Python {PYTHON}: build the bundle with --python {PYTHON}")
    if missing := missing_packages():
        raise Refusal(f"packages are missing; run: sudo apt install {' '.join(missing)}")
    import_arguments = ["import", "-", *["--replace"] * replace]
    try:
        version = Path(tempfile.mkdtemp(prefix=f"{about['version']}-", dir=ROOT / "versions"))
        say(f"installing pocketsv {about['version']} for {about['profile']}")
        lay_out(bundle, version, about["profile"])
        say("running the self-test, and a trial on a copy of the store")
        try_on_store(version, export, import_arguments)
        say("checking the budgets")
        call(version, ["budget"], "the budget check failed")
        if CURRENT.exists():
            link(version / "previous", CURRENT.resolve())
        link(HOME / ".local/bin/pocketsv", CURRENT / "pocketsv")
        put_on_path()
        say("switching")
        switch(version)
    finally:
        prune()
    if export:
        call(
            version,
            import_arguments,
            "it is installed, but the voiceprints were not imported",
            export,
        )
    if unit:
        install_service(unit)
    restart_service()
    say(f"pocketsv {about['version']} is installed: log in again, and run `pocketsv doctor`")


def lay_out(bundle: Path, version: Path, profile: str) -> None:
    library = version / "lib"
    shutil.copytree(bundle / "app", library)
    for wheel in (bundle / "wheels" / ("64" if architecture() == "arm64" else "32")).iterdir():
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(library)
    shutil.copy(library / "pocketsv/__main__.py", library / "start.py")
    own_profile = shutil.copy(bundle / "profile.toml", version / f"{profile}.toml")
    words = {
        "profile": own_profile,
        "python": shutil.which("python3") or sys.executable,
        "start": library / "start.py",
    }
    (version / "pocketsv").write_text(
        LAUNCHER.format(**{k: shlex.quote(str(v)) for k, v in words.items()})
    )
    (version / "pocketsv").chmod(0o700)


def call(version: Path, arguments: list[str], failure: str, data: bytes = b"") -> None:
    environment = {key: value for key, value in os.environ.items() if key != "POCKETSV_PROFILE"}
    done = subprocess.run(
        [str(version / "pocketsv"), *arguments], input=data, env=environment,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False,
    )  # fmt: skip
    if done.returncode:
        raise Refusal(f"{done.stdout.decode(errors='replace')}{failure}")


def try_on_store(
    version: Path, export: bytes = b"", import_arguments: list[str] | None = None
) -> None:
    copy = Path(tempfile.mkdtemp(prefix="trial-", dir=ROOT / "versions"))
    try:
        if (STORE / STORE_FILE).exists():
            (copy / STORE_FILE).touch(0o600)
            with (
                closing(sqlite3.connect(STORE / STORE_FILE, timeout=30)) as live,
                closing(sqlite3.connect(copy / STORE_FILE)) as trial,
            ):
                live.backup(trial)
        if export and import_arguments:
            call(
                version,
                [*import_arguments, f"--store={copy}"],
                "the voiceprints cannot be imported",
                export,
            )
        failure = "that version fails its self-test, or cannot open the store"
        call(version, ["doctor", "--no-microphone", f"--store={copy}"], failure)
    finally:
        shutil.rmtree(copy)


def roll_back() -> None:
    previous = CURRENT / "previous"
    if not previous.exists():
        raise Refusal("there is no earlier version to go back to")
    version = previous.resolve()
    say("trying the earlier version on a copy of the store")
    try_on_store(version)
    link(version / "previous", CURRENT.resolve())
    switch(version)
    restart_service()
    say("rolled back; rolling back again undoes that")


def switch(version: Path) -> None:
    os.sync()  # a pulled plug must not leave the link pointing at unwritten files
    link(CURRENT, version)
    os.sync()


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".new")
    partial.unlink(missing_ok=True)
    partial.symlink_to(target)
    partial.replace(path)


def write(path: Path, data: bytes) -> None:
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".new")
    partial.write_bytes(data)
    if path.exists():
        shutil.copymode(path, partial)
    partial.replace(path)


def prune() -> None:
    kept = (CURRENT.resolve(), (CURRENT / "previous").resolve())
    for version in (ROOT / "versions").iterdir():
        if version.resolve() not in kept:
            shutil.rmtree(version, ignore_errors=True)


def put_on_path() -> None:
    """First in .bashrc, which stops early for `ssh board pocketsv`; .profile for the rest."""
    for path in (HOME / ".bashrc", HOME / ".profile"):
        text = path.read_bytes() if path.exists() else b""
        if PATH_LINE.encode() not in text:
            write(path, PATH_LINE.encode() + text)


def install_service(unit: str) -> None:
    write(UNIT, unit.encode())
    link(UNIT.parent / "default.target.wants" / UNIT.name, UNIT)
    user = pwd.getpwuid(os.getuid()).pw_name
    lacking = [
        group.gr_name for group in grp.getgrall()
        if group.gr_name in ("audio", "gpio") and group.gr_gid not in os.getgroups()
    ]  # fmt: skip
    if lacking and os.getuid():
        say(
            "the service cannot reach its devices yet; run, and reboot: sudo usermod -aG"
            f" {','.join(lacking)} {user}"
        )
    if not succeeds("loginctl", "--no-ask-password", "enable-linger", user):
        say(f"the service will not start at boot until you run: sudo loginctl enable-linger {user}")


def restart_service() -> None:
    if not UNIT.exists():
        return
    if succeeds("systemctl", "--user", "daemon-reload") and succeeds(
        "systemctl", "--user", "restart", UNIT.name
    ):
        say("the service is running; follow it with: journalctl --user-unit pocketsv -f")
    else:
        say("the service could not be started; log in and run: systemctl --user restart pocketsv")


def succeeds(*command: str) -> bool:
    return (
        bool(shutil.which(command[0]))
        and not subprocess.run(command, capture_output=True, check=False).returncode
    )


def main(action: str = "install") -> None:
    if action == "probe":
        say(json.dumps(probe()))
        return
    os.umask(0o077)
    (ROOT / "versions").mkdir(parents=True, exist_ok=True)
    with (ROOT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if action == "rollback":
            roll_back()
        elif action == "deploy":
            request = json.load(sys.stdin)
            install(
                Path(__file__).parent,
                base64.b64decode(request["export"]),
                request["replace"],
                request["unit"],
            )
        elif action == "install":
            install(Path(__file__).parent)
        else:
            raise Refusal("usage: python3 install.py [rollback]")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:2])
    except (
        Refusal,
        OSError,
        ValueError,
        sqlite3.Error,
        zipfile.BadZipFile,
        KeyboardInterrupt,
    ) as error:
        sys.exit(str(error) or "interrupted")
