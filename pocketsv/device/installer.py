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
import re
import runpy
import shlex
import shutil
import sqlite3
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

HOME = Path.home()
ROOT = HOME / ".local/lib/pocketsv"
CURRENT = ROOT / "current"  # a link to a version, which holds a link `previous` to the one before
UNIT = HOME / ".config/systemd/user/pocketsv.service"
ENABLED = UNIT.parent / "default.target.wants" / UNIT.name
NOTIFIES = "notifies"  # this file marks a version that tells systemd when it is ready
READY_SECONDS, UNCONFIRMED_SECONDS = 90, 10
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


def user() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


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
    return missing + [package for package, library in libraries.items() if not has(library)]


def advised_packages() -> list[str]:
    """Debian's numpy comes with the slow reference BLAS. The 64-bit wheel has its own OpenBLAS."""
    return ["libopenblas0"] if architecture() == "armhf" and not has("libopenblas.so.0") else []


def has(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def probe() -> dict[str, Any]:
    model = Path("/proc/device-tree/model")
    return {
        "architecture": architecture(),
        "python": PYTHON,
        "model": model.read_text(errors="replace") if model.exists() else "",
        "store": str(STORE),
        "missing": missing_packages(),
        "advised": advised_packages(),
    }


def install(
    bundle: Path,
    export: bytes = b"",
    replace: bool = False,
    unit: str | None = None,
    rehearsal: Sequence[str] = (),
) -> None:
    about = json.loads((bundle / "bundle.json").read_text())
    if architecture() not in about["architectures"]:
        raise Refusal(
            f"this board is {architecture()}, and the bundle is for {about['profile']}: build"
            " another"
        )
    if (architecture() == "arm64" or about.get("large")) and about["python"] != PYTHON:
        raise Refusal(f"this board has Python {PYTHON}: build the bundle with --python {PYTHON}")
    if missing := missing_packages():
        packages = " ".join(missing + advised_packages())
        raise Refusal(f"packages are missing; run: sudo apt install {packages}")
    check_lasting(bundle / "app", has_service=bool(unit) or ENABLED.exists())
    import_arguments = ["import", "-", *["--replace"] * replace]
    try:
        version = Path(tempfile.mkdtemp(prefix=f"{about['version']}-", dir=ROOT / "versions"))
        say(f"installing pocketsv {about['version']} for {about['profile']}")
        lay_out(bundle, version, about["profile"])
        say("running the self-test, and a trial on a copy of the store")
        try_on_store(version, export, import_arguments, rehearsal)
        say("checking the budgets")
        call(
            version, ["budget", *["--large"] * about.get("large", False)], "the budget check failed"
        )
        if CURRENT.exists():
            link(version / "previous", CURRENT.resolve())
        link(HOME / ".local/bin/pocketsv", CURRENT / "pocketsv")
        put_on_path()
        say("switching")
        switch(version)
    finally:
        prune()
    if 0 < store_format() < about["store_format"]:
        say("the store changes format at its next write; after that, --rollback cannot go back")
    if export:
        call(
            version,
            import_arguments,
            "it is installed, but the voiceprints were not imported",
            export,
        )
    if unit:
        install_service(unit)
    else:
        restart_service()
    if advised := advised_packages():
        say(f"it runs faster here after: sudo apt install {' '.join(advised)}")
    say(f"pocketsv {about['version']} is installed: log in again, and run `pocketsv doctor`")


def check_lasting(library: Path, has_service: bool) -> None:
    """Refuses what a reboot would undo. `library` holds a pocketsv package."""
    source = library / "pocketsv/storage/volatile.py"
    if source.exists() and runpy.run_path(str(source))["is_volatile"](str(ROOT)):
        raise Refusal(
            f"{ROOT} is in RAM, so a reboot would undo this: turn the overlay file system off"
            " (sudo raspi-config), reboot, deploy, and turn it on again"
        )
    lingers = Path("/var/lib/systemd/linger", user()).exists()
    if has_service and not (
        lingers or succeeds("loginctl", "--no-ask-password", "enable-linger", user())
    ):
        raise Refusal(
            f"the service would not start at boot; run: sudo loginctl enable-linger {user()}"
        )


def store_format() -> int:
    if not (STORE / STORE_FILE).exists():
        return 0
    with closing(sqlite3.connect(STORE / STORE_FILE, timeout=30)) as connection:
        return int(connection.execute("PRAGMA user_version").fetchone()[0])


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
    (version / NOTIFIES).touch()


def call(version: Path, arguments: list[str], failure: str, data: bytes = b"") -> None:
    environment = {key: value for key, value in os.environ.items() if key != "POCKETSV_PROFILE"}
    done = subprocess.run(
        [str(version / "pocketsv"), *arguments], input=data, env=environment,
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False,
    )  # fmt: skip
    if done.returncode:
        raise Refusal(f"{done.stdout.decode(errors='replace')}{failure}")


def try_on_store(
    version: Path,
    export: bytes = b"",
    import_arguments: list[str] | None = None,
    rehearsal: Sequence[str] = (),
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
        if rehearsal:
            failure = "the service would not start: enrol them on the board, or give --with"
            call(version, [f"--store={copy}", *rehearsal], failure)
    finally:
        shutil.rmtree(copy)


def roll_back() -> None:
    previous = CURRENT / "previous"
    if not previous.exists():
        raise Refusal("there is no earlier version to go back to")
    version = previous.resolve()
    check_lasting(CURRENT / "lib", has_service=ENABLED.exists())
    say("trying the earlier version on a copy of the store")
    try:
        try_on_store(version)
    except Refusal as error:
        if "needs a newer pocketsv" not in str(error):
            raise
        raise Refusal(
            f"the earlier version cannot open the store, which is now in format {store_format()},"
            " nor any export of it. Nothing was changed or lost. To go back without its people,"
            f" history and replay memory, first move the folder {STORE} aside; then enrol again,"
            " or import an export from before the upgrade"
        ) from error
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
    """If it never says `ready`, the service goes back to what it was."""
    lacking = [
        group.gr_name for group in grp.getgrall()
        if group.gr_name in ("audio", "gpio") and group.gr_gid not in os.getgroups()
    ]  # fmt: skip
    if lacking and os.getuid():
        say(
            "the service cannot reach its devices yet; run, and reboot: sudo usermod -aG"
            f" {','.join(lacking)} {user()}"
        )
    earlier = UNIT.read_bytes() if ENABLED.exists() else None
    write(UNIT, unit.encode())
    link(ENABLED, UNIT)
    try:
        restart_service()
    except Refusal as error:
        if earlier is None:
            ENABLED.unlink()
            systemctl("stop", UNIT.name)
            raise Refusal(f"{error}, so it is stopped and disabled") from error
        write(UNIT, earlier)
        with suppress(Refusal):
            restart_service()
        raise Refusal(f"{error}, so it has its earlier options again") from error


def restart_service() -> None:
    """Raises unless it says `ready`."""
    if not UNIT.exists():
        return
    # The unit may date from another version, and systemd would wait for ever on one that is mute.
    notifies = (CURRENT / NOTIFIES).exists()
    kind = "Type=notify\nTimeoutStartSec=infinity\n" * notifies
    text = re.sub(r"(?m)^(Type|TimeoutStartSec)=.*\n", "", UNIT.read_text())
    write(UNIT, text.replace("[Service]\n", f"[Service]\n{kind}", 1).encode())
    reloaded = systemctl("daemon-reload")
    if not ENABLED.exists():
        say("pocketsv.service stays disabled: restart whatever runs pocketsv in its place")
        return
    say("waiting for the service to say `ready`" if notifies else "starting the service")
    since = f"--since=@{int(time.time())}"
    if not (reloaded and systemctl("restart", UNIT.name) and (notifies or stays_up())):
        succeeds("journalctl", f"--user-unit={UNIT.name}", since, "-qn8", "-ocat", shown=True)
        raise Refusal("this version is installed, but the service did not become ready")
    say("the service is running; follow it with: journalctl --user-unit pocketsv -f")


def stays_up() -> bool:
    for _ in range(UNCONFIRMED_SECONDS):
        time.sleep(1)
        if not systemctl("is-active", UNIT.name):
            return False
    return True


def systemctl(*arguments: str) -> bool:
    return succeeds("systemctl", "--user", *arguments)


def succeeds(*command: str, shown: bool = False) -> bool:
    output = sys.stderr if shown else subprocess.DEVNULL
    try:
        subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            timeout=READY_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return False
    return True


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
                request["rehearsal"],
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
