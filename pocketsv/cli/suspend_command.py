from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import datetime

from pocketsv.service.people import People


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "--from", dest="from_time", type=_time, metavar="TIME",
        help="such as 2030-05-17 or '2030-05-17 11:00', in local time; by default, at once",
    )  # fmt: skip


def run(args: Namespace) -> int:
    store = People(args.store)
    store.suspend(args.name, from_time=args.from_time)
    print(f"{args.name}: {store.list(args.name)[0].standing()}")
    return 0


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time such as '2030-05-17 11:00'") from None
