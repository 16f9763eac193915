from argparse import ArgumentParser, Namespace

from pocketsv.cli import attempt_audio, options, output
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    options.add_attempt(parser)


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile)
    selection = store.select([args.name], args.phrase, args.any_phrase)
    decision = store.verify(
        args.name, attempt_audio.hear(args, store, selection),
        phrase=args.phrase, any_phrase=args.any_phrase, false_accept=args.false_accept,
    )  # fmt: skip
    return output.decision(decision, args.json, "not accepted")
