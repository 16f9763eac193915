"""What every front end gives: int16 rows, one a frame, whose first column is the level."""

from typing import Protocol

import numpy as np

from pocketsv.arrays import Floats, Int16, Ints

LEVEL = 0  # in quarter decibels
SILENT_DB_Q2 = -640
_NEAR_FRAMES, _HUSH_DB_Q2 = 10, 4 * 10


class FrontEnd(Protocol):
    """The same samples give the same frames, however they are split into chunks."""

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        """The frames that are now complete; with `last`, those held back for context too."""


def level_of(power: Floats) -> Floats:
    return np.asarray(40 * np.log10(power + 10 ** (SILENT_DB_Q2 / 40)))


def quantise(level_db_q2: Floats, vectors: Floats, limit: int) -> Int16:
    return np.asarray(
        np.rint(np.column_stack((level_db_q2, vectors.clip(-limit, limit)))), np.int16
    )


def percentile(values: Ints, percent: int) -> int:
    return int(np.sort(values)[(len(values) - 1) * percent // 100])


def contrast_db_q2(rows: Int16, spoken: slice) -> int:
    """How far speech stands over the quietest sound around it: a signal-to-noise ratio."""
    level_q2 = rows[:, LEVEL]
    near_q2 = level_q2[max(spoken.start - _NEAR_FRAMES, 0) : spoken.stop + _NEAR_FRAMES].tolist()
    # Digital zeros are no floor. Nor is a hush that the speech did not stand in, such as padding.
    live_q2 = level_q2[level_q2 > max(min(near_q2) - _HUSH_DB_Q2, SILENT_DB_Q2 + 40)]
    return percentile(level_q2[spoken], 80) - percentile(live_q2, 5) if len(live_q2) else 0
