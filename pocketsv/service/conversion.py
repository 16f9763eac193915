"""Stored voiceprints, rebuilt from their takes by another recipe."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pocketsv import cost
from pocketsv.engine import voiceprint, wake_word
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import StoreError, UsageError
from pocketsv.profiles import Profile
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe
from pocketsv.recipes.pocket.password import Pocket
from pocketsv.recipes.pocket.words import Words
from pocketsv.service import admission
from pocketsv.storage.database import Database
from pocketsv.storage.names import FREE_SPEECH, VOCABULARY, WAKE, Key
from pocketsv.storage.people import Summary


class Rebuilt(NamedTuple):
    key: Key
    takes_data: bytes  # as they were read
    made: Voiceprint


def plan(stored: Sequence[Summary], recipe: "str | Recipe[Any]") -> dict[Key, Recipe[Any]]:
    """Those that the recipe can take, and has not made already."""
    forms = {each.key: form for each in stored if (form := _form_for(each.key, recipe))}
    if stored and not forms:
        name = registry.choose(recipe).name
        raise UsageError(f"the {name} recipe cannot take {stored[0].key}: use pocket or large")
    made_by = {each.key: each.recipe for each in stored}
    return {key: form for key, form in forms.items() if form.options or form.name != made_by[key]}


def rebuild(database: Database, key: Key, recipe: Recipe[Any], profile: Profile | None) -> Rebuilt:
    """From the takes alone, so the recipe that made it need not run here any more."""
    if profile:
        admission.check_recipe(profile, recipe)
    with database.reading() as repository:
        stored, data = repository.voiceprints.model(key), repository.voiceprints.takes(key)
    if stored is None or data is None:
        raise changed_meanwhile(key)
    what = f"{key} in {database.file}"
    recordings = voiceprint.recordings_in(data, what)
    if key.kind == VOCABULARY:
        recipe = Words(recipe, **voiceprint.options_in(stored, what))
    with cost.counting() as work:
        made = Voiceprint.train(recipe, [voiceprint.retake(recipe, each) for each in recordings])
    if profile:
        admission.check_voiceprint(profile, made, sum(work))
    return Rebuilt(key, data, made)


def changed_meanwhile(key: Key) -> StoreError:
    return StoreError(f"{key} was changed meanwhile, so nothing was converted: run this again")


def _form_for(key: Key, recipe: "str | Recipe[Any]") -> Recipe[Any] | None:
    form, free_speech = registry.choose(recipe), key.kind == FREE_SPEECH
    if free_speech and isinstance(recipe, str) and registry.has_free_speech(recipe):
        form = registry.choose(recipe, free_speech=True)
    if key.kind == VOCABULARY:
        return form if isinstance(form, Pocket) else None
    fits = form.free_speech == free_speech and (key.kind != WAKE or wake_word.hears_any_voice(form))
    return form if fits else None
