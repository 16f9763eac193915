from argparse import ArgumentParser, Namespace

from pocketsv.cli import listen_options, options, serve_options
from pocketsv.device import deploy
from pocketsv.errors import UsageError
from pocketsv.server.addresses import Broker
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
    options.add_large(parser)
    listen_options.add(parser)
    parser.add_argument(
        "--serve", action="store_true", help="the service runs `serve` in place of `listen`"
    )
    serve_options.add(parser)


def _service_command(args: Namespace) -> list[str] | None:
    listening, serving = listen_options.to_arguments(args), serve_options.to_arguments(args)
    if not args.service:
        if listening or serving or args.serve or args.listen_for:
            raise UsageError("options for `listen` and `serve` need --service")
        return None
    if args.mqtt is not None:
        Broker.parse(args.mqtt)
    if not args.serve:
        if serving:
            raise UsageError(f"{serving[0].partition('=')[0]} is an option of `serve`: add --serve")
        return ["listen", *listening, *["--"] * bool(args.listen_for), *args.listen_for]
    if args.listen_for or any(
        word.startswith(("--device", "--channel", "--armed")) for word in listening
    ):
        raise UsageError(
            "`serve` has no microphone: leave out --listen-for, --device, --channel and --armed-*"
        )
    serve_options.check(args)
    return ["serve", *listening, *serving]


def _rehearsal(args: Namespace) -> list[str]:
    """`listen` to no audio, which fails as the service would if a name or phrase is unknown."""
    if not args.listen_for:
        return []
    labels = [f"--phrase={label}" for label in args.phrase] + ["--any-phrase"] * args.any_phrase
    return ["listen", "--rate=16000", *labels, "--", *args.listen_for, "-"]


def run(args: Namespace) -> int:
    command = _service_command(args)
    if args.rollback and (args.service or args.people):
        raise UsageError("--rollback goes alone: leave out --service and --with")
    target = deploy.Target(args.address, args.ssh_option)
    if args.rollback:
        target.roll_back()
        return 0
    store = Store(args.store)
    export = store.export_bytes(args.people) if args.people else b""
    board = target.probe()
    profile = deploy.profile_for(board, args.profile)
    if args.large or any(e.recipe == "large" for n in args.people for e in store.list(n)):
        profile = profile.for_recipe("large")
    print(
        f"{args.address} is {board.architecture}, with Python {board.python}: building for"
        f" {profile.name}",
        flush=True,
    )
    target.install(board, profile, export, args.replace, command, _rehearsal(args))
    return 0
