"""Exports: named voiceprints, each with its takes, in one file."""

import os
from collections.abc import Mapping

import numpy as np

from pocketsv import container, limits
from pocketsv.engine import voiceprint
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import BudgetError, FormatError, UsageError
from pocketsv.storage import names

_MOST_PEOPLE = 1000


def to_bytes(people: Mapping[str, Voiceprint]) -> bytes:
    parts = {str(n): np.frombuffer(v.to_bytes(), np.uint8) for n, v in enumerate(people.values())}
    data = container.pack("export", {"names": list(people)}, parts)
    if len(data) > limits.IMPORT_BYTES or len(people) > _MOST_PEOPLE:
        raise BudgetError("the export would be too large to import: export fewer names at a time")
    return data


def read(path: "str | os.PathLike[str]") -> dict[str, Voiceprint]:
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = bytearray()
            while size <= limits.IMPORT_BYTES and (piece := file.read(1 << 20)):
                data += piece
                size = max(size, len(data))
    except OSError as error:
        raise UsageError(f"cannot read {path} ({error.strerror}): check the path") from error
    if size > limits.IMPORT_BYTES:
        raise FormatError(
            f"{path} is over the {limits.IMPORT_BYTES >> 20} MiB limit: export fewer names"
        )
    with container.reading(os.fspath(path), "export it again"):
        fields, parts = container.unpack(data, "export")
        listed = [names.canonical(name) for name in fields["names"]]
        if not len(set(listed)) == len(listed) == len(parts) <= _MOST_PEOPLE:
            raise ValueError("its names do not match its voiceprints")
        people = {
            name: voiceprint.read(part.tobytes(), f"the voiceprint of {name!r} in {path}")
            for name, part in zip(listed, parts.values(), strict=True)
        }
        if not all(person.recordings for person in people.values()):
            raise ValueError("a voiceprint has no takes")
    return people
