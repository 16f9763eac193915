"""`verify --challenge`: show the words, listen once the prompt is over, and decide."""

import os
import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pocketsv import limits
from pocketsv.audio import pipes
from pocketsv.audio.files import Audio
from pocketsv.audio.source import BLOCK_MS, OverflowedError, Source
from pocketsv.cli import inputs, live
from pocketsv.decision import Decision
from pocketsv.engine import recorder
from pocketsv.errors import UsageError
from pocketsv.service.store import Store

_PAUSE_MS = 1500  # ends an answer: people were asked to pause, and must recall the next word
_RINGING_MS = 300  # a loudspeaker's buffer and the room hold a prompt this long after its end
Waiting = Callable[[Source | None], None]


def run(args: Namespace, store: Store) -> Decision:
    """Whatever can be refused beforehand is, since every challenge costs a failure."""
    _check(args)
    recipe = store.vocabulary(args.name).voiceprint.recipe
    with ExitStack() as stack:
        source: Source | None = None
        if args.file is None:
            source = stack.enter_context(live.microphone(args, store))
        challenge = store.challenge(args.name)
        if challenge.refusal is not None:
            return challenge.refusal
        audio: Audio | None = None
        with _prompting(challenge.words, args.on_prompt) as wait_out:
            if args.file == "-":
                layout = inputs.raw_layout(args)
                source = pipe = pipes.Pipe(0, args.timeout, layout, args.channel)
                if not args.on_prompt and (whole := pipe.as_file()):
                    audio = whole.only(args.channel)
            wait_out(source)
        expected = store.expected(challenge)
        if source is None:
            audio = inputs.file(args, args.file)
        elif args.file is None:
            audio = live.take(source, recipe, args.timeout, "Speak now.", expected, _PAUSE_MS)
        elif audio is None:
            audio = recorder.capture(source, recipe, args.timeout, None, expected, _PAUSE_MS)
    return store.answer(challenge, audio, false_accept=args.false_accept)


def _check(args: Namespace) -> None:
    if args.phrase or args.any_phrase:
        raise UsageError("a challenge has no phrase: leave out --phrase and --any-phrase")
    inputs.raw_layout(args)
    if args.file == "-":
        is_too_early = os.path.isfile(inputs.standard_input())
    else:
        is_too_early = args.file and not args.on_prompt and not Path(args.file).is_fifo()
    if is_too_early:
        raise UsageError(
            "a file cannot answer words that are not yet chosen: use the microphone or a pipe, or"
            " let --on-prompt record FILE"
        )


@contextmanager
def _prompting(words: Sequence[str], command: str | None) -> Iterator[Waiting]:
    """Gives a function that waits until the prompt is over, and drops what is heard meanwhile."""
    listed = ", ".join(words)
    print(f"Say these words, with a short pause after each: {listed}", file=sys.stderr, flush=True)
    if not command:
        yield lambda _: None
        return
    # The words travel in a variable and on standard input, so none can become part of a command.
    reading, writing = os.pipe()
    with open(writing, "wb") as pipe:
        pipe.write(f"{listed}\n".encode())
    environment = {**os.environ, "POCKETSV_WORDS": listed}
    with open(reading, "rb") as pipe:
        process = subprocess.Popen(
            command, shell=True, env=environment, stdin=pipe, stdout=sys.stderr, stderr=sys.stderr
        )
    try:
        yield lambda source: _wait_out(process, source)
    finally:
        process.kill()


def _wait_out(process: "subprocess.Popen[bytes]", source: Source | None) -> None:
    deadline = time.monotonic() + limits.CHALLENGE_SECONDS
    while source and process.poll() is None and time.monotonic() < deadline and _drop(source):
        pass
    try:
        status = process.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        raise UsageError(
            f"the --on-prompt command outlasted the challenge's {limits.CHALLENGE_SECONDS} s: make"
            " it end once the words are spoken or shown"
        ) from None
    if status:
        raise UsageError(f"the --on-prompt command ended with status {status}: try it by itself")
    for _ in range(_RINGING_MS // BLOCK_MS):
        if source:
            _drop(source)


def _drop(source: Source) -> bool:
    """False at the audio's end."""
    with suppress(OverflowedError):
        return bool(len(source.read()))
    return True
