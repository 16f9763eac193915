"""One utterance from a file, standard input or the microphone."""

import os
import stat
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.errors import AudioError, UsageError
from pocketsv.recipes.base import Recipe
from pocketsv.service.store import Store


def utterance(args: Namespace, store: Store, recipe: Callable[[], Recipe[Any]]) -> Sound:
    """`recipe` finds the utterance's end in live audio. A file needs none."""
    if args.file not in (None, "-"):
        return files.read(args.file)
    from pocketsv.engine import recorder

    if args.file is None:
        from pocketsv.cli import live

        chosen = recipe()
        with live.microphone(args, store) as microphone:
            return live.take(microphone, chosen, args.timeout, "Speak now.")
    from pocketsv.audio import pipes

    if os.isatty(0):
        raise UsageError("standard input is a terminal: pipe audio in, or leave out the -")
    if stat.S_ISREG(os.fstat(0).st_mode) and args.rate is None:
        with open(0, "rb", buffering=0, closefd=False) as file:
            return files.decode(file, pipes.NAME)
    chosen = recipe()
    pipe = pipes.Pipe(0, args.timeout, args.rate, args.channels)
    heard = recorder.capture(pipe, chosen, args.timeout)
    if not len(heard.samples):
        raise AudioError(f"{pipes.NAME} held no samples: check the recorder")
    return heard
