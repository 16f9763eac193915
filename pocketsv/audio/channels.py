"""Which of several channels hold a talker. Mixing fails on an inverted, dead or noisy channel."""

from collections import deque

import numpy as np

from pocketsv.arrays import Flags, Floats

STEP_MS = 20
_ZERO_POWER = 1e-20
_SYLLABLE_STEPS, _SYLLABLE_RANGE_DB = 4, 12  # a click dies away faster than this
_AUDIBLE_DB, _CLEAN_DB = 6, 30  # over the channel's noise
_CLEANER_DB = 6  # a later channel must be this much cleaner, so that equal ones do not alternate
_SAME_TALKER = 0.9  # the correlation of two envelopes
_EDGE_STEPS = 300 // STEP_MS
_MEMORY_STEPS, _OLD_STEPS, _RECENT_STEPS = (ms // STEP_MS for ms in (6000, 4000, 1500))
_MISSED_BLOCKS = 20


def powers(block: Floats, rate: int) -> Floats:
    """(frames, channels) to (steps, channels)."""
    step = rate * STEP_MS // 1000
    whole = np.ascontiguousarray(block[: len(block) // step * step].T)
    variances: Floats = whole.reshape(block.shape[1], -1, step).var(axis=2).T
    return variances


def talkers(power: Floats, is_live: bool = False) -> list[list[int]]:
    """The channels of each distinct sound that could be speech: likeliest voice, cleanest first.

    A device's playback is speech too. It differs in that it runs on past the ends of the
    recording, that an array's microphones do not share it, and that devices put it last.
    """
    if len(power) < _SYLLABLE_STEPS:
        return []
    snr_db = _syllable_snr_db(power)
    audible: Flags = snr_db > _AUDIBLE_DB
    clarity_db = np.minimum(snr_db.max(axis=0), _CLEAN_DB)
    talking = audible[-_RECENT_STEPS:] if is_live else audible
    groups = _by_talker(power, np.flatnonzero(talking.any(axis=0)).tolist())
    is_array = any(len(group) > 2 for group in groups)
    if is_live:
        ends = [audible[: max(len(audible) - _OLD_STEPS, _EDGE_STEPS)]]
    else:
        ends = [audible[:_EDGE_STEPS], audible[-_EDGE_STEPS:]]

    def doubts(group: list[int]) -> tuple[bool, bool, int]:
        faint = clarity_db[group].max() < clarity_db.max() / 2
        apart = is_array and len(group) <= 2 and 0 not in group
        return bool(faint), apart, sum(bool(end[:, group].any()) for end in ends)

    return [
        sorted(group, key=lambda n: clarity_db[n] < clarity_db[group].max() - _CLEANER_DB)
        for group in sorted(groups, key=doubts)
    ]


def quietest(power: Floats) -> int:
    """While nobody speaks, the quietest channel that is alive does the least harm."""
    total = power.sum(axis=0)
    return int(np.where(total > _ZERO_POWER, total, np.inf).argmin())


def _syllable_snr_db(power: Floats) -> Floats:
    """How far each step stays over its channel's noise for a syllable's length; else 0."""
    level_db = 10 * np.log10(power + _ZERO_POWER)
    # Digital zeros are padding or a gate, and say nothing of the noise.
    live = power > _ZERO_POWER
    ordered_db = np.sort(np.where(live, level_db, np.inf), axis=0)
    noise_db = ordered_db[live.sum(axis=0) // 10, np.arange(power.shape[1])]
    starts = len(power) - _SYLLABLE_STEPS + 1
    windows_db = np.stack([level_db[n : n + starts] for n in range(_SYLLABLE_STEPS)])
    least_db = windows_db.min(axis=0)
    steady = windows_db.max(axis=0) - least_db < _SYLLABLE_RANGE_DB
    snr_db: Floats = np.where(steady, np.maximum(least_db - noise_db, 0), 0)
    return snr_db


def _by_talker(power: Floats, channels: list[int]) -> list[list[int]]:
    envelopes = np.sqrt(power.T, dtype=np.float64)
    envelopes -= envelopes.mean(axis=1, keepdims=True)
    envelopes /= np.linalg.norm(envelopes, axis=1, keepdims=True) + _ZERO_POWER
    alike = envelopes @ envelopes.T > _SAME_TALKER
    groups: list[list[int]] = []
    for channel in channels:
        if group := next((g for g in groups if alike[channel, g].any()), None):
            group.append(channel)
        else:
            groups.append([channel])
    return groups


class ChannelPicker:
    """Follows the likeliest voice through a stream, judging by its last few seconds.

    A voice is noticed only after it has begun. So when `feed` turns to another talker, `missed`
    holds their blocks from just before.
    """

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._power: Floats | None = None
        self._blocks: deque[Floats] = deque(maxlen=_MISSED_BLOCKS)
        self._has_heard = False
        self.channel = 0
        self.missed: list[Floats] = []

    def feed(self, block: Floats) -> Floats:
        """(frames, channels) to (frames,)."""
        self.missed = []
        if block.shape[1] == 1:
            return np.ascontiguousarray(block[:, 0])
        new = powers(block, self._rate)
        recent = new if self._power is None else np.concatenate((self._power, new))
        self._power = recent[-_MEMORY_STEPS:]
        if found := talkers(self._power, is_live=True):
            if self.channel not in found[0]:
                self.missed = [np.ascontiguousarray(b[:, found[0][0]]) for b in self._blocks]
            self.channel, self._has_heard = found[0][0], True
        elif not self._has_heard:
            calm, total = quietest(self._power), self._power.sum(axis=0)
            if not _ZERO_POWER < total[self.channel] < 2 * total[calm]:
                self.channel = calm
        self._blocks.append(block.copy())
        return np.ascontiguousarray(block[:, self.channel])

    def use_up(self) -> None:
        """What has been heard was a try, so no other channel may offer it again."""
        self._blocks.clear()
