import shlex
import time
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from pocketsv.cli import options, output
from pocketsv.decision import LOWEST_SCORE
from pocketsv.service.people import Entry, People
from pocketsv.storage import history
from pocketsv.storage.names import DEFAULT_LABEL


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument(
        "--limit", type=int, default=20, metavar="N", help=f"default 20; {history.KEPT} are kept"
    )
    options.add_json(parser)


def run(args: Namespace) -> int:
    store = People(args.store)
    attempts = store.history(args.name, args.limit)
    entries = store.list(args.name)
    if args.json:
        output.emit(
            {
                "attempts": [asdict(attempt) for attempt in attempts],
                "drifted": sorted({entry.name for entry in entries if entry.drifted}),
                "locked": {entry.name: entry.retry_after for entry in entries if entry.retry_after},
            }
        )
        return 0
    if attempts:
        output.table(
            [
                ("time", "name", "phrase", "command", "reason", "score", "threshold"),
                *map(_row, attempts),
            ]
        )
    else:
        output.note("No attempts yet.")
    for name, standing in {entry.name: entry.standing() for entry in entries}.items():
        if standing:
            print(f"{name}: {standing}")
    for entry in entries:
        if entry.drifted:
            print(f"{entry.name}'s scores have drifted down: run `{_adding_takes(entry)}`")
    return 0


def _adding_takes(entry: Entry) -> str:
    label = [f"--phrase={entry.phrase}"] * (entry.phrase != DEFAULT_LABEL)
    return shlex.join(["pocketsv", "enroll", "--add", *label, "--", entry.name])


def _row(attempt: history.Attempt) -> tuple[object, ...]:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(attempt.time))
    score = f"{attempt.score:.2f}" if attempt.score > LOWEST_SCORE else "-"
    return (
        when,
        attempt.name or "-",
        attempt.phrase or "-",
        attempt.command,
        attempt.reason,
        score,
        f"{attempt.threshold:.2f}",
    )
