"""Writes a table into a page of docs/, between its two marks."""

import re
from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def write_table(page: str, name: str, rows: Sequence[Sequence[object]]) -> None:
    lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
    table = "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
    print(f"{name}\n{table}\n", flush=True)
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
    text, found = marked.subn(lambda m: f"{m[1]}{table}\n{m[2]}", (DOCS / page).read_text())
    if found != 1:
        raise SystemExit(f"docs/{page} needs one <!-- {name} --> with an <!-- end --> after it")
    (DOCS / page).write_text(text)


def percent(share: float, digits: int = 1) -> str:
    return f"{100 * share:.{digits}f}"
