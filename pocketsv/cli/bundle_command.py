import os
import shlex
from argparse import ArgumentParser, Namespace

from pocketsv import __version__, private_files, profiles
from pocketsv.cli import options
from pocketsv.device import bundle
from pocketsv.errors import UsageError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--python", default="3.11", metavar="3.N", help="the board's (default 3.11)"
    )
    parser.add_argument(
        "--output", "-o", metavar="FILE", help="by default, a .tar.gz in this folder"
    )
    options.add_large(parser)


def run(args: Namespace) -> int:
    if not args.profile:
        raise UsageError(f"give --profile, one of {', '.join(profiles.shipped_names())}")
    profile = profiles.load(args.profile)
    profile = profile.for_recipe("large") if args.large else profile
    name = profile.name + "-large" * args.large
    path = args.output or f"pocketsv-{__version__}-{name}-py{args.python}.tar.gz"
    private_files.check_writable(path)
    private_files.write(path, bundle.build(profile, args.python))
    print(f"wrote {path}. Copy it to the board, and run there:")
    print(f"  tar -xzf {shlex.quote(os.path.basename(path))} && python3 {bundle.FOLDER}/install.py")
    return 0
