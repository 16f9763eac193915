"""A threshold for every combination of recipe `siohan`'s options, set by the worst set."""

from itertools import product
from pathlib import Path
from typing import Any

from pocketsv import limits
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.trials import Run
from pocketsv.recipes.siohan import ANTI_MODELS, EM_PASSES, Siohan
from tools import corpora
from tools.calibration import thresholds


def fit(root: Path) -> dict[str, Any]:
    sets = [_sample(corpora.passwords(name, root)) for name in corpora.SETS]
    table: dict[str, Any] = {}
    for anti_model, customer_em, anti_em in product(ANTI_MODELS, EM_PASSES, EM_PASSES):
        recipe = Siohan(anti_model, customer_em, anti_em, alpha=0.5)
        runs = [
            Run(rows, recipe, limits.DEFAULT_FALSE_ACCEPT, load=corpora.load, keep_terms=True)
            for rows in sets
        ]
        groups = [group for run in runs for group in thresholds.impostors(run.trials).values()]
        table[recipe.calibration_key()] = thresholds.by_alpha(groups, "raw", "anti_model")
        raw_key = Siohan(customer_em=customer_em, raw=True).calibration_key()
        table[raw_key] = thresholds.for_worst(thresholds.term(group, "raw") for group in groups)
    return table


def _sample(rows: list[Row]) -> list[Row]:
    """Twelve runs are long, so each has every second phrase and two of the tests."""
    phrases = sorted({row.phrase for row in rows if row.enrols})[::2]
    return [
        r
        for r in corpora.odd(rows)
        if r.phrase in phrases and (r.enrols or corpora.take_number(r) <= 2)
    ]
