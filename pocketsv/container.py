"""The one binary layout, for voiceprints, takes, exports and shipped models.

It holds JSON and integer arrays, so reading one can run no code. See docs/formats.md.
"""

import json
import math
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pocketsv.arrays import Ints
from pocketsv.errors import FormatError

_NEWEST_VERSION = 2
_MAGIC = b"pocketsv"
_PREFIX = struct.Struct("<8sIII")  # magic, version, CRC-32 of the rest, header length
_TYPES = {"int8": "<i1", "int16": "<i2", "int32": "<i4", "uint8": "<u1"}
_MOST_HEADER_BYTES = 1 << 20


def pack(
    kind: str, fields: Mapping[str, Any], arrays: Mapping[str, Ints], version: int = 1
) -> bytes:
    """`version` is the oldest format whose readers understand all of it."""
    return b"".join(in_parts(kind, fields, arrays, version))


def in_parts(
    kind: str, fields: Mapping[str, Any], arrays: Mapping[str, Ints], version: int = 1
) -> list[bytes | memoryview]:
    """What `pack` joins. They share the arrays' memory."""
    layout = [[name, array.dtype.name, array.shape] for name, array in arrays.items()]
    header = json.dumps({"kind": kind, **fields, "arrays": layout}, separators=(",", ":")).encode()
    parts: list[bytes | memoryview] = [
        header,
        *(
            np.ravel(a).astype(_TYPES[a.dtype.name], copy=False).view(np.uint8).data
            for a in arrays.values()
        ),
    ]
    crc = 0
    for part in parts:
        crc = zlib.crc32(part, crc)
    return [_PREFIX.pack(_MAGIC, version, crc, len(header)), *parts]


def checksum(data: bytes) -> str:
    """Of data that `unpack` has accepted."""
    return f"{_PREFIX.unpack_from(data)[2]:08x}"


def unpack(data: bytes | bytearray, kind: str) -> tuple[dict[str, Any], dict[str, Ints]]:
    """Fields and arrays. Call it inside `reading`."""
    if len(data) < _PREFIX.size or data[: len(_MAGIC)] != _MAGIC:
        raise ValueError(f"it is not a pocketsv {kind}")
    _, version, crc, header_bytes = _PREFIX.unpack_from(data)
    if version > _NEWEST_VERSION:
        raise NewerFormat(f"format {version}")
    if version < 1 or zlib.crc32(memoryview(data)[_PREFIX.size :]) != crc:
        raise ValueError("its checksum is wrong")
    if header_bytes > _MOST_HEADER_BYTES:
        raise ValueError("its header is too long")
    offset = _PREFIX.size + header_bytes
    fields = json.loads(data[_PREFIX.size : offset])
    if fields["kind"] != kind:
        raise ValueError(f"it is not a pocketsv {kind}")
    arrays = {}
    for name, type_name, shape in fields.pop("arrays"):
        if not all(type(side) is int and side >= 0 for side in shape):
            raise ValueError("an array has no proper shape")
        array = np.frombuffer(data, _TYPES[type_name], math.prod(shape), offset)
        offset += array.nbytes
        arrays[str(name)] = np.require(array.reshape(shape), requirements="A")
    if offset != len(data):
        raise ValueError("it has bytes left over")
    return fields, arrays


class NewerFormat(Exception):
    """Raised inside `reading` for what only a later pocketsv knows."""


@contextmanager
def reading(what: str, remedy: str) -> Iterator[None]:
    """Turn whatever is malformed inside the block into one FormatError that names `what`."""
    try:
        yield
    except NewerFormat as newer:
        raise FormatError(f"{what} needs a newer pocketsv ({newer}): upgrade pocketsv") from None
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        cause = str(error) if type(error) is ValueError else "its contents are malformed"
        raise FormatError(f"{what} cannot be read ({cause}): {remedy}") from error
