"""Files that only their owner can read, and that appear whole or not at all."""

import os
from contextlib import suppress

from pocketsv.errors import UsageError


def check_writable(path: str) -> None:
    """For a file that takes long to make."""
    place = path if os.path.exists(path) else os.path.dirname(os.path.abspath(path))
    if os.path.isdir(path) or not os.access(place, os.W_OK):
        raise UsageError(f"cannot write {path}: name a file in a folder that exists")


def write(path: "str | os.PathLike[str]", data: bytes) -> None:
    target = os.path.realpath(path)
    partial = f"{target}.{os.urandom(4).hex()}.partial"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout
            with open(path, "wb") as file:
                file.write(data)
            return
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise UsageError(f"cannot write {path} ({error.strerror}): choose another place") from error
    finally:
        with suppress(OSError):
            os.unlink(partial)
