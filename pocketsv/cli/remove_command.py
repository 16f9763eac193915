from argparse import ArgumentParser, Namespace

from pocketsv.cli import options
from pocketsv.service.people import People


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    options.add_label(parser, "only this phrase")
    parser.add_argument("--free-speech", action="store_true", help="only their free speech")
    parser.add_argument("--wake", action="store_true", help="only their wake phrase")
    parser.add_argument("--words", action="store_true", help="only their vocabulary")


def run(args: Namespace) -> int:
    People(args.store).remove(
        args.name,
        phrase=args.phrase,
        free_speech=args.free_speech,
        wake=args.wake,
        words=args.words,
    )
    part = ", free speech" if args.free_speech else f", phrase {args.phrase}" * bool(args.phrase)
    print(f"removed: {args.name}{part}{', to wake' * args.wake}{', words' * args.words}")
    return 0
