import time
from argparse import ArgumentParser, Namespace

from pocketsv.cli import options, output
from pocketsv.service.records import Entry, Records


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)


def run(args: Namespace) -> int:
    store = Records(args.store)
    entries = store.list()
    if args.json:
        output.emit([entry._asdict() for entry in entries])
    elif entries:
        output.table([("name", "recipe", "takes", "enrolled", ""), *map(_row, entries)])
    else:
        output.note(f"Nobody is enrolled in {store.path}. Start with `pocketsv enroll NAME`.")
    return 0


def _row(entry: Entry) -> tuple[object, ...]:
    recipe = entry.recipe + ", free speech" * entry.free_speech
    state = f"locked for {entry.retry_after:.0f} s" if entry.retry_after else ""
    return (
        entry.name,
        recipe,
        entry.takes,
        time.strftime("%Y-%m-%d", time.localtime(entry.enrolled)),
        state,
    )
