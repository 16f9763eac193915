"""`listen`'s options, which `deploy --service` takes too."""

from argparse import ArgumentParser, Namespace

from pocketsv import limits
from pocketsv.cli import options

_ARMED_SECONDS = 5.0


def add(parser: ArgumentParser) -> None:
    parser.add_argument("--on-accept", metavar="COMMAND", help="run by the shell at each accept")
    parser.add_argument("--on-event", metavar="COMMAND", help="run by the shell at each event")
    parser.add_argument(
        "--armed-by-signal", action="store_true", help="listen only just after SIGUSR1"
    )
    parser.add_argument(
        "--armed-seconds", type=options.seconds, default=_ARMED_SECONDS, metavar="SECONDS",
        help=f"how long that is (default {_ARMED_SECONDS:g})",
    )  # fmt: skip
    options.add_accepted_phrases(parser)
    options.add_device(parser)
    options.add_false_accept(parser)


def to_arguments(args: Namespace) -> list[str]:
    """Those that were given, spelt out again."""
    defaults = {
        "on_accept": None, "on_event": None, "device": None,
        "armed_seconds": _ARMED_SECONDS, "false_accept": limits.DEFAULT_FALSE_ACCEPT,
    }  # fmt: skip
    given = [
        f"--{name.replace('_', '-')}={getattr(args, name)}"
        for name, default in defaults.items()
        if getattr(args, name) != default
    ]
    given += [f"--phrase={label}" for label in args.phrase]
    return given + ["--any-phrase"] * args.any_phrase + ["--armed-by-signal"] * args.armed_by_signal
