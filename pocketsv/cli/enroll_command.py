import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import Any

from pocketsv.audio.files import Audio
from pocketsv.cli import inputs, options, output
from pocketsv.errors import UsageError
from pocketsv.recipes import registry
from pocketsv.service.advice import Advice
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument(
        "files",
        nargs="*",
        default=[],
        metavar="FILE",
        help="three or more takes; by default, the microphone",
    )
    options.add_label(parser, "which of their phrases this is, such as `open`; not the words")
    parser.add_argument("--add", action="store_true", help="add takes to an enrolment")
    parser.add_argument(
        "--anyway", action="store_true", help="with --add: even if the voice sounds different"
    )
    parser.add_argument("--replace", action="store_true", help="overwrite an enrolment")
    parser.add_argument(
        "--free-speech", action="store_true", help="30 s of any speech: not for locks"
    )
    parser.add_argument(
        "--wake", action="store_true", help="a wake phrase for `serve`: it never lets anyone in"
    )
    parser.add_argument(
        "--words", metavar="ONE,TWO,...", help="6 to 12 words, for `verify --challenge`"
    )
    parser.add_argument(
        "--via-server", action="store_true", help="record from a satellite of the running `serve`"
    )
    for add in (options.add_device, options.add_timeout, options.add_volatile, options.add_recipe):
        add(parser)
    options.add_raw_input(parser)


def run(args: Namespace) -> int:
    suffix = os.path.splitext(args.name)[1]
    if suffix and args.files and args.files[0].endswith(suffix) and os.path.isfile(args.name):
        raise UsageError(f"{args.name} is a take: put the person's name before the files")
    store = Store(args.store, profile=args.profile, volatile=args.volatile)
    if args.words is not None:
        from pocketsv.cli import enroll_words

        return enroll_words.run(args, store)
    how: dict[str, Any] = {
        "phrase": args.phrase,
        "add": args.add,
        "anyway": args.anyway,
        "replace": args.replace,
        "free_speech": args.free_speech,
        "wake": args.wake,
    }
    recipe = args.recipe
    if chosen := options.recipe_options(args):
        if args.add:
            raise UsageError(
                "--add keeps the enrolment's own options: use --replace to change them"
            )
        recipe = registry.choose(recipe or store.default_recipe(), args.free_speech, **chosen)
    takes: Sequence[Audio] = [inputs.file(args, path) for path in args.files]
    if args.via_server:
        if takes or args.device:
            raise UsageError("--via-server records from a satellite: leave out files and --device")
        from pocketsv.cli import via_server

        takes = via_server.takes(args, store, store.prepare(args.name, recipe, **how))
    elif not takes:
        from pocketsv.cli import guided

        takes = guided.takes(args, store, store.prepare(args.name, recipe, **how))
    made = store.enroll(args.name, takes, recipe=recipe, **how)
    who = output.with_label(args.name, args.phrase) + ", to wake" * args.wake
    print(f"enrolled: {who} ({len(made.recordings)} takes, recipe {made.recipe.name})")
    if not (made.free_speech or args.wake):
        del made  # advice reads the takes again
        _advise(store.advice(args.name, phrase=args.phrase))
    return 0


def _advise(advice: Advice) -> None:
    line = f"This phrase is {advice.grade} ({advice.seconds:.1f} s)."
    if advice.improvements:
        line += f" To improve it, {'; '.join(advice.improvements)}."
    output.note(line)
    if advice.shared_with:
        output.note(
            f"It is the same, or nearly, as a phrase of {', '.join(advice.shared_with)}. `identify`"
            " and `listen` are stricter with everyone who shares a phrase, so it costs each of you"
            " tries: choose other words, with --replace."
        )
