"""The boot's own clock, and whether the wall clock can be believed."""

import os
import sys
import time
from contextlib import suppress

_TIME_ERROR = 5  # from adjtimex(2): the clock is not synchronised
_TIMEX_BYTES = 512  # more than any `struct timex`; all zeros asks, and sets nothing


def boot_clock() -> tuple[str, float]:
    """This boot's identity and age. Unlike the wall clock, they cannot jump."""
    if sys.platform == "linux":
        with suppress(OSError), open("/proc/sys/kernel/random/boot_id") as file:
            return file.read(), time.clock_gettime(time.CLOCK_BOOTTIME)
    return "", time.monotonic()


def trusted_time() -> float | None:
    """Seconds since 1970, or None while the clock is not known to be right."""
    return time.time() if _has_battery_clock() or _is_synchronised() else None


def _has_battery_clock() -> bool:
    """A board's clock chip is not believed: a Pi 5 has one, and usually no battery for it."""
    if sys.platform != "linux":
        return True
    return os.path.exists("/sys/class/rtc/rtc0") and not os.path.exists("/proc/device-tree")


def _is_synchronised() -> bool:
    import ctypes

    state: int = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(_TIMEX_BYTES))
    return 0 <= state < _TIME_ERROR
