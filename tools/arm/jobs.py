"""Runs under qemu: `python -m tools.arm.jobs PROFILE`, or `typical`. Marks each job."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

import pocketsv
from pocketsv import profiles
from pocketsv.device import workload
from pocketsv.shipped import examples


def typical() -> Callable[[], object]:
    """One verification of 2 s of 16 kHz audio, nearly all of it speech."""
    *takes, attempt = (
        workload.stretched(path, 1.6, 16000).between(300, 2300)
        for path in (*examples.TAKES, examples.OWNER)
    )
    voiceprint = pocketsv.enroll(takes)
    return lambda: pocketsv.verify(voiceprint, attempt)


def main(name: str) -> None:
    if name == "typical":
        jobs = {"verify": (typical(), 1.0)}
    else:
        jobs = workload.Workload(profiles.load(name)).jobs()
    for _ in range(2):  # fills the caches
        jobs["verify"][0]()
    for job, _ in jobs.values():
        _mark()
        job()
        _mark()
    print(json.dumps({job: units for job, (_, units) in jobs.items()}))


def _mark() -> None:
    with suppress(OSError):
        os.close(-7777)


if __name__ == "__main__":
    main(sys.argv[1])
