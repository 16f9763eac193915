"""One utterance from a file, standard input or the microphone."""

import os
import stat
from argparse import Namespace
from collections.abc import Callable, Sequence

from pocketsv.audio import pcm
from pocketsv.audio.files import STANDARD_INPUT, Audio, AudioFile
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import UsageError
from pocketsv.service.store import Store


def utterance(
    args: Namespace, store: Store, voiceprints: Callable[[], Sequence[Voiceprint]]
) -> Audio:
    """`voiceprints` are for live audio, in which their recipe finds the utterance's end."""
    if args.file is None:
        from pocketsv.cli import live

        known = voiceprints()
        with live.microphone(args, store) as microphone:
            return live.take(microphone, known[0].recipe, args.timeout, "Speak now.", known)
    if args.file != "-" or stat.S_ISREG(os.fstat(standard_input()).st_mode):
        return file(args, args.file)
    from pocketsv.audio import pipes
    from pocketsv.engine import recorder

    known = voiceprints()
    pipe = pipes.Pipe(standard_input(), args.timeout, raw_layout(args), args.channel)
    if whole := pipe.as_file():
        return whole.only(args.channel)
    return recorder.capture(pipe, known[0].recipe, args.timeout, voiceprints=known)


def file(args: Namespace, path: str) -> AudioFile:
    """All of a file, or for -, of standard input."""
    if path == "-":
        return AudioFile(STANDARD_INPUT, args.channel, raw_layout(args), standard_input())
    return AudioFile(path, args.channel, raw_layout(args))


def standard_input() -> int:
    if os.isatty(0):
        raise UsageError("standard input is a terminal: pipe audio in, or leave out the -")
    return 0


def raw_layout(args: Namespace) -> pcm.Layout | None:
    if args.format not in pcm.FORMATS:
        raise UsageError(f"there is no --format {args.format}: use {', '.join(pcm.FORMATS)}")
    return None if args.rate is None else pcm.Layout(args.rate, args.channels, args.format)
