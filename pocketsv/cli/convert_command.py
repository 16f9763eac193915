from argparse import ArgumentParser, Namespace

from pocketsv.cli import options, output
from pocketsv.errors import UsageError
from pocketsv.recipes import registry
from pocketsv.service.people import Entry
from pocketsv.service.store import Store


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", default=[], metavar="NAME", help="by default, everyone")
    options.add_recipe(parser, "which to convert to")


def run(args: Namespace) -> int:
    if not args.recipe:
        raise UsageError("give --recipe, such as large or pocket")
    store, chosen = Store(args.store, profile=args.profile), options.recipe_options(args)
    recipe = registry.choose(args.recipe, **chosen) if chosen else args.recipe
    converted = {entry.key for entry in store.convert(args.names, recipe=recipe)}
    for name in dict.fromkeys(args.names) or [None]:
        for entry in store.list(name):
            if entry.key in converted:
                print(f"converted: {_described(entry)} (recipe {entry.recipe})")
            else:
                why = "already" if entry.recipe == args.recipe else f"{args.recipe} cannot take it"
                output.note(f"unchanged: {_described(entry)} (recipe {entry.recipe}; {why})")
    return 0


def _described(entry: Entry) -> str:
    kind = ", free speech" * entry.free_speech + ", to wake" * entry.wake + ", words" * entry.words
    return output.with_label(entry.name, entry.phrase) + kind
