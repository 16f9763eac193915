from argparse import ArgumentParser, Namespace

from pocketsv.service.people import People


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")


def run(args: Namespace) -> int:
    People(args.store).resume(args.name)
    print(f"resumed: {args.name}")
    return 0
