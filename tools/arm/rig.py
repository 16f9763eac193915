"""Builds Debian 12 ARM roots, and runs their Python under qemu. As a program, it builds."""

import os
import shlex
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from pocketsv.device import bundle

REPOSITORY = Path(__file__).parents[2]
CACHE = Path(os.environ.get("POCKETSV_ARM_CACHE", Path.home() / ".cache/pocketsv-arm"))
PLUGIN = CACHE / "count_instructions.so"
_PACKAGES = (
    "python3",
    "python3-numpy",
    "python3-cffi",
    "libsndfile1",
    "libportaudio2",
    "libstdc++6",
    "libblas3",
    "liblapack3",
)


class Machine(NamedTuple):
    debian: str
    qemu: str
    cpu: str
    bits: int  # which of a bundle's wheels it takes
    packages: tuple[str, ...] = ()


MACHINES = {
    "arm64": Machine("arm64", "qemu-aarch64", "cortex-a53", 64),
    "armhf": Machine("armhf", "qemu-arm", "cortex-a7", 32, ("libopenblas0-pthread",)),
    # Soft float, since Debian's armhf needs ARMv7: right for results and useless for cost.
    "armv6": Machine("armel", "qemu-arm", "arm1176", 32),
}


def is_built() -> bool:
    return PLUGIN.exists() and all((CACHE / name / "complete").exists() for name in MACHINES)


def python(name: str, counting: bool = False, openblas: bool = True) -> list[str]:
    machine, root = MACHINES[name], CACHE / name / "root"
    # On a board, update-alternatives makes this choice.
    parts = ["openblas-pthread"] * openblas + ["blas", "lapack"]
    libraries = [str(path) for part in parts for path in root.glob(f"usr/lib/*/{part}")]
    command = [
        machine.qemu,
        "-cpu",
        machine.cpu,
        "-L",
        str(root),
        "-E",
        f"LD_LIBRARY_PATH={':'.join(libraries)}",
    ]
    return [*command, *["-plugin", str(PLUGIN)] * counting, str(root / "usr/bin/python3")]


def python_script(name: str, openblas: bool = True) -> str:
    """A stand-in board's `python3`."""
    return f'#!/bin/sh\nexec {shlex.join(python(name, openblas=openblas))} "$@"\n'


def run(
    name: str, *arguments: str, counting: bool = False, openblas: bool = False
) -> subprocess.CompletedProcess[str]:
    """With this checkout, and the libraries that a bundle for that machine would bring."""
    environment = {
        "PATH": os.environ["PATH"],
        "PYTHONPATH": f"{REPOSITORY}:{CACHE / name / 'site'}",
        "PYTHONHASHSEED": "0",
        "OPENBLAS_NUM_THREADS": "1",
    }
    command = [*python(name, counting, openblas), *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done


def build() -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    source = Path(__file__).with_name("count_instructions.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", PLUGIN, source], check=True)
    for name, machine in MACHINES.items():
        if not (CACHE / name / "complete").exists():
            _build_root(machine, CACHE / name / "root")
            for file_name, data in bundle.wheels(machine.bits, "3.11").items():
                (wheel := CACHE / name / file_name).write_bytes(data)
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(CACHE / name / "site")
            (CACHE / name / "complete").touch()


def _build_root(machine: Machine, root: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        state = Path(folder)
        for part in ("lists/partial", "archives/partial"):
            (state / part).mkdir(parents=True)
        (state / "status").touch()
        settings = {
            "APT::Architecture": machine.debian,
            "APT::Architectures": machine.debian,
            "APT::Sandbox::User": "root",
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
        }
        apt = ["apt-get", "-qq", *(f"-o{key}={value}" for key, value in settings.items())]
        subprocess.run([*apt, "update"], check=True)
        download = [*apt, "install", "--download-only", "--no-install-recommends"]
        subprocess.run([*download, *_PACKAGES, *machine.packages], check=True)
        root.mkdir(parents=True, exist_ok=True)
        for package in sorted((state / "archives").glob("*.deb")):
            subprocess.run(["dpkg", "-x", package, root], check=True)


if __name__ == "__main__":
    build()
    print(f"ARM roots are in {CACHE}", file=sys.stderr)
