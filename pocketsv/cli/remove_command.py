from argparse import ArgumentParser, Namespace

from pocketsv.service.records import Records


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def run(args: Namespace) -> int:
    Records(args.store).remove(args.name)
    print(f"removed: {args.name}")
    return 0
