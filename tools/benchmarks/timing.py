"""Times jobs in turn, so that the machine's changing speed reaches them all alike."""

import subprocess
import time
from collections.abc import Callable, Mapping
from statistics import median

Job = Callable[[], object]


def interleaved(
    jobs: Mapping[str, Job], rounds: int, burst: int = 1, warm_up: int = 0
) -> dict[str, float]:
    """Median seconds, leaving out a first round.

    In each round, each job runs `warm_up` times untimed and then `burst` times.
    """
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            for _ in range(warm_up):
                job()
            for _ in range(burst):
                started = time.perf_counter()
                job()
                times[name].append(time.perf_counter() - started)
    return {name: median(own[burst:]) for name, own in times.items()}


def command(*words: object, statuses: tuple[int, ...] = (0,)) -> Job:
    def run() -> None:
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
        if done.returncode not in statuses:
            raise RuntimeError(f"{words} ended with {done.returncode}: {done.stdout}{done.stderr}")

    return run


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"
