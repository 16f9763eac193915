from argparse import ArgumentParser, Namespace

from pocketsv.audio.sound import SILENCE
from pocketsv.cli import inputs, options, output
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    options.add_attempt(parser)


def run(args: Namespace) -> int:
    store = Store(args.store, profile=args.profile)
    if args.file is None and store.retry_after(args.name):
        sound = SILENCE  # nobody should be asked to speak to a locked door
    else:
        sound = inputs.utterance(args, store, lambda: store.model(args.name).recipe)
    decision = store.verify(args.name, sound, false_accept=args.false_accept)
    return output.decision(decision, args.json, "not accepted")
