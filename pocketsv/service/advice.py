"""What a person should know of a phrase that they have enrolled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pocketsv import limits
from pocketsv.decision import Reason
from pocketsv.engine import household, strength
from pocketsv.engine.household import Member
from pocketsv.engine.voiceprint import Voiceprint


@dataclass(frozen=True)
class Advice:
    grade: str  # "weak", "fair" or "strong"
    seconds: float
    improvements: tuple[str, ...]
    shared_with: tuple[str, ...]  # the people who have that phrase, or nearly


def on(made: Voiceprint, others: Sequence[Member]) -> Advice:
    """A phrase is shared if most takes put another's in play, which is what splits the share."""
    recordings = made.recordings[-limits.LEAST_TAKES :] if others else ()
    heard = Counter(
        (trial.member.name, trial.member.label)
        for recording in recordings
        for trial in household.trials(others, recording.sound())
        if trial.match.fault is Reason.WRONG_VOICE or trial.margin_q8(limits.MOST_FALSE_ACCEPT) >= 0
    )
    names = {name for (name, _), count in heard.items() if 2 * count > len(recordings)}
    return Advice(*strength.of(made), tuple(sorted(names)))
