"""Whether a board's profile has room for a voiceprint."""

import os
import sqlite3
from typing import Any

from pocketsv import cost, limits, shipped
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.guards import replay
from pocketsv.profiles import Profile
from pocketsv.recipes.base import Recipe
from pocketsv.storage import database, history

_ATTEMPT_BYTES = 100


def model_bytes(recipe: Recipe[Any]) -> int:
    return sum(os.path.getsize(shipped.path(name)) for name in recipe.shipped_models())


def guard_bytes(people: int) -> int:
    """What attempts can add to a store, so that enrolment leaves room for it."""
    return people * replay.MEMORY_BYTES + history.KEPT * _ATTEMPT_BYTES


def check_recipe(profile: Profile, recipe: Recipe[Any]) -> None:
    profile.require("model_bytes", model_bytes(recipe), f"use --recipe {profile.recipe}")


def check_voiceprint(profile: Profile, person: Voiceprint, enrolment_work: int) -> None:
    check_recipe(profile, person.recipe)
    if not person.free_speech:
        profile.require("longest_phrase", person.phrase_seconds, "choose a shorter phrase")
    plainer = "use the recipe's default options"
    profile.require("voiceprint_bytes", len(person.to_bytes(takes=False)), plainer)
    profile.require("multiply_adds.enroll", enrolment_work, "use fewer or shorter takes")
    trial = person.recordings[0].sound().between(0, round(1000 * profile.longest_phrase))
    with cost.counting() as work:
        scoring.judge({"": person}, trial, limits.DEFAULT_FALSE_ACCEPT)
    profile.require("multiply_adds.verify", sum(work), plainer)


def check_store(profile: Profile, connection: sqlite3.Connection) -> None:
    """Called before a change is committed."""
    (people,) = connection.execute("SELECT count(*) FROM voiceprints").fetchone()
    profile.require("most_voiceprints", people, "remove somebody first")
    (remembered,) = connection.execute("SELECT total(length(sketch)) FROM sketches").fetchone()
    used = database.size_of(connection) - remembered + guard_bytes(people)
    profile.require("store_bytes", used, "remove somebody, or use fewer takes")
