"""The files that come with the package: models, calibration and synthetic examples."""

import os

from pocketsv.errors import FormatError

FOLDER = os.path.dirname(__file__)


def path(name: str) -> str:
    return os.path.join(FOLDER, name)


def read(name: str) -> bytes:
    try:
        with open(path(name), "rb") as file:
            return file.read()
    except OSError as error:
        raise FormatError(
            f"cannot read the shipped {name} ({error.strerror}): reinstall pocketsv"
        ) from error
