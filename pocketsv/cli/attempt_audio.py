"""The audio of a `verify` or an `identify`."""

from argparse import Namespace

from pocketsv.audio.files import Audio
from pocketsv.audio.sound import SILENCE
from pocketsv.cli import inputs
from pocketsv.service.selection import Selection
from pocketsv.service.store import Store


def hear(args: Namespace, store: Store, selection: Selection) -> Audio:
    """Nobody is asked to speak to a door that cannot open."""
    if args.file is None and store.guard.bars_everyone(selection):
        return SILENCE
    if args.file == "-" and not store.members(selection):
        return SILENCE
    return inputs.utterance(args, store, lambda: [m.voiceprint for m in store.members(selection)])
