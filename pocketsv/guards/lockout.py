"""One lockout rule: a try is charged to everyone whom it could have let in, by any command."""

import math
from collections.abc import Iterable

from pocketsv.guards import clocks
from pocketsv.storage.failures import ClockReading, FailureTable

FREE_FAILURES = 5
FIRST_SECONDS, MOST_SECONDS = 30, 900
FADE_SECONDS = 2 * 3600


def wait_after(failure_times: Iterable[float], now: float) -> float:
    """Whole seconds until a person with these failures may try again: 0 when they may."""
    counted = [at for at in failure_times if at > now - FADE_SECONDS]
    if len(counted) < FREE_FAILURES:
        return 0
    wait = min(FIRST_SECONDS << (len(counted) - FREE_FAILURES), MOST_SECONDS)
    return float(min(max(math.ceil(max(counted) + wait - now), 0), wait))


def waits(failures: FailureTable, names: Iterable[str]) -> dict[str, float]:
    now = powered_clock(failures).seen
    return {name: wait_after(failures.times(name), now) for name in names}


def charge(failures: FailureTable, names: Iterable[str]) -> list[int]:
    """Count a try as a failure before it is scored, so that killing it gains nothing."""
    clock = powered_clock(failures)
    failures.set_clock(clock)
    failures.remove_until(clock.seen - FADE_SECONDS)
    return [failures.add(name, clock.seen) for name in names]


def powered_clock(failures: FailureTable) -> ClockReading:
    """It counts only powered time, so a restart never shortens a wait."""
    boot, age = clocks.boot_clock()
    last = failures.clock() or ClockReading(boot, 0, 0)
    restarted = boot != last.boot or last.began + age < last.seen - 1
    began = last.seen if restarted else last.began
    return ClockReading(boot, began, began + age)
