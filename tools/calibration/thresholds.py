"""Thresholds from impostors' scores."""

from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.evaluation.trials import IMPOSTOR, Trial
from pocketsv.recipes.calibration import ALPHAS, FALSE_ACCEPTS

_LEAST_BEYOND = 20


def impostors(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    """By condition: those that were scored, and of the owner's sex where that is known."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.kind == IMPOSTOR and trial.terms_q8 and trial.owner.sex == trial.test.sex:
            groups.setdefault(trial.test.condition, []).append(trial)
    return groups


def for_worst(groups: Iterable[Floats], allowance: float = 1) -> list[int]:
    """For each of FALSE_ACCEPTS, the score that lets in `allowance` of it from the worst group."""
    each = [[_beyond(scores, allowance * share) for share in FALSE_ACCEPTS] for scores in groups]
    return [int(np.ceil(worst)) for worst in np.max(each, axis=0)]


def by_alpha(groups: Sequence[Sequence[Trial]], own: str, background: str) -> list[list[int]]:
    terms = [
        np.array([term(group, name) for name in (own, background, "source_model")])
        for group in groups
    ]
    return [
        for_worst(np.array((1, -alpha, alpha - 1)) @ each for each in terms) for alpha in ALPHAS
    ]


def term(trials: Sequence[Trial], name: str) -> Floats:
    return np.array([(trial.terms_q8 or {})[name] for trial in trials], float)


def _beyond(scores: Floats, share: float) -> float:
    """Too few scores lie past a small share to place it, so a normal tail continues them."""
    known = min(max(share, _LEAST_BEYOND / len(scores)), 0.5)
    deviates = NormalDist().inv_cdf(known) - NormalDist().inv_cdf(share)
    upper_spread = np.subtract(*np.quantile(scores, (0.977, 0.5))) / 2
    return float(np.quantile(scores, 1 - known) + deviates * upper_spread)
