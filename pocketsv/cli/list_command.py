import time
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from pocketsv.cli import options, output
from pocketsv.service.people import Entry, People


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)


def run(args: Namespace) -> int:
    store = People(args.store)
    entries = store.list()
    if args.json:
        output.emit([asdict(entry) for entry in entries])
    elif entries:
        output.table([("name", "phrase", "recipe", "takes", "enrolled", ""), *map(_row, entries)])
    else:
        output.note(f"Nobody is enrolled in {store.path}. Start with `pocketsv enroll NAME`.")
    return 0


def _row(entry: Entry) -> tuple[object, ...]:
    enrolled = time.strftime("%Y-%m-%d", time.localtime(entry.enrolled))
    unlabelled = "(words)" if entry.words else "(free speech)"
    phrase = f"{entry.phrase} (wake)" if entry.wake else entry.phrase or unlabelled
    return entry.name, phrase, entry.recipe, entry.takes, enrolled, entry.standing()
