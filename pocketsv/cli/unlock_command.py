from argparse import ArgumentParser, Namespace

from pocketsv.service.records import Records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="by default, everyone")


def run(args: Namespace) -> int:
    Records(args.store).unlock(args.name)
    print(f"unlocked: {args.name or 'everyone'}")
    return 0
