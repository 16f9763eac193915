"""Error rates from scores. Weights let a bootstrap repeat speakers without sorting again."""

import math

import numpy as np

from pocketsv.arrays import Floats

TARGET_PRIOR = 0.33  # Zamalloa et al.'s, with equal costs


def exact_interval(share: float, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, which holds for few trials and for no errors."""
    errors = round(share * trials, 6)
    return 1 - _upper_limit(trials - math.floor(errors), trials), _upper_limit(
        math.ceil(errors), trials
    )


def _upper_limit(errors: int, trials: int) -> float:
    """The rate at which so few errors have a chance of 2.5%."""
    if errors >= trials:
        return 1.0
    counts = np.arange(errors + 1)
    log_ways = np.r_[0, np.log((trials - counts[:-1]) / counts[1:]).cumsum()]
    low, high = 0.0, 1.0
    for _ in range(40):
        rate = (low + high) / 2
        log_chances = log_ways + counts * math.log(rate) + (trials - counts) * math.log1p(-rate)
        low, high = (rate, high) if np.exp(log_chances).sum() > 0.025 else (low, rate)
    return high


class Tradeoff:
    """Misses against false accepts, at every threshold. A target at -inf is missed at them all."""

    def __init__(self, targets: Floats, others: Floats) -> None:
        levels, rank = np.unique(np.concatenate((targets, others, [-np.inf])), return_inverse=True)
        self._levels = len(levels)
        self._target_rank, self._other_rank = rank[: len(targets)], rank[len(targets) : -1]

    def curve(
        self, target_weights: "Floats | None" = None, other_weights: "Floats | None" = None
    ) -> tuple[Floats, Floats]:
        """Shares missed and falsely accepted, from the lowest threshold to the highest."""
        missed = np.bincount(self._target_rank, target_weights, self._levels).cumsum()
        stopped = np.bincount(self._other_rank, other_weights, self._levels).cumsum()
        with np.errstate(invalid="ignore"):
            return missed / missed[-1], 1 - stopped / stopped[-1]

    def equal_error(
        self, target_weights: "Floats | None" = None, other_weights: "Floats | None" = None
    ) -> float:
        missed, accepted = self.curve(target_weights, other_weights)
        gap = missed - accepted
        after = int(np.argmax(gap >= 0))
        if after == 0:
            return float(missed[0] if gap[0] >= 0 else np.nan)
        between = slice(after - 1, after + 1)
        return float(np.interp(0, gap[between], missed[between]))

    def least_cost(
        self, target_weights: "Floats | None" = None, other_weights: "Floats | None" = None
    ) -> float:
        missed, accepted = self.curve(target_weights, other_weights)
        return float(np.min(TARGET_PRIOR * missed + (1 - TARGET_PRIOR) * accepted))
