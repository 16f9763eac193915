from argparse import ArgumentParser, Namespace

from pocketsv.service.people import People


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")


def run(args: Namespace) -> int:
    People(args.store).rename(args.old, args.new)
    print(f"renamed: {args.old} is now {args.new}")
    return 0
