from argparse import ArgumentParser, Namespace

from pocketsv.cli import output
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="where to write")
    parser.add_argument("names", nargs="*", default=[], metavar="NAME", help="by default, everyone")
    parser.add_argument("--replace", action="store_true", help="overwrite FILE")


def run(args: Namespace) -> int:
    names = Store(args.store).export(args.file, args.names, replace=args.replace)
    output.note(f"exported: {', '.join(names)}. Keep {args.file} as secret as a private key.")
    return 0
