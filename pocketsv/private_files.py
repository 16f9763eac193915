"""Files that only their owner can read, and that appear whole or not at all."""

import os
import sys
from contextlib import suppress
from typing import BinaryIO

from pocketsv.errors import UsageError

if sys.platform == "win32":
    from pocketsv.windows_acl import keep_to_user as _keep_to_user


def create(path: str) -> BinaryIO:
    """A new, empty file."""
    file = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
    if sys.platform == "win32":
        try:
            _keep_to_user(path)
        except OSError:
            file.close()
            os.unlink(path)
            raise
    return file


def claim_folder(path: str) -> None:
    """Makes an empty folder private, unless it is another user's."""
    if sys.platform == "win32":
        _keep_to_user(path)
    elif os.stat(path).st_uid == os.getuid():
        os.chmod(path, 0o700)


def is_exposed(path: str) -> bool:
    """Whether its mode lets others in. On Windows a mode says nothing."""
    return sys.platform != "win32" and bool(os.stat(path).st_mode & 0o077)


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
        with create(partial) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise UsageError(f"cannot write {path} ({error.strerror}): choose another place") from error
    finally:
        with suppress(OSError):
            os.unlink(partial)
