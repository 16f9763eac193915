"""Options that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from pocketsv import limits

_RECIPE_OPTIONS = ("anti_model", "customer_em", "anti_em", "raw", "ubm", "ssm_size", "alpha")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def add_false_accept(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--false-accept",
        type=_share,
        default=limits.DEFAULT_FALSE_ACCEPT,
        metavar="PERCENT",
        help="the share of tries by a stranger who knows the phrase that may get in:"
        " 0.1%% to 5%% (default 2%%)",
    )


def add_device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", metavar="NAME", help="part of the microphone's name")
    add_channel(parser)


def add_channel(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--channel", type=int, choices=range(1, limits.CHANNELS + 1), metavar="N",
        help="counted from 1; by default, the one that holds the voice",
    )  # fmt: skip


def add_timeout(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--timeout", type=seconds, default=limits.WAIT_SECONDS, metavar="SECONDS",
        help=f"how long to wait for speech (default {limits.WAIT_SECONDS})",
    )  # fmt: skip


def add_raw_input(parser: ArgumentParser) -> None:
    parser.add_argument("--rate", type=int, metavar="HZ", help="the audio is raw PCM at this rate")
    parser.add_argument(
        "--format", type=str.upper, default=limits.RAW_FORMAT,
        help=f"of raw PCM, as for arecord -f (default {limits.RAW_FORMAT})",
    )  # fmt: skip
    parser.add_argument(
        "--channels", type=int, default=1, metavar="N", help="of raw PCM (default 1)"
    )


def add_label(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--phrase", metavar="LABEL", help=meaning)


def add_accepted_phrases(parser: ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument(
        "--phrase", action="append", default=[], metavar="LABEL",
        help="accept the phrase with this label, in place of the default one; repeatable",
    )  # fmt: skip
    group.add_argument("--any-phrase", action="store_true", help="accept every label")


def add_attempt(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="- for standard input; by default, the microphone"
    )
    add_accepted_phrases(parser)
    for add in (add_json, add_false_accept, add_device, add_timeout, add_raw_input):
        add(parser)


def add_volatile(parser: ArgumentParser) -> None:
    parser.add_argument("--volatile", action="store_true", help="allow a store that a reboot wipes")


def add_large(
    parser: ArgumentParser, meaning: str = "carry the extra `large` and its voice model too"
) -> None:
    parser.add_argument("--large", action="store_true", help=meaning)


def add_recipe(parser: ArgumentParser, meaning: str = "default: pocket") -> None:
    group = parser.add_argument_group("recipe")
    group.add_argument("--recipe", choices=("pocket", "large", "siohan", "zamalloa"), help=meaning)
    group.add_argument("--anti-model", choices=("1-state", "5-state", "reversed"), help="siohan")
    for model in ("customer", "anti"):
        group.add_argument(f"--{model}-em", type=int, choices=(0, 5), help="siohan: passes of EM")
    group.add_argument("--raw", action="store_true", default=None, help="siohan: do not normalise")
    group.add_argument("--ubm", choices=("small", "large"), help="zamalloa")
    group.add_argument("--ssm-size", type=int, metavar="N", help="zamalloa: 1, 2, 4, 8, 16 or 32")
    group.add_argument(
        "--alpha", type=float, help="the anti-model's or UBM's weight against the SSM: 0 to 1"
    )


def recipe_options(args: Namespace) -> dict[str, Any]:
    return {
        name: getattr(args, name) for name in _RECIPE_OPTIONS if getattr(args, name) is not None
    }


def spelt_out(args: Namespace, defaults: dict[str, Any]) -> list[str]:
    """Each of those options that differs from its default, as it is typed."""
    return [
        f"--{name.replace('_', '-')}={getattr(args, name)}"
        for name, default in defaults.items()
        if getattr(args, name) != default
    ]


def seconds(text: str) -> float:
    if not 0 < (value := float(text)) <= 86400:
        raise ArgumentTypeError(f"{text} is not a number of seconds, over 0 and within a day")
    return value


def _share(text: str) -> float:
    """2%, 2 and 0.02 are one thing: the allowed percentages and fractions do not overlap."""
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = 0
    for share in (number / 100,) if text.endswith("%") else (number / 100, number):
        if limits.LEAST_FALSE_ACCEPT <= share <= limits.MOST_FALSE_ACCEPT:
            return share
    raise ArgumentTypeError(f"{text} is not from 0.1% to 5%")
