"""The options that `serve` has beside `listen`'s, which `deploy --service --serve` takes too."""

from argparse import ArgumentParser, Namespace

from pocketsv.cli import options
from pocketsv.errors import UsageError
from pocketsv.server.addresses import Access, Address

_DEFAULTS = {"uri": "tcp://127.0.0.1:10400", "asr": None, "asr_timeout": 30.0, "strangers": "stop"}


def add(parser: ArgumentParser) -> None:
    parser.add_argument("--uri", help=f"where to listen (default {_DEFAULTS['uri']})")
    parser.add_argument(
        "--allow", action="append", default=[], metavar="HOST",
        help="an address, name or network that may connect; repeatable, and needed off loopback",
    )  # fmt: skip
    proxy = parser.add_argument_group("speech-to-text proxy")
    proxy.add_argument("--asr", metavar="tcp://HOST:PORT", help="the service that transcribes")
    proxy.add_argument(
        "--asr-timeout", type=options.seconds, metavar="SECONDS",
        help=f"how long it may take (default {_DEFAULTS['asr_timeout']:g})",
    )  # fmt: skip
    proxy.add_argument(
        "--strangers",
        choices=("stop", "pass"),
        help="answer them with empty text (the default), or pass them on unnamed",
    )
    proxy.add_argument("--tag", action="store_true", help="put [name] before a member's text")
    parser.set_defaults(**_DEFAULTS)


def check(args: Namespace) -> None:
    """What can be refused on any machine, without starting anything."""
    Address.parse(args.uri, "--uri")
    if not args.allow:
        Access(args.uri, ())
    if args.asr is not None:
        Address.parse(args.asr, "--asr")
    elif args.tag or args.strangers == "pass":
        raise UsageError("--tag and --strangers are for the speech-to-text proxy: give --asr too")


def to_arguments(args: Namespace) -> list[str]:
    """Those that were given, spelt out again."""
    given = options.spelt_out(args, _DEFAULTS)
    return given + [f"--allow={host}" for host in args.allow] + ["--tag"] * args.tag
