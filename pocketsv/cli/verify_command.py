from argparse import ArgumentParser, Namespace

from pocketsv.cli import attempt_audio, options, output
from pocketsv.errors import UsageError
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    options.add_attempt(parser)
    parser.add_argument(
        "--challenge", action="store_true", help="ask for four of their words, in a fresh order"
    )
    parser.add_argument(
        "--on-prompt", metavar="COMMAND",
        help="speak or show those words, which it gets on standard input and in POCKETSV_WORDS",
    )  # fmt: skip


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile)
    if args.challenge:
        from pocketsv.cli import challenge

        return output.decision(challenge.run(args, store), args.json, "not accepted")
    if args.on_prompt is not None:
        raise UsageError("--on-prompt is for a challenge: give --challenge too")
    selection = store.select([args.name], args.phrase, args.any_phrase)
    decision = store.verify(
        args.name, attempt_audio.hear(args, store, selection),
        phrase=args.phrase, any_phrase=args.any_phrase, false_accept=args.false_accept,
    )  # fmt: skip
    return output.decision(decision, args.json, "not accepted")
