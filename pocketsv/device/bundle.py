"""One archive that installs on a board with no network and no compiler."""

import io
import json
import re
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pocketsv
from pocketsv import profiles
from pocketsv.errors import DeployError, UsageError
from pocketsv.profiles import Profile
from pocketsv.recipes.large import model_file, network
from pocketsv.storage import schema

FOLDER = "pocketsv-bundle"
INSTALLER = Path(__file__).with_name("installer.py")
_PURE_PINS = ("soundfile==0.14.0", "sounddevice==0.5.6", "typing_extensions==4.16.0")
# There are no 32-bit ARM wheels of these, so there the system's own are used.
_COMPILED_PINS = ("cffi==2.1.1", "pycparser==3.12")
_NUMPY_PIN, _NUMPY_PIN_OF_3_11 = "numpy==2.6.0", "numpy==2.4.6"
# The extra `serve`. zeroconf's wheel also holds its Python source, which any other board then runs.
_SERVE_PINS = ("wyoming==1.11.0", "zeroconf==0.154.1", "ifaddr==0.2.0", "paho-mqtt==2.2.0")
_ARM64_PLATFORMS = ("manylinux_2_28_aarch64", "manylinux_2_27_aarch64", "manylinux2014_aarch64")
# The extra `large`, without what only `fetch-model` needs.
_LARGE_PINS = ("sherpa-onnx==2.0.4", "sherpa-onnx-core==2.0.4")
_LARGE_PLATFORMS = {64: _ARM64_PLATFORMS, 32: ("manylinux_2_35_armv7l",)}


def build(profile: Profile, python: str, architectures: Sequence[str] = ()) -> bytes:
    """A gzipped tar for `architectures`: by default, every one of the profile's."""
    if not re.fullmatch(r"3\.(1[1-9]|[2-9]\d)", python):
        raise UsageError(f"Python {python} will not do: name 3.11 or later, as in --python 3.13")
    architectures = architectures or profile.architectures
    package = Path(pocketsv.__file__).parent
    contents = {
        f"app/pocketsv/{path.relative_to(package).as_posix()}": path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    for path in sorted(Path(profiles.folder()).glob("*.toml")):
        contents[f"app/pocketsv/firmware_profiles/{path.name}"] = path.read_bytes()
    contents["install.py"] = INSTALLER.read_bytes()
    contents["profile.toml"] = profile.text.encode()
    if is_large := profile.recipe == "large":
        network.load()  # another model is refused here, before the board is touched
        contents[f"app/pocketsv/shipped/{model_file.NAME}"] = Path(model_file.find()).read_bytes()
    for bits in sorted({64 if name == "arm64" else 32 for name in architectures}):
        extra = _download(_LARGE_PINS, _LARGE_PLATFORMS[bits], python) if is_large else {}
        for name, data in (wheels(bits, python) | extra).items():
            contents[f"wheels/{bits}/{name}"] = data
    description = {
        "version": pocketsv.__version__,
        "profile": profile.name,
        "python": python,
        "store_format": schema.VERSION,
        "architectures": list(architectures),
        "large": is_large,
    }
    contents["bundle.json"] = json.dumps(description).encode()

    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for name, data in contents.items():
            entry = tarfile.TarInfo(f"{FOLDER}/{name}")
            entry.size, entry.mtime = len(data), 946684800  # a board with no clock finds none newer
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def wheels(bits: int, python: str) -> dict[str, bytes]:
    if bits == 64:
        numpy = _NUMPY_PIN_OF_3_11 if python == "3.11" else _NUMPY_PIN
        pins = (numpy, *_PURE_PINS, *_COMPILED_PINS, *_SERVE_PINS)
        return _download(pins, _ARM64_PLATFORMS, python)
    return _download(_PURE_PINS, ("any",), python) | _download(
        _SERVE_PINS, _ARM64_PLATFORMS, python
    )


def _download(pins: Sequence[str], platforms: Sequence[str], python: str) -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
        command += [f"--python-version={python}", f"--dest={folder}"]
        command += [f"--platform={platform}" for platform in platforms]
        done = subprocess.run([*command, *pins], capture_output=True, text=True, check=False)
        if done.returncode:
            cause = (done.stderr.strip().splitlines() or ["no message"])[-1]
            raise DeployError(
                f"pip could not fetch the board's libraries ({cause}): check the network, and that"
                f" `{sys.executable} -m pip` runs"
            )
        return {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
