"""`zamalloa`'s thresholds, from readers kept out of training."""

from itertools import product
from typing import Any

from pocketsv import limits
from pocketsv.evaluation.trials import Run, Trial
from pocketsv.recipes.base import Recipe
from pocketsv.recipes.zamalloa import SSM_SIZES, UBM_COMPONENTS, Zamalloa
from tools import held_out_sets
from tools.calibration import thresholds
from tools.training import held_out
from tools.training.corpus import Corpus


def fit_zamalloa(corpus: Corpus) -> dict[str, Any]:
    recipes = [Zamalloa(ubm, 0.5, size) for ubm, size in product(UBM_COMPONENTS, SSM_SIZES)]
    return {
        r.calibration_key(): thresholds.by_alpha([_impostors(corpus, r)], "speaker", "ubm")
        for r in recipes
    }


def _impostors(corpus: Corpus, recipe: Recipe[Any]) -> list[Trial]:
    recordings = held_out_sets.free_speech(corpus, held_out.readers(corpus))
    run = Run(
        list(recordings),
        recipe,
        limits.DEFAULT_FALSE_ACCEPT,
        load=recordings.__getitem__,
        keep_terms=True,
    )
    return thresholds.impostors(run.trials)["clean"]
