"""Suspension: a person is refused from a given time, in seconds since 1970."""

import time

from pocketsv.guards import clocks

AT_ONCE = 0.0


def is_in_force(since: float | None) -> bool:
    """While the clock is not known to be right, the time may have come."""
    if since is None:
        return False
    now = clocks.trusted_time()
    return now is None or now >= since


def would_lift(earlier: float | None, since: float) -> bool:
    """Whether moving a suspension to `since` would let in someone whose time has come."""
    return earlier is not None and earlier <= time.time() < since


def stricter(one: float | None, other: float | None) -> float | None:
    return min((since for since in (one, other) if since is not None), default=None)
