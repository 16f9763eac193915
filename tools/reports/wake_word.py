"""The `anyone` wake word: whom it wakes for, and how often other talk wakes it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.audio.source import BLOCK_MS
from pocketsv.engine.household import Member
from pocketsv.engine.wake_word import Wake, WakeSpotter
from tools import corpora
from tools.reports import wake_trials
from tools.reports.pages import percent, write_table
from tools.reports.wake_trials import WAYS, Owner
from tools.training.corpus import RATE

HEADS = [*(f"{way}, %" for way in WAYS), "False wakes"]
OVERHEARING = 12  # owners, each of whom hears all the talk
# The talk is English, so it is hardest on the English sentence, which gets the larger sample.
_OWNERS, _OTHER_OWNERS, _OTHER_OVERHEARING = 24, 8, 1


def write() -> None:
    table = [["Woken", *HEADS]]
    for name, title in wake_trials.SETS.items():
        is_english = name == "english"
        owners = list(islice(wake_trials.owners(name), _OWNERS if is_english else _OTHER_OWNERS))
        overhearing = OVERHEARING if is_english else _OTHER_OVERHEARING
        table.append([f"{title}; {len(owners)} owners", *cells(owners, overhearing)])
    write_table("home-assistant.md", "wake", table)


def cells(owners: Sequence[Owner], overhearing: int = OVERHEARING) -> list[str]:
    rates = [
        np.mean([bool(wakes(owner, tried)) for owner in owners for tried in owner.tries[way]])
        for way in WAYS
    ]
    talk = np.concatenate(corpora.talk())
    false = sum(len(wakes(owner, talk)) for owner in owners[:overhearing])
    return [*(percent(float(rate)) for rate in rates), in_hours(false, overhearing * len(talk))]


def in_hours(count: int, samples: int) -> str:
    return f"{count} in {samples / RATE / 3600:.1f} h"


def wakes(owner: Owner, samples: Floats) -> list[Wake]:
    members, size = [Member("owner", owner.voiceprint)], RATE * BLOCK_MS // 1000
    spotter = WakeSpotter(RATE, lambda: members, limits.DEFAULT_FALSE_ACCEPT)
    blocks = samples[: len(samples) // size * size].reshape(-1, size)
    return [wake for block in blocks if (wake := spotter.feed(block))]
