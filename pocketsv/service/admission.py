"""Whether a board's profile has room for a voiceprint."""

import os
from itertools import accumulate, islice
from typing import Any

import numpy as np

from pocketsv import cost, limits, shipped
from pocketsv.audio.sound import Sound
from pocketsv.engine import household
from pocketsv.engine.vocabulary import Vocabulary
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import BudgetError
from pocketsv.guards import replay
from pocketsv.profiles import Profile
from pocketsv.recipes.base import Recipe
from pocketsv.storage import history
from pocketsv.storage.repository import Repository

_ATTEMPT_BYTES = 100
_PAUSE_MS = 500  # after each word of a trial answer


def model_bytes(recipe: Recipe[Any]) -> int:
    return sum(os.path.getsize(shipped.path(name)) for name in recipe.shipped_models())


def guard_bytes(voiceprints: int) -> int:
    """What attempts can add to a store, so that enrolment leaves room for it."""
    return voiceprints * replay.MEMORY_BYTES + history.KEPT * _ATTEMPT_BYTES


def check_recipe(profile: Profile, recipe: Recipe[Any]) -> None:
    advice = f"use --recipe {profile.recipe}"
    profile.for_recipe(recipe.name).require("model_bytes", model_bytes(recipe), advice)


def check_voiceprint(profile: Profile, made: Voiceprint, enrolment_work: int) -> None:
    check_recipe(profile, made.recipe)
    profile = profile.for_recipe(made.recipe.name)
    if made.recipe.words:
        _check_vocabulary(profile, made, enrolment_work)
        return
    if not made.free_speech:
        profile.require("longest_phrase", made.phrase_seconds, "choose a shorter phrase")
    plainer = "use the recipe's default options"
    profile.require("voiceprint_bytes", len(made.to_bytes(takes=False)), plainer)
    profile.require("multiply_adds.enroll", enrolment_work, "use fewer or shorter takes")
    trial = made.recordings[0].sound().between(0, round(1000 * profile.longest_phrase))
    with cost.counting() as work:
        household.identify([household.Member("", made)], trial, limits.DEFAULT_FALSE_ACCEPT)
    profile.require("multiply_adds.verify", sum(work), plainer)


def check_takes_words(profile: Profile) -> None:
    if "vocabulary_bytes" not in profile.budgets:
        raise BudgetError(
            f"profile {profile.name} has no budget for a vocabulary: add vocabulary_bytes, answer"
            " and enroll_words as in the profile handheld, or choose another profile"
        )


def _check_vocabulary(profile: Profile, made: Voiceprint, enrolment_work: int) -> None:
    check_takes_words(profile)
    profile.require("vocabulary_bytes", len(made.to_bytes(takes=False)), "use fewer words")
    profile.require("multiply_adds.enroll_words", enrolment_work, "use fewer or shorter takes")
    vocabulary = Vocabulary(made)
    prompt, counts = vocabulary.words[: limits.PROMPT_WORDS], made.recipe.options["counts"]
    firsts = islice(accumulate(counts, initial=0), len(prompt))
    takes = [
        take.sound().between(take.phrase_ms.start, take.phrase_ms.stop + _PAUSE_MS)
        for take in map(made.recordings.__getitem__, firsts)
    ]
    trial = Sound(np.concatenate([take.samples for take in takes]), takes[0].rate)
    with cost.counting() as work:
        member = household.Member("", vocabulary.asking(prompt))
        household.identify([member], trial, limits.DEFAULT_FALSE_ACCEPT)
    profile.require("multiply_adds.answer", sum(work), "use fewer or shorter words")


def check_count(profile: Profile, voiceprints: int) -> None:
    """Each phrase counts, and so does free speech."""
    profile.require("most_voiceprints", voiceprints, "remove somebody, or a phrase, first")


def check_store(profile: Profile, repository: Repository) -> None:
    """Called before a change is committed."""
    check_count(profile, count := len(repository.voiceprints.find()))
    used = repository.size() - repository.replay_memory.size() + guard_bytes(count)
    profile.require("store_bytes", used, "remove somebody, or use fewer takes")
