"""The `anyone` wake word beside local-wake, on the same takes, tries and talk."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from pocketsv.arrays import Floats
from tools import conditions, corpora
from tools.benchmarks import peers
from tools.reports import wake_trials, wake_word
from tools.reports.pages import percent, write_table
from tools.reports.wake_trials import WAYS, Owner
from tools.training.corpus import RATE

_BUFFER, _SLIDE = 2 * RATE, RATE // 4  # its defaults
_SUGGESTED_DISTANCE = 0.1
_TRIM_MS = 100  # its recorder trims each take to the speech
_SET = "english"


def write() -> None:
    peer, talk = peers.local_wake(), np.concatenate(corpora.talk())
    owners = list(islice(wake_trials.owners(_SET), wake_word.OVERHEARING))
    talk_windows = _windows(peer, talk)
    tried: dict[str, list[float]] = {way: [] for way in WAYS}
    overheard = []
    for owner in owners:
        takes = _trimmed_takes(peer, owner)
        overheard.append(_distances(peer, takes, talk_windows))
        for way, tries in owner.tries.items():
            tried[way] += [float(_distances(peer, takes, _windows(peer, t)).min()) for t in tries]

    def false_wakes(threshold: float) -> int:
        return sum(_count(distances < threshold) for distances in overheard)

    heard = len(owners) * len(talk)
    allowed = heard / RATE / 7200
    best = max(t for t in np.arange(0, 0.3, 0.001).tolist() if false_wakes(t) < allowed)
    table = [[f"Woken, {len(owners)} `{_SET}` owners", *wake_word.HEADS]]
    table.append(["pocketsv", *wake_word.cells(owners)])
    for threshold, why in ((_SUGGESTED_DISTANCE, "its example"), (best, "tuned on this talk")):
        rates = [percent(float(np.mean(np.less(tried[way], threshold)))) for way in WAYS]
        false = wake_word.in_hours(false_wakes(threshold), heard)
        table.append([f"local-wake at {threshold:.3f}, {why}", *rates, false])
    write_table("home-assistant.md", "wake-peers", table)


def _trimmed_takes(peer: peers.Peer, owner: Owner) -> list[Any]:
    spans = map(conditions.phrase_ms, owner.takes)
    return [
        peer.analyse(take.between(start - _TRIM_MS, stop + _TRIM_MS).samples)
        for take, (start, stop) in zip(owner.takes, spans, strict=True)
    ]


def _windows(peer: peers.Peer, samples: Floats) -> list[Any]:
    starts = range(0, len(samples) - _BUFFER + 1, _SLIDE)
    return [peer.analyse(samples[start : start + _BUFFER]) for start in starts]


def _distances(peer: peers.Peer, takes: Sequence[Any], windows: Sequence[Any]) -> Floats:
    return -np.array([peer.compare(takes, window) for window in windows])


def _count(is_close: "np.ndarray[Any, Any]") -> int:
    """It clears its buffer at each wake, so one stretch of talk wakes it once."""
    count, deaf_until = 0, 0
    for index in np.flatnonzero(is_close).tolist():
        if index >= deaf_until:
            count, deaf_until = count + 1, index + _BUFFER // _SLIDE
    return count
