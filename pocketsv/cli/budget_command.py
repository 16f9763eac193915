from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from pocketsv import profiles
from pocketsv.cli import options, output
from pocketsv.device import budget
from pocketsv.errors import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--words", action="store_true", help="those of a vocabulary, instead")
    options.add_json(parser)
    options.add_large(parser, "measure the recipe `large`")


def run(args: Namespace) -> int:
    profile = profiles.active(args.profile)
    if profile is None:
        raise UsageError(
            f"this is no known board: give --profile, one of {', '.join(profiles.shipped_names())}"
        )
    profile = profile.for_recipe("large") if args.large else profile
    if args.words:
        return _of_vocabulary(profile, args.json)
    on_board = any(board in profiles.board_model() for board in profile.boards)
    usage = budget.measure(profile, timed=on_board)
    lines = usage.against(profile)
    seconds = usage.seconds if on_board else budget.estimated_seconds(profile)
    method = "measured on this board" if on_board else (
        f"estimate: the allowed {profile.architectures[0]} instructions, at"
        f" {profile.clock_hz / 1e9:g} GHz"
        f" and {profile.instructions_per_cycle:g} a cycle"
    )  # fmt: skip
    if args.json:
        output.emit(
            {
                "profile": profile.name,
                "budgets": list(map(_fields, lines)),
                "seconds": seconds,
                "seconds_method": method,
            }
        )
    else:
        print(
            f"{profile.name} at its worst: recipe {profile.recipe}, a"
            f" {profile.longest_phrase:g} s phrase at"
            f" 48 kHz, {profile.most_voiceprints} voiceprints"
        )
        output.table([("budget", "used", "allowed", ""), *map(_row, lines)])
        if seconds:
            print(
                f"{', '.join(f'{job} {value:.2g} s' for job, value in seconds.items())} ({method})"
            )
    return int(any(line.exceeded for line in lines))


def _of_vocabulary(profile: profiles.Profile, as_json: bool) -> int:
    lines = budget.of_vocabulary(profile)
    if as_json:
        output.emit({"profile": profile.name, "budgets": list(map(_fields, lines))})
    else:
        output.table([("budget", "used", "allowed", ""), *map(_row, lines)])
    return int(any(line.exceeded for line in lines))


def _fields(line: budget.Line) -> dict[str, object]:
    return {**asdict(line), "exceeded": line.exceeded}


def _row(line: budget.Line) -> tuple[str, ...]:
    allowed = profiles.amount(line.budget, line.allowed)
    if line.used is None:
        return (
            line.budget,
            "-",
            allowed,
            "counted under qemu, in the tests" if "instr" in line.budget else "not measurable here",
        )
    excess = (
        f"OVER by {profiles.amount(line.budget, line.used - line.allowed)}" if line.exceeded else ""
    )
    return line.budget, profiles.amount(line.budget, line.used), allowed, excess
