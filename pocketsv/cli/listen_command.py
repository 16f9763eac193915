import os
import signal
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack

from pocketsv.audio import microphone, pipes
from pocketsv.audio.source import OverflowedError, Source
from pocketsv.cli import listen_options, options, output
from pocketsv.cli.announcer import Announcer
from pocketsv.engine import scoring
from pocketsv.errors import MicrophoneError, UsageError
from pocketsv.service.listener import Event, Listener
from pocketsv.service.store import Store
from pocketsv.storage import microphone_lease

_STALL_SECONDS = 5
_RETRY_SECONDS = 1


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        default=[],
        metavar="NAME",
        help="by default, everyone; end with - to read standard input",
    )
    listen_options.add(parser)
    options.add_raw_input(parser)


def run(args: Namespace) -> int:
    door = _Door(args)
    if "-" in args.names:
        door.follow_standard_input()
    else:
        door.follow_microphone()
    return 0


class _Door:
    def __init__(self, args: Namespace) -> None:
        self._args = args
        self._pressed_at: float | None = None
        signal.signal(signal.SIGUSR1, self._press)
        self._store = Store(args.store, profile=args.profile)
        self._names = [name for name in args.names if name != "-"]
        for name in self._names:
            scoring.check_password(self._store.model(name), f"the voiceprint of {name!r}")
        if not self._store.household():
            output.note("Nobody is enrolled yet. An enrolment takes effect at once.")
        self._announcer = Announcer(args.on_accept, args.on_event)
        self._state = ""

    def follow_standard_input(self) -> None:
        if os.isatty(0):
            raise UsageError("standard input is a terminal: pipe audio in, or leave out the -")
        self._become("ready")
        pipe = pipes.Pipe(0, None, self._args.rate, self._args.channels)
        pipe.timeout = _STALL_SECONDS
        listener = self._listener(pipe)
        while True:
            try:
                return self._follow(pipe, listener, lambda: False)
            except pipes.StalledError as error:
                self._announce(listener.finish())
                self._become("microphone_lost", str(error))

    def follow_microphone(self) -> None:
        microphone.devices()  # waiting cannot mend a missing PortAudio
        self._store.database.create()
        with ExitStack() as stack:
            with self._store.database.translating():
                lender = stack.enter_context(microphone_lease.lending(self._store.path))
            while True:
                try:
                    with lender.holding():
                        microphone.rescan()
                        with microphone.Microphone(
                            self._args.device or self._store.saved_device()
                        ) as source:
                            self._follow(source, self._listener(source), lender.is_wanted)
                    self._become("microphone_lent")
                except MicrophoneError as error:
                    self._become("microphone_lost", str(error))
                    time.sleep(_RETRY_SECONDS)

    def _listener(self, source: Source) -> Listener:
        return Listener(
            self._store, source.rate, self._names,
            false_accept=self._args.false_accept, armed_only=self._args.armed_by_signal,
        )  # fmt: skip

    def _follow(self, source: Source, listener: Listener, is_wanted: Callable[[], bool]) -> None:
        while not is_wanted():
            try:
                block = source.read()
            except OverflowedError:
                listener.reset()
                continue
            if not len(block):
                return self._announce(listener.finish())
            self._become("ready")
            pressed_at, self._pressed_at = self._pressed_at, None
            if pressed_at is not None:
                listener.arm(self._args.armed_seconds - (time.monotonic() - pressed_at))
            self._announce(listener.feed(block))
        return None

    def _press(self, *_: object) -> None:
        self._pressed_at = time.monotonic()

    def _announce(self, events: list[Event]) -> None:
        self._announcer.reap()
        for event in events:
            self._announcer.announce(event.as_dict())

    def _become(self, state: str, message: str | None = None) -> None:
        if state != self._state:
            self._state = state
            self._announcer.announce({"event": state, "message": message})
