"""What one person's recent attempts, oldest first, say."""

from collections.abc import Sequence
from itertools import takewhile

from pocketsv.decision import Reason
from pocketsv.storage.history import Attempt

_RECENT = 10
_LEAST_ATTEMPTS = 6
_DRIFTED_SHARE = 0.4


def has_drifted(attempts: Sequence[Attempt], label: str, enrolled: float) -> bool:
    """True when a phrase's recent accepts have become narrow ones.

    Only accepts count: a stranger's failures must not prompt anyone to add takes.
    """
    margins = [
        attempt.score - attempt.threshold
        for attempt in attempts
        if attempt.reason is Reason.ACCEPTED
        and attempt.phrase == label
        and attempt.time >= enrolled
    ]
    if len(margins) < _LEAST_ATTEMPTS:
        return False
    count = min(len(margins) // 2, _RECENT)
    first, last = (sorted(part)[count // 2] for part in (margins[:count], margins[-count:]))
    return last < _DRIFTED_SHARE * first


def refusals_since_accept(attempts: Sequence[Attempt]) -> int:
    since = takewhile(lambda attempt: attempt.reason is not Reason.ACCEPTED, reversed(attempts))
    return sum(attempt.reason not in (Reason.NO_SPEECH, Reason.UNDELIVERED) for attempt in since)
