from argparse import ArgumentParser, Namespace

from pocketsv.cli import attempt_audio, options, output
from pocketsv.service.selection import Selection
from pocketsv.service.store import Store
from pocketsv.storage.names import FREE_SPEECH


def add_arguments(parser: ArgumentParser) -> None:
    options.add_attempt(parser)
    parser.add_argument(
        "--free-speech",
        action="store_true",
        help="who is talking? Ranked, and not for locks",
    )


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile)
    if args.free_speech:
        selection = Selection(kind=FREE_SPEECH)
    else:
        selection = store.select((), args.phrase, args.any_phrase)
    decision = store.identify(
        attempt_audio.hear(args, store, selection), phrase=args.phrase, any_phrase=args.any_phrase,
        free_speech=args.free_speech, false_accept=args.false_accept,
    )  # fmt: skip
    return output.decision(decision, args.json, "unknown")
