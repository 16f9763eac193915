import threading
import time
from argparse import ArgumentParser, Namespace
from functools import lru_cache
from typing import Any

from pocketsv.cli import announcer, event_lines, extras, listen_options, output, serve_options
from pocketsv.server.addresses import Access, Address
from pocketsv.service.selection import select
from pocketsv.service.store import Store

_CATCH_UP_SECONDS = 1


def add_arguments(parser: ArgumentParser) -> None:
    serve_options.add(parser)
    listen_options.add_shared_with_serve(parser)


def run(args: Namespace) -> int:
    with extras.needing_serve():
        from pocketsv.server import enrolled, server
        from pocketsv.server.context import Context
        from pocketsv.server.tap import Tap
        from pocketsv.server.upstream import Upstream

    serve_options.check(args)
    access = Access(args.uri, args.allow)
    store = Store(args.store, profile=args.profile)
    upstream = None
    if args.asr:
        upstream = Upstream(Address.parse(args.asr, "--asr"), args.asr_timeout, store.path, _warn)
    watched = enrolled.watch(store, select((), args.phrase, args.any_phrase), _warn)
    if upstream and not watched.last.voices:
        output.note("Every command passes, until somebody runs `pocketsv enroll --free-speech`.")
    elif upstream and (lacking := watched.last.without_voice):
        output.note(f"Strangers to the proxy, until `enroll --free-speech`: {', '.join(lacking)}.")
    context = Context(
        store, watched, Tap(), upstream, _Announcements(args, store.path), _warn,
        args.false_accept, args.phrase, args.any_phrase, args.strangers == "pass", args.tag,
    )  # fmt: skip
    server.run(context, access)
    return 0


class _Announcements:
    """An `Announcer` for many threads."""

    def __init__(self, args: Namespace, folder: str) -> None:
        self._announcer = announcer.for_options(args, f"serve {folder}", ("speaker", "host"))
        self._lock = threading.Lock()
        threading.Thread(target=self._catch_up, daemon=True).start()

    def __call__(self, fields: dict[str, Any]) -> bool:
        with self._lock:
            return self._announcer.announce(fields)

    def _catch_up(self) -> None:
        while True:
            time.sleep(_CATCH_UP_SECONDS)
            with self._lock:
                self._announcer.catch_up()


def _warn(message: str) -> None:
    """A client that fails again and again must not fill the log."""
    _warn_once(message, int(time.monotonic() // 60))


@lru_cache(maxsize=64)
def _warn_once(message: str, minute: int) -> None:
    event_lines.warn(message)
