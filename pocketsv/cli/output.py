"""Results go to standard output; prompts, progress and errors go to standard error."""

import os
import sys
from collections.abc import Sequence

from pocketsv.decision import LOWEST_SCORE, Decision, Reason
from pocketsv.storage.names import DEFAULT_LABEL

_REDRAWN_WIDTH = 60
DECIDING = ("verify", "identify")
_WHY_NOT = {
    Reason.NO_SPEECH: "no speech was heard; speak up, or run `pocketsv doctor`",
    Reason.TOO_NOISY: "too noisy; come closer, or quieten the room",
    Reason.CUT_OFF: "the phrase was cut off; leave a moment of silence either side",
    Reason.CLIPPED: "too loud, and clipped; move back, or lower the microphone's gain",
    Reason.TALK_BEHIND: "other talk was heard too; wait for quiet, or come closer",
    Reason.OTHER_BANDWIDTH: (
        "another bandwidth than was enrolled; use the same microphone and sample rate, or enrol"
        " again with these"
    ),
    Reason.WRONG_PHRASE: "wrong phrase",
    Reason.WRONG_VOICE: "wrong voice",
    Reason.NO_MATCH: "wrong voice or phrase",
    Reason.REPLAY: "a replay of a recording heard before",
    Reason.EXPIRED: "the challenge has expired; ask for another",
    Reason.LOCKED: "locked after repeated failures",
    Reason.SUSPENDED: "suspended; see `pocketsv list`",
    Reason.NOBODY_ENROLLED: "nobody has such a phrase; see `pocketsv list`",
}


def emit(value: object) -> None:
    import json

    print(json.dumps(value), flush=True)


def redraw(line: str = "") -> None:
    """Over the terminal's last line. Windows's older console knows no escape sequences."""
    print(f"\r{line:{_REDRAWN_WIDTH}}\r", end="", file=sys.stderr, flush=True)


def note(line: str) -> None:
    """One line, whatever a path or a message holds."""
    print(
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line), file=sys.stderr, flush=True
    )


def table(rows: Sequence[Sequence[object]]) -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(f"{cell!s:{width}}" for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def with_label(name: object, label: str | None) -> str:
    return f"{name}" if label in (None, DEFAULT_LABEL) else f"{name}, phrase {label}"


def decision(made: Decision, as_json: bool, refusal: str) -> int:
    """Prints it, and gives the exit status, which holds even if it cannot be printed."""
    try:
        if as_json:
            emit(made.as_dict())
        else:
            _print_decision(made, refusal)
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        note(f"pocketsv: the decision could not be printed ({error.strerror})")
    return int(not made.accepted)


def _print_decision(made: Decision, refusal: str) -> None:
    if made.accepted:
        line = f"accepted: {with_label(made.name, made.phrase)}"
    else:
        line = f"{refusal}: {_WHY_NOT[made.reason]}"
    if made.retry_after:
        line += f"; try again in {made.retry_after:.0f} s, or run `pocketsv unlock`"
    if made.score > LOWEST_SCORE:
        line += f" (score {made.score:.2f}, threshold {made.threshold:.2f})"
    print(line)
    table([(f"  {n}.", c.name, f"{c.score:.2f}") for n, c in enumerate(made.candidates, 1)])
