"""Parses the command line. Only the chosen command's module is imported."""

import argparse
import sys
from functools import partial
from importlib import import_module
from typing import NoReturn

from pocketsv import __version__
from pocketsv.cli import output
from pocketsv.cli.status import COULD_NOT_RUN
from pocketsv.errors import Error, UsageError

COMMANDS = {
    "enroll": "learn a person's phrase, from the microphone or from files",
    "verify": "is this that person saying their phrase?",
    "identify": "who of the enrolled is this?",
    "listen": "listen all the time, and print a JSON line for each event",
    "serve": "be a wake word and a speaker filter for Home Assistant",
    "score": "show every term of the score, and decide nothing",
    "list": "show who is enrolled",
    "remove": "erase a person, or one of their phrases",
    "rename": "change a person's name",
    "convert": "rebuild people from their takes with another recipe",
    "suspend": "refuse a person, at once or from a given time",
    "resume": "end a suspension",
    "export": "write voiceprints to a private file",
    "import": "read voiceprints from an export",
    "history": "show recent attempts",
    "unlock": "clear a lockout",
    "doctor": "check the microphone, the store and the installation",
    "fetch-model": "download the voice model that the recipe `large` needs",
    "evaluate": "measure error rates on a manifest of recordings",
    "budget": "compare what is used with what a board's profile allows",
    "bundle": "build an archive that installs on a board with no network",
    "deploy": "install on a board over ssh",
}
_LITERAL = "\0"  # marks what followed `--`; no argument can hold it


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        # A fixed width spares every run the import of shutil.
        formatter = partial(argparse.RawDescriptionHelpFormatter, width=100)
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)

    def error(self, message: str) -> NoReturn:
        dashes = " (put -- before a name that begins with a dash)" if "arguments" in message else ""
        raise UsageError(f"{message.replace(_LITERAL, '')}: see `{self.prog} --help`{dashes}")


def main(argv: list[str]) -> int:
    """0: done, or accepted. 1: not accepted, or a check failed. 2: could not run."""
    if "--" in argv:
        split = argv.index("--")
        argv = argv[:split] + [_LITERAL + word for word in argv[split + 1 :]]
    command = ""
    try:
        command, rest = _split(argv)
        module = import_module(f"pocketsv.cli.{command.replace('-', '_')}_command")
        parser = _Parser(f"pocketsv {command}", COMMANDS[command])
        module.add_arguments(parser)
        _add_shared(parser)
        args = parser.parse_intermixed_args(rest)
        for key, value in vars(args).items():
            setattr(args, key, _literal(value))
        return int(module.run(args))
    except SystemExit as shown:  # --help or --version
        # To a script, 0 from these two means accepted, and a name can be spelt like an option.
        return COULD_NOT_RUN if shown.code or (command in output.DECIDING and len(argv) > 2) else 0
    except Error as error:
        if command in output.DECIDING and "--json" in argv:
            output.emit(
                {
                    "accepted": False,
                    "score": None,
                    "threshold": None,
                    "reason": "error",
                    "error": str(error),
                }
            )
        output.note(f"pocketsv: {error}")
        return COULD_NOT_RUN


def _split(argv: list[str]) -> tuple[str, list[str]]:
    at = 0
    while at < len(argv) and argv[at].partition("=")[0] in ("--store", "--profile"):
        at += 1 if "=" in argv[at] else 2
    if at < len(argv) and argv[at] in COMMANDS:
        return argv[at], argv[:at] + argv[at + 1 :]
    listing = "\n".join(f"  {name:13}{summary}" for name, summary in COMMANDS.items())
    parser = _Parser("pocketsv", f"Offline voice passwords.\n\ncommands:\n{listing}")
    parser.add_argument("command", metavar="COMMAND", nargs="?", help="each has its own --help")
    parser.add_argument("--version", action="version", version=f"pocketsv {__version__}")
    _add_shared(parser)
    if (unknown := parser.parse_known_args(argv[: at + 1])[0].command) is not None:
        raise UsageError(f"there is no command {_literal(unknown)!r}: see `pocketsv --help`")
    parser.print_help(sys.stderr)
    raise SystemExit(COULD_NOT_RUN)


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--store", metavar="PATH", help="the store's folder (or POCKETSV_STORE)")
    parser.add_argument(
        "--profile", metavar="P", help="a board's name or TOML file (or POCKETSV_PROFILE)"
    )


def _literal(value: object) -> object:
    if isinstance(value, list):
        return [_literal(item) for item in value]
    return value.removeprefix(_LITERAL) if isinstance(value, str) else value
