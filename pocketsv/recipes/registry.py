"""Recipes by name. Each is imported only when it is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pocketsv import container
from pocketsv.errors import UsageError
from pocketsv.recipes.base import Recipe

DEFAULT = "pocket"
_CLASSES = {  # by name, and whether it is for free speech
    ("pocket", False): "pocket.password.Pocket",
    ("pocket", True): "pocket.free_speech.PocketFreeSpeech",
    ("large", False): "large.password.Large",
    ("large", True): "large.free_speech.LargeFreeSpeech",
    ("siohan", False): "siohan.Siohan",
    ("zamalloa", True): "zamalloa.Zamalloa",
}


def choose(
    recipe: "str | Recipe[Any] | None", free_speech: bool = False, **options: Any
) -> Recipe[Any]:
    if isinstance(recipe, Recipe):
        if free_speech and not recipe.free_speech:
            raise UsageError(
                f"{recipe!r} is for passwords: give recipe='pocket', 'large' or 'zamalloa'"
            )
        return recipe
    name = DEFAULT if recipe is None else recipe
    if (name, free_speech) not in _CLASSES:
        if (name, not free_speech) not in _CLASSES:
            raise UsageError(f"there is no recipe {name!r}: use pocket, large, siohan or zamalloa")
        if free_speech:
            raise UsageError(
                f"the {name} recipe is for passwords: for free speech use pocket, large or zamalloa"
            )
        free_speech = True
    module, class_name = _CLASSES[name, free_speech].rsplit(".", 1)
    recipe_class = getattr(import_module(f"pocketsv.recipes.{module}"), class_name)
    if options and (foreign := options.keys() - recipe_class().options.keys()):
        raise UsageError(f"the {name} recipe has no option {min(foreign)}: choose another recipe")
    chosen: Recipe[Any] = recipe_class(**options)
    return chosen


def has_free_speech(name: str) -> bool:
    return (name, True) in _CLASSES


def stored(name: str, free_speech: bool, options: Mapping[str, Any]) -> Recipe[Any]:
    if (name, free_speech) not in _CLASSES:
        raise container.NewerFormat(f"recipe {name!r:.40}")
    if "words" in options:
        from pocketsv.recipes.pocket.words import Words

        return Words(choose(name, free_speech), **options)
    return choose(name, free_speech, **options)
