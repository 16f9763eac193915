from argparse import ArgumentParser, Namespace

from pocketsv.audio.sound import SILENCE
from pocketsv.cli import inputs, options, output
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    options.add_attempt(parser)
    parser.add_argument(
        "--free-speech",
        action="store_true",
        help="who is talking? Ranked and unguarded: not for locks",
    )


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile)
    recipes = [person.recipe for person in store.household(args.free_speech).values()]
    live = args.file in (None, "-")
    if (live and not recipes) or (
        args.file is None and not args.free_speech and store.retry_after()
    ):
        sound = SILENCE  # the answer is known already
    else:
        sound = inputs.utterance(args, store, lambda: recipes[0])
    decision = store.identify(sound, free_speech=args.free_speech, false_accept=args.false_accept)
    return output.decision(decision, args.json, "unknown")
