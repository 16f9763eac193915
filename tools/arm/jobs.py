"""Runs under qemu, and marks each job: `python -m tools.arm.jobs PROFILE VOICEPRINT JOB...`."""

import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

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


def main(name: str, voiceprint_file: str = "", *wanted: str) -> None:
    warm_up: Callable[[], object]
    if name == "typical":
        jobs = {"verify": (warm_up := typical(), 1.0)}
    else:
        work = workload.Workload(profiles.load(name))
        work.voiceprint = pocketsv.Voiceprint.from_bytes(Path(voiceprint_file).read_bytes())
        jobs = {job: each for job, each in work.jobs().items() if job in wanted}
        warm_up = partial(pocketsv.verify, work.voiceprint, examples.OWNER)
    for _ in range(2):  # fills the caches
        warm_up()
    for job, _ in jobs.values():
        _mark()
        job()
        _mark()
    print(json.dumps({job: units for job, (_, units) in jobs.items()}))


def _mark() -> None:
    with suppress(OSError):
        os.close(-7777)


if __name__ == "__main__":
    main(*sys.argv[1:])
