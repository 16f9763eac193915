"""Fits the free-speech back end of `pocket` or `large`, on readers kept out of training."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.recipes.pocket.by_length import ByLength
from pocketsv.recipes.pocket.free_speech import PocketFreeSpeech
from tools.calibration import back_end, readers, thresholds
from tools.calibration.gathering import Features
from tools.training.corpus import Corpus

# Seven readers have a second chapter. That is too few to fit weights, so they are round numbers.
WEIGHTS: dict[str, float] = {"voice": 8, "cohort_of_owner": -4, "cohort_of_test": -4, "bias": 0}
_MARGIN = 0.8  # of each promised share is spent here, since other recordings can be worse
_BULK, _TAIL = 0.75, 0.99  # the quantiles of strangers' ratios that are the same at every length
_OWNERS_CALLED_STRANGERS = 0.02
_STRANGERS_IN_DOUBT = 0.12


class Unfitted(PocketFreeSpeech):
    def back_end(self) -> ByLength:
        return ByLength({"bias": 0}, (0, 1), (0, 0), (1, 1), (0, 0), ())


def fit(
    trials: Sequence[dict[str, Features]], weights: back_end.Weights, in_doubt: float, margin: float
) -> dict[str, Any]:
    """The arguments of the product's `ByLength`, from `readers.trials`.

    Other owners can differ more between sittings than these readers do. So however well they
    score, the share `in_doubt` of strangers' trials stays over the score that is surely nobody's.
    """
    bulk, tail = (NormalDist().inv_cdf(share) for share in (_BULK, _TAIL))
    rows, strangers = [], []
    for kinds in trials:
        own, others = (back_end.weighed(weights, kinds[kind]) for kind in (TARGET, IMPOSTOR))
        low, high = np.quantile(others, (_BULK, _TAIL))
        deviation = (high - low) / (tail - bulk)
        centre = low - bulk * deviation
        strangers.append((others - centre) / deviation)
        stranger = min(
            _seldom_under((own - centre) / deviation),
            np.quantile(strangers[-1], 1 - in_doubt),
        )
        rows.append((np.median(kinds[IMPOSTOR]["seconds"]), centre, deviation, stranger))
    columns_q8 = np.rint(256 * np.array(rows).T).astype(int).tolist()
    names = ("seconds_q8", "centres_q8", "deviations_q8", "strangers_q8")
    return {
        "voice_q12": {name: round(4096 * weight) for name, weight in weights.items()},
        **dict(zip(names, columns_q8, strict=True)),
        "thresholds_q8": thresholds.for_worst([256 * np.concatenate(strangers)], margin),
    }


def _seldom_under(scores: Floats) -> float:
    """Few scores lie in the tail, so it is the lower of theirs and a normal distribution's."""
    normal = NormalDist(float(scores.mean()), float(scores.std())).inv_cdf(_OWNERS_CALLED_STRANGERS)
    return min(normal, float(np.quantile(scores, _OWNERS_CALLED_STRANGERS)))


def fit_pocket(corpus: Corpus) -> dict[str, Any]:
    trials = list(readers.trials(Unfitted(), readers.of(corpus)))
    return fit(trials, WEIGHTS, _STRANGERS_IN_DOUBT, _MARGIN)
