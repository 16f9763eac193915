"""Exports: people in one file, with their takes, replay memory and suspension."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np

from pocketsv import container, limits
from pocketsv.arrays import Ints
from pocketsv.engine import voiceprint
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import BudgetError, FormatError, UsageError
from pocketsv.guards import prompts, replay
from pocketsv.storage import names
from pocketsv.storage.challenges import Asked
from pocketsv.storage.names import FREE_SPEECH, PASSWORD, VOCABULARY, WAKE, Key
from pocketsv.storage.replay_memory import Remembered

_VERSION = 2
_MOST_VOICEPRINTS = 1000
_DIGEST = np.dtype("<i8")


@dataclass(frozen=True)
class Person:
    name: str
    voiceprints: Mapping[Key, Voiceprint]
    memory: Mapping[Key, Sequence[Remembered]] = field(default_factory=dict)
    digests: Sequence[int] = ()
    suspended_from: float | None = None
    asked: Sequence[Asked] = ()  # the prompts that their vocabulary has had lately


def to_bytes(people: Sequence[Person]) -> bytes:
    parts: list[bytes] = []
    listed = []
    for person in people:
        parts.append(np.array(person.digests, _DIGEST).tobytes())
        held = []
        for key, made in person.voiceprints.items():
            memory = person.memory.get(key, ())
            parts.append(made.to_bytes())
            parts.append(_pack_memory(memory))
            if key.kind == VOCABULARY:
                parts.append(np.array([astuple(a) for a in person.asked], _DIGEST).tobytes())
            held.append({"kind": key.kind, "label": key.label})
        listed.append(
            {"name": person.name, "suspended_from": person.suspended_from, "voiceprints": held}
        )
    data = container.pack("export", {"people": listed}, _numbered(parts), _VERSION)
    if len(data) > limits.IMPORT_BYTES or _count(people) > _MOST_VOICEPRINTS:
        raise BudgetError("the export would be too large to import: export fewer names at a time")
    return data


def read(path: "str | os.PathLike[str]") -> list[Person]:
    data = _contents(path)
    with container.reading(os.fspath(path), "export it again"):
        fields, arrays = container.unpack(data, "export")
        if len(arrays) > 4 * _MOST_VOICEPRINTS:
            raise ValueError("it holds too many voiceprints")
        parts = (array.tobytes() for array in arrays.values())
        try:
            if "people" in fields:
                people = [_person(listed, parts, path) for listed in fields["people"]]
            else:
                people = [_person_of_format_1(name, parts, path) for name in fields["names"]]
        except StopIteration:
            raise ValueError("it lacks a voiceprint") from None
        if len({p.name for p in people}) != len(people) or next(parts, None) is not None:
            raise ValueError("its names do not match its voiceprints")
    return people


def _person(listed: Mapping[str, Any], parts: Iterator[bytes], path: object) -> Person:
    name, since = names.canonical(listed["name"]), listed["suspended_from"]
    if since is not None and not (math.isfinite(since) and 0 <= since <= limits.LATEST_TIME):
        raise ValueError("a suspension has no proper time")
    digests = np.frombuffer(next(parts), _DIGEST).tolist()
    voiceprints, memory, asked = {}, {}, []
    for held in listed["voiceprints"]:
        if held["kind"] not in (PASSWORD, FREE_SPEECH, WAKE, VOCABULARY):
            raise container.NewerFormat(f"kind {held['kind']!r:.40}")
        made = _voiceprint(next(parts), name, path)
        key = names.key_for(name, held["label"] or None, made.free_speech, held["kind"] == WAKE)
        if words := made.recipe.words:
            key = names.vocabulary_of(name)
            if any(names.canonical(word, "word") != word for word in words):
                raise ValueError("a word is malformed")
        if key.kind != held["kind"] or key in voiceprints:
            raise ValueError("its labels do not match its voiceprints")
        voiceprints[key], memory[key] = made, _unpack_memory(next(parts))
        if words:
            asked = _unpack_asked(next(parts))
    if not voiceprints:
        raise ValueError("a person has no voiceprint")
    since = None if since is None else float(since)
    return Person(name, voiceprints, memory, digests, since, asked)


def _person_of_format_1(name: str, parts: Iterator[bytes], path: object) -> Person:
    made = _voiceprint(next(parts), name, path)
    if made.recipe.words:
        raise ValueError("format 1 holds no vocabulary")
    key = names.key_for(name, free_speech=made.free_speech)
    return Person(key.name, {key: made})


def _voiceprint(data: bytes, name: str, path: object) -> Voiceprint:
    made = voiceprint.read(data, f"the voiceprint of {name!r} in {path}")
    if not made.recordings:
        raise ValueError("a voiceprint has no takes")
    return made


def _pack_memory(memory: Sequence[Remembered]) -> bytes:
    parts = [part for entry in memory for part in (entry.fingerprint, entry.sketch)]
    return container.pack("memory", {"origins": [e.origin for e in memory]}, _numbered(parts))


def _unpack_memory(data: bytes) -> list[Remembered]:
    fields, arrays = container.unpack(data, "memory")
    parts = [array.tobytes() for array in arrays.values()]
    rows = zip(fields["origins"], parts[::2], parts[1::2], strict=True)
    memory = [Remembered(*row) for row in rows]
    if not all(map(replay.is_well_formed, memory)):
        raise ValueError("its replay memory is malformed")
    return memory


def _unpack_asked(data: bytes) -> list[Asked]:
    rows = np.frombuffer(data, _DIGEST).reshape(-1, 2)
    if len(rows) > 2 * sum(prompts.KEPT.values()):
        raise ValueError("it holds too many prompts")
    return [Asked(digest, bool(accepted)) for digest, accepted in rows.tolist()]


def _numbered(parts: Sequence[bytes]) -> dict[str, Ints]:
    return {str(number): np.frombuffer(part, np.uint8) for number, part in enumerate(parts)}


def _count(people: Sequence[Person]) -> int:
    return sum(len(person.voiceprints) for person in people)


def _contents(path: "str | os.PathLike[str]") -> bytearray:
    try:
        is_stdin = path == "/dev/stdin"  # Windows has no such file
        with open(0 if is_stdin else path, "rb", closefd=not is_stdin) as file:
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
    return data
