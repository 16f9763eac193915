import shlex
import time
from argparse import ArgumentParser, Namespace

from pocketsv.cli import options, output
from pocketsv.decision import LOWEST_SCORE
from pocketsv.service.records import Records
from pocketsv.storage import history, names


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME")
    parser.add_argument(
        "--limit", type=int, default=20, metavar="N", help=f"default 20; {history.KEPT} are kept"
    )
    options.add_json(parser)


def run(args: Namespace) -> int:
    store = Records(args.store)
    attempts = store.history(args.name, args.limit)
    wanted = args.name and names.canonical(args.name)
    drifted = [
        entry.name for entry in store.list() if entry.drifted and wanted in (None, entry.name)
    ]
    if args.json:
        output.emit({"attempts": [attempt._asdict() for attempt in attempts], "drifted": drifted})
        return 0
    if attempts:
        output.table(
            [("time", "name", "command", "reason", "score", "threshold"), *map(_row, attempts)]
        )
    else:
        output.note("No attempts yet.")
    for name in drifted:
        print(
            f"{name}'s scores have drifted down: run `pocketsv enroll --add -- {shlex.quote(name)}`"
        )
    return 0


def _row(attempt: history.Attempt) -> tuple[object, ...]:
    when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(attempt.time))
    score = f"{attempt.score:.2f}" if attempt.score > LOWEST_SCORE else "-"
    return (
        when,
        attempt.name or "-",
        attempt.command,
        attempt.reason,
        score,
        f"{attempt.threshold:.2f}",
    )
