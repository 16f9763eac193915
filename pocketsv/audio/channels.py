"""Several channels to one. Mixing fails on an inverted, dead or noisy channel, so one is chosen."""

import numpy as np

from pocketsv.arrays import Floats

_STEP_SECONDS = 0.02
_MEMORY_SECONDS = 4
_QUIET_POWER = 1e-9  # the last bits of 16-bit audio flicker; that is not speech
_FLUTTER_DB, _MOST_STEP_DB = 1.5, 10  # steady noise varies by less than the first
_LEAD = 1.3  # a rival must be this much livelier, so that equal channels do not alternate


class ChannelPicker:
    """Follows the channel whose loudness varies most, as speech does and noise does not."""

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._liveliness: Floats | float = 0.0
        self._last_db: Floats | None = None
        self.channel = 0

    def feed(self, block: Floats) -> Floats:
        """(frames, channels) to (frames,)."""
        step = int(self._rate * _STEP_SECONDS)
        if block.shape[1] > 1 and len(block) >= step:
            steps = block[: len(block) // step * step].reshape(-1, step, block.shape[1])
            powers = [steps[..., channel].var(axis=1) for channel in range(block.shape[1])]
            level_db = 10 * np.log10(np.transpose(powers) + _QUIET_POWER)
            before_db = level_db[:1] if self._last_db is None else self._last_db
            self._last_db = level_db[-1:]
            changes_db = np.abs(np.diff(level_db, axis=0, prepend=before_db)) - _FLUTTER_DB
            kept = np.exp(-len(block) / self._rate / _MEMORY_SECONDS)
            self._liveliness = self._liveliness * kept + np.square(
                changes_db.clip(0, _MOST_STEP_DB)
            ).sum(axis=0)
            # Until somebody speaks, the quietest channel that is alive does the least harm.
            quietness = np.where(
                np.ptp(block, axis=0) > 0, 2 ** (-level_db.mean(axis=0) / 15 - 6), 0
            )
            merit = self._liveliness + quietness
            if merit.max() > _LEAD * merit[self.channel]:
                self.channel = int(merit.argmax())
        return np.ascontiguousarray(block[:, self.channel])
