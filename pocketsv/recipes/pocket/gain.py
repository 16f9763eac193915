"""The loudness-free form of log-mel frames that both networks read."""

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features.logmel import BANDS

INPUTS = BANDS + 2
LEVEL_BANDS = 48  # a level is the mean of those under 4 kHz, which audio of every rate has
LIMIT_DB_Q1 = 90  # of any input
LIMITS_DB_Q1 = np.int16(-LIMIT_DB_Q1), np.int16(LIMIT_DB_Q1)
# Steady hiss, flat and at its own peak, for as long as the phrase network remembers.
PAUSE = np.tile(np.array([0] * (INPUTS - 1) + [LIMIT_DB_Q1], np.int16), (16, 1))


class Gain:
    """Causal gain. Each frame becomes its shape, its rise, and its depth under the recent peak."""

    def __init__(self) -> None:
        self.level_db_q2: Ints = np.empty(0, np.int32)  # of the frames last fed
        self._last: tuple[Ints, Ints] | None = None  # level and peak

    def feed(self, bands_db_q1: Int16) -> Int16:
        """(..., frames, BANDS) to (..., frames, INPUTS), all within int8."""
        inputs = np.empty((*bands_db_q1.shape[:-1], INPUTS), np.int16)
        if not inputs.size:
            return inputs
        level_q2 = bands_db_q1[..., :LEVEL_BANDS].sum(-1, np.int32) // (LEVEL_BANDS // 2)
        # Audio rises from silence, so a trimmed word keeps its onset.
        last_level_q2, last_peak_q2 = self._last or (level_q2[..., :1] - LIMIT_DB_Q1,) * 2
        decay_q2 = np.arange(2, 2 * level_q2.shape[-1] + 1, 2)  # 25 dB a second
        peak_q2 = np.maximum.accumulate(np.maximum(level_q2 + decay_q2, last_peak_q2), -1)
        peak_q2 -= decay_q2
        self.level_db_q2, self._last = level_q2, (level_q2[..., -1:], peak_q2[..., -1:])

        before_q2 = np.concatenate((last_level_q2, level_q2[..., :-1]), -1)
        np.subtract(bands_db_q1, (level_q2 >> 1).astype(np.int16)[..., None], inputs[..., :BANDS])
        inputs[..., BANDS] = level_q2 - before_q2
        inputs[..., BANDS + 1] = LIMIT_DB_Q1 - (peak_q2 - level_q2)
        return inputs.clip(*LIMITS_DB_Q1, inputs)
