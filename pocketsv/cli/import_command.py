from argparse import ArgumentParser, Namespace

from pocketsv.cli import options
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an export, or - for standard input")
    parser.add_argument("names", nargs="*", default=[], metavar="NAME", help="by default, everyone")
    parser.add_argument("--replace", action="store_true", help="overwrite people of the same name")
    options.add_volatile(parser)


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile, volatile=args.volatile)
    names = store.import_(
        "/dev/stdin" if args.file == "-" else args.file, args.names, replace=args.replace
    )
    print(f"imported: {', '.join(names)}")
    return 0
