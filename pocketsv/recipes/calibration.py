"""The measured numbers that `python -m tools.calibration` writes for each recipe."""

import json
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from pocketsv import fixed, shipped

FALSE_ACCEPTS = (0.001, 0.005, 0.01, 0.02, 0.05)  # the shares that have a measured threshold
ALPHAS = (0, 0.25, 0.5, 0.75, 0.9, 1)


@cache
def load(recipe: str) -> dict[str, Any]:
    return dict(json.loads(shipped.read(f"{recipe}.json")))


def threshold_q8(measured_q8: Sequence[int], false_accept: float) -> int:
    """Linear in the share's logarithm. Below the least share, which a household needs, that
    assumes an exponential tail: heavier than impostors' scores have, so it errs on the safe side.
    """
    *known, wanted = _logs_q16(false_accept)
    return interpolate(known, measured_q8, wanted)


def threshold_by_alpha_q8(
    measured_q8: Sequence[Sequence[int]], alpha: float, false_accept: float
) -> int:
    thresholds_q8 = [threshold_q8(row, false_accept) for row in measured_q8]
    return interpolate([round(a * 256) for a in ALPHAS], thresholds_q8, round(alpha * 256))


@cache
def _logs_q16(false_accept: float) -> list[int]:
    per_billion = [round(share * 1e9) for share in (*FALSE_ACCEPTS, false_accept)]
    return list(fixed.ln_q16(np.array(per_billion, np.int64)).tolist())


def interpolate(xs: Sequence[int], ys: Sequence[int], x: int) -> int:
    above = min(max(bisect_left(xs, x), 1), len(xs) - 1)
    (x0, x1), (y0, y1) = xs[above - 1 : above + 1], ys[above - 1 : above + 1]
    return y0 + (y1 - y0) * (x - x0) // (x1 - x0)
