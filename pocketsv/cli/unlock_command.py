from argparse import ArgumentParser, Namespace

from pocketsv.service.people import People


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="by default, everyone")


def run(args: Namespace) -> int:
    People(args.store).unlock(args.name)
    print(f"unlocked: {args.name or 'everyone'}")
    return 0
