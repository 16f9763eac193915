import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import ExitStack

from pocketsv.arrays import Floats
from pocketsv.audio import microphone, pipes
from pocketsv.audio.inflow import StalledError
from pocketsv.audio.muting import MUTED, MuteWatch
from pocketsv.audio.source import MultichannelSource, OverflowedError
from pocketsv.cli import announcer, event_lines, inputs, listen_options, live, options, output
from pocketsv.errors import MicrophoneError, UsageError
from pocketsv.service.listener import Listener
from pocketsv.service.store import Store
from pocketsv.storage import microphone_lease

_STALL_SECONDS = 5
_RETRY_SECONDS = 1
_STALE_SECONDS = 5  # an accept that took longer, as behind a busy store, opens nothing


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
        if sys.platform != "win32":
            signal.signal(signal.SIGUSR1, self._press)
        elif args.armed_by_signal:
            raise UsageError("Windows has no SIGUSR1: leave out --armed-by-signal")
        self._store = Store(args.store, profile=args.profile)
        self._names = [name for name in args.names if name != "-"]
        if not self._store.members(self._store.select(self._names, args.phrase, args.any_phrase)):
            output.note("Nobody has such a phrase yet. An enrolment takes effect at once.")
        self._announcer = announcer.for_options(args, f"listen {self._store.path}")
        self._state = ""

    def follow_standard_input(self) -> None:
        descriptor, raw = inputs.standard_input(), inputs.raw_layout(self._args)
        self._become("ready")
        pipe = pipes.Pipe(descriptor, None, raw, self._args.channel)
        pipe.inflow.timeout = _STALL_SECONDS
        listener = self._listener(pipe)
        while True:
            try:
                self._follow(pipe, listener, lambda: False)
                return self._announcer.finish()
            except StalledError as error:
                self._hear(listener, None)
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
                        with live.chosen_microphone(self._args, self._store) as source:
                            self._follow(source, self._listener(source), lender.is_wanted)
                    self._become("microphone_lent")
                except MicrophoneError as error:
                    self._become("microphone_lost", str(error))
                    time.sleep(_RETRY_SECONDS)

    def _listener(self, source: MultichannelSource) -> Listener:
        return Listener(
            self._store, source.rate, self._names,
            phrase=self._args.phrase, any_phrase=self._args.any_phrase,
            false_accept=self._args.false_accept, armed_only=self._args.armed_by_signal,
        )  # fmt: skip

    def _follow(
        self, source: MultichannelSource, listener: Listener, is_wanted: Callable[[], bool]
    ) -> None:
        watch = MuteWatch()
        while not is_wanted():
            try:
                block = source.read_channels()
            except OverflowedError:
                listener.reset()
                continue
            if not len(block):
                return self._hear(listener, None)
            if watch.is_muted(block):
                self._become("microphone_muted", MUTED)
            else:
                self._become("ready")
            pressed_at, self._pressed_at = self._pressed_at, None
            if pressed_at is not None:
                listener.arm(self._args.armed_seconds - (time.monotonic() - pressed_at))
            self._hear(listener, block)
        return None

    def _press(self, *_: object) -> None:
        self._pressed_at = time.monotonic()

    def _hear(self, listener: Listener, block: "Floats | None") -> None:
        """None ends the audio."""
        began = time.monotonic()
        events = listener.finish() if block is None else listener.feed(block)
        for event in events:
            fields = event.as_dict()
            late = event.decision.accepted and time.monotonic() - began > _STALE_SECONDS
            acted = self._announcer.announce({**fields, "event": "late"} if late else fields)
            if event.decision.accepted and (late or not acted):
                listener.undelivered(event)
                event_lines.warn(
                    f"the accept of {event.decision.name} could not be acted on in time"
                )
        self._announcer.catch_up()
        if self._announcer.is_unheard:
            raise UsageError("nothing reads the events: keep standard output open, or give a hook")

    def _become(self, state: str, message: str | None = None) -> None:
        if state != self._state:
            self._state = state
            self._announcer.announce({"event": state, "message": message})
