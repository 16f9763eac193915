"""Manifests of recordings, as people and spreadsheets save them."""

import csv
import io
import os
import unicodedata
from typing import Any, NamedTuple

from pocketsv.errors import FormatError, UsageError

_REQUIRED = ("path", "speaker", "phrase", "role")
_OPTIONAL = ("condition", "sex")
_ROLES = {"enroll": True, "enrol": True, "test": False}
_SEXES = {"": "", "f": "f", "female": "f", "m": "m", "male": "m"}
_MOST_CHARACTERS = 32 << 20
_MOST_TITLE_LINES = 20


class Row(NamedTuple):
    path: str
    speaker: str
    phrase: str  # empty for free speech
    enrols: bool
    condition: str
    sex: str  # "f", "m", or empty when unknown


def read(path: "str | os.PathLike[str]") -> list[Row]:
    path = os.fspath(path)
    try:
        with open(path, encoding="utf-8-sig", newline="") as file:
            text = file.read(_MOST_CHARACTERS)
        if len(text) == _MOST_CHARACTERS:
            raise ValueError(f"it is over {_MOST_CHARACTERS >> 20} MiB: split it")
        rows = _parse(text, os.path.dirname(path))
    except OSError as error:
        raise UsageError(f"cannot read {path} ({error.strerror}): check the path") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"{path} is not UTF-8 text: save it as CSV UTF-8") from error
    except (ValueError, csv.Error) as error:
        raise FormatError(f"manifest {path}: {error}") from error
    return rows


def _parse(text: str, folder: str) -> list[Row]:
    records, header = _find_header(text)
    if twice := [name for name in (*_REQUIRED, *_OPTIONAL) if header.count(name) > 1]:
        raise ValueError(f"it has two {twice[0]} columns: delete one")
    rows: dict[tuple[str, bool], tuple[Row, int]] = {}
    for cells in records:
        cells = [cell.strip() for cell in cells]
        if not any(cells) or list(map(_label, cells)) == header:
            continue
        line = records.line_num
        if any(cells[len(header) :]):
            raise ValueError(
                f"line {line} has more cells than the header: quote any that hold a comma"
            )
        row = _row(dict(zip(header, cells, strict=False)), folder, line)
        if (earlier := rows.get((row.path, row.enrols))) is not None:
            raise ValueError(f"line {line} lists the same file as line {earlier[1]}: delete one")
        rows[row.path, row.enrols] = row, line
    listed = [row for row, _ in rows.values()]
    if {row.enrols for row in listed} != {True, False}:
        raise ValueError("it needs both enroll rows and test rows")
    if len({bool(row.phrase) for row in listed}) > 1:
        line = next(line for row, line in rows.values() if not row.phrase)
        raise ValueError(
            f"line {line} has no phrase, and other lines have: keep free speech in its own manifest"
        )
    return listed


def _find_header(text: str) -> tuple[Any, list[str]]:
    """The header is the first line that names the columns, with whatever separates them."""
    closest: list[str] = []
    for delimiter in ",;\t|":
        records = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for _, cells in zip(range(_MOST_TITLE_LINES), records, strict=False):
            header = list(map(_label, cells))
            named = [name for name in _REQUIRED if name in header]
            if len(named) == len(_REQUIRED):
                return records, header
            closest = max(closest, named, key=len)
    missing = next(name for name in _REQUIRED if name not in closest)
    raise ValueError(f"it has no {missing} column: begin it with {','.join(_REQUIRED + _OPTIONAL)}")


def _row(cells: dict[str, str], folder: str, line: int) -> Row:
    role, sex = (_label(cells.get(name, "")) for name in ("role", "sex"))
    for name in ("path", "speaker", "role"):
        if not cells.get(name):
            raise ValueError(f"line {line} has no {name}: fill it in, or delete the line")
    if role not in _ROLES:
        raise ValueError(f"line {line} has the role {cells['role']!r}: use enroll or test")
    if sex not in _SEXES:
        raise ValueError(f"line {line} has the sex {cells['sex']!r}: use f or m, or leave it empty")
    path = os.path.normpath(os.path.join(folder, cells["path"].replace("\\", "/")))
    speaker, phrase, condition = (
        _label(cells.get(n, "")) for n in ("speaker", "phrase", "condition")
    )
    return Row(path, speaker, phrase, _ROLES[role], condition or "clean", _SEXES[sex])


def _label(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).casefold().split())
