"""Where a WAV's samples begin, and how many bytes of them it claims."""

import struct
from typing import NamedTuple

# Writers that cannot seek back claim about 2 or 4 GiB.
_MADE_UP_LENGTH = 0x7FFF0000


class DataChunk(NamedTuple):
    offset: int
    length: int | None  # None when the writer did not know it


def is_wav(head: bytes) -> bool:
    return head[:4] == b"RIFF" and head[8:12] == b"WAVE"


def find_data(head: bytes) -> DataChunk | None:
    """None until `head` reaches the samples."""
    offset = 12
    while offset + 8 <= len(head):
        name, length = struct.unpack_from("<4sI", head, offset)
        offset += 8
        if name == b"data":
            return DataChunk(offset, length if length < _MADE_UP_LENGTH else None)
        offset += length + length % 2
    return None
