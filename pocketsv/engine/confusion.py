"""Whether two of one person's phrases can be told apart."""

from pocketsv import limits
from pocketsv.engine import household
from pocketsv.engine.household import Member
from pocketsv.engine.voiceprint import Voiceprint

_TOLERATED_TAKES = 1  # any two phrases may have one take that passes for the other


def are_confusable(one: Voiceprint, other: Voiceprint) -> bool:
    """Both need their takes."""
    return _takes_passing(one, other) + _takes_passing(other, one) > _TOLERATED_TAKES


def _takes_passing(said: Voiceprint, rival: Voiceprint) -> int:
    """A rival that fits only a part of the take does not count: the longer phrase wins there.

    The two scores are not compared, since a take flatters the voiceprint that was made from it.
    """
    members, count = [Member("", said), Member("", rival)], 0
    for recording in said.recordings:
        tried = household.trials(members, recording.sound())
        if len(tried) == len(members):
            own, other = tried
            count += other.margin_q8(limits.DEFAULT_FALSE_ACCEPT) >= 0 and not own.holds(other)
    return count
