"""`listen`'s options, which `deploy --service` takes too."""

from argparse import ArgumentParser, Namespace

from pocketsv import limits
from pocketsv.cli import options

_ARMED_SECONDS = 5.0


def add(parser: ArgumentParser) -> None:
    add_shared_with_serve(parser)
    parser.add_argument(
        "--armed-by-signal", action="store_true", help="listen only just after SIGUSR1"
    )
    parser.add_argument(
        "--armed-seconds", type=options.seconds, default=_ARMED_SECONDS, metavar="SECONDS",
        help=f"how long that is (default {_ARMED_SECONDS:g})",
    )  # fmt: skip
    options.add_device(parser)


def add_shared_with_serve(parser: ArgumentParser) -> None:
    parser.add_argument("--on-accept", metavar="COMMAND", help="run by the shell at each accept")
    parser.add_argument("--on-event", metavar="COMMAND", help="run by the shell at each event")
    parser.add_argument(
        "--mqtt", metavar="mqtt://HOST", help="tell Home Assistant who spoke, through this broker"
    )
    parser.add_argument(
        "--mqtt-credentials", metavar="FILE", help="two lines: the user name, then the password"
    )
    options.add_accepted_phrases(parser)
    options.add_false_accept(parser)


def to_arguments(args: Namespace) -> list[str]:
    """Those that were given, spelt out again."""
    defaults = {
        "on_accept": None, "on_event": None, "device": None, "mqtt": None, "mqtt_credentials": None,
        "armed_seconds": _ARMED_SECONDS, "false_accept": limits.DEFAULT_FALSE_ACCEPT,
        "channel": None,
    }  # fmt: skip
    given = options.spelt_out(args, defaults) + [f"--phrase={label}" for label in args.phrase]
    return given + ["--any-phrase"] * args.any_phrase + ["--armed-by-signal"] * args.armed_by_signal
