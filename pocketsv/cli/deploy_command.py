from argparse import ArgumentParser, Namespace

from pocketsv.cli import listen_options
from pocketsv.device import deploy
from pocketsv.errors import UsageError
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("address", metavar="USER@HOST")
    parser.add_argument("--rollback", action="store_true", help="go back to the version before")
    parser.add_argument(
        "--with", dest="people", nargs="+", action="extend", default=[], metavar="NAME",
        help="take these voiceprints along",
    )  # fmt: skip
    parser.add_argument(
        "--replace", action="store_true", help="overwrite the board's people of those names"
    )
    parser.add_argument(
        "--ssh-option", "-o", action="append", default=[], metavar="OPTION", help="as for ssh -o"
    )
    parser.add_argument(
        "--service", action="store_true", help="run `listen` from boot, with the options below"
    )
    parser.add_argument(
        "--listen-for", action="append", default=[], metavar="NAME", help="by default, everyone"
    )
    listen_options.add(parser)


def run(args: Namespace) -> int:
    listen = listen_options.to_arguments(args) + ["--"] * bool(args.listen_for) + args.listen_for
    if listen and not args.service:
        raise UsageError("options for `listen` need --service")
    if args.rollback and (args.service or args.people):
        raise UsageError("--rollback goes alone: leave out --service and --with")
    target = deploy.Target(args.address, args.ssh_option)
    if args.rollback:
        target.roll_back()
        return 0
    export = Store(args.store).export_bytes(args.people) if args.people else b""
    board = target.probe()
    profile = deploy.profile_for(board, args.profile)
    print(
        f"{args.address} is {board.architecture}, with Python {board.python}: building for"
        f" {profile.name}",
        flush=True,
    )
    target.install(board, profile, export, args.replace, listen if args.service else None)
    return 0
