"""What a profile's worst case uses, measured, against what the profile allows."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
import wave
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pocketsv import cost
from pocketsv.audio.sound import Sound
from pocketsv.device.workload import WordsWorkload, Workload
from pocketsv.errors import BudgetError
from pocketsv.profiles import JOBS, VOCABULARY_BUDGETS, Profile
from pocketsv.service import admission, voiceprints
from pocketsv.service.store import Store
from pocketsv.storage.names import Key

# The kernel's high-water mark starts afresh at exec, which a parent's rusage does not.
_REPORT_RESIDENT = """
import sys
from pocketsv.cli.main import main
if main(sys.argv[1:]) == 2:
    sys.exit(2)
print(*[line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")])
"""


@dataclass(frozen=True)
class Line:
    budget: str
    used: int | None  # None where this machine cannot measure it
    allowed: int

    @property
    def exceeded(self) -> bool:
        return self.used is not None and self.used > self.allowed


@dataclass(frozen=True)
class Usage:
    used: dict[str, int | None]
    seconds: dict[str, float]  # for each job, on this machine

    def against(self, profile: Profile) -> list[Line]:
        # Resident memory differs by Python and numpy version, so only the board's own limit binds.
        limits = {**profile.budgets, "resident_memory": profile.spare_memory}
        return [
            Line(name, self.used.get(name), allowed)
            for name, allowed in limits.items()
            if name not in VOCABULARY_BUDGETS
        ]


def measure(profile: Profile, timed: bool = False) -> Usage:
    workload = Workload(profile)
    person = workload.voiceprint
    used: dict[str, int | None] = {
        "model_bytes": admission.model_bytes(person.recipe),
        "voiceprint_bytes": len(person.to_bytes(takes=False)),
    }
    seconds, peaks = {}, []
    for name, (job, units) in workload.jobs().items():
        with cost.counting() as work:
            peaks.append(peak_bytes(job))
        used[f"multiply_adds.{name}"] = round(sum(work) / units)
        if timed:  # in a run of its own, since tracing memory is slow
            started = time.perf_counter()
            job()
            seconds[name] = (time.perf_counter() - started) / units
    used["working_memory"] = max(peaks)
    with tempfile.TemporaryDirectory() as folder:
        used["store_bytes"], used["resident_memory"] = _on_disk(workload, folder)
    return Usage(used, seconds)


def of_vocabulary(profile: Profile) -> list[Line]:
    """Apart from the rest, since it takes as long again and every deployment runs those."""
    admission.check_takes_words(profile)
    workload, used, peaks = WordsWorkload(profile.recipe), {}, []
    used["vocabulary_bytes"] = len(workload.vocabulary.voiceprint.to_bytes(takes=False))
    for name, job in workload.jobs().items():
        with cost.counting() as work:
            peaks.append(peak_bytes(job))
        used[f"multiply_adds.{name}"] = sum(work)
    used["working_memory"] = max(peaks)
    return [Line(name, value, profile.budgets[name]) for name, value in used.items()]


def estimated_seconds(profile: Profile) -> dict[str, float]:
    """The instructions that the profile allows, at its clock and instructions a cycle."""
    kind = f"{profile.architectures[0]}_instructions"
    per_second = profile.clock_hz * profile.instructions_per_cycle
    counted = [job for job in JOBS if f"{kind}.{job}" in profile.budgets]
    return {job: profile.budgets[f"{kind}.{job}"] / per_second for job in counted}


def peak_bytes(job: Callable[[], object]) -> int:
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def resident_bytes(arguments: Sequence[str]) -> int | None:
    """Of a whole command. None without /proc, or where Python cannot start itself (qemu)."""
    environment = {
        **os.environ,
        "OPENBLAS_NUM_THREADS": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, "-c", _REPORT_RESIDENT, *arguments]
    try:
        os.stat("/proc/self/status")
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    except OSError:
        return None
    if done.returncode:
        raise BudgetError(f"the worst case does not run here: {done.stderr.strip()[-300:]}")
    return int(done.stdout.split()[-1]) * 1024


def _on_disk(workload: Workload, folder: str) -> tuple[int, int | None]:
    """One person's takes are stored and counted for all; every model is there to be loaded."""
    people, person = workload.profile.most_voiceprints, workload.voiceprint
    store = Store(os.path.join(folder, "store"), profile="none")
    with store.database.writing(create=True) as repository:
        empty = repository.size()
        voiceprints.save(repository, Key("0"), person)
        each = repository.size() - empty
        model, memory = person.to_bytes(takes=False), workload.replay_memory()
        for key in (Key(str(number)) for number in range(1, people)):
            repository.voiceprints.save(key, person.recipe.name, model, (), 0)
            repository.replay_memory.replace(key, memory)
    attempt, *takes = (
        _save(sound, os.path.join(folder, f"{number}.wav"))
        for number, sound in enumerate([workload.attempt, *workload.takes])
    )
    shared = ["--store", store.path, "--profile", "none"]
    enrol = ["enroll", "0", *takes, "--replace", "--volatile", "--recipe", workload.profile.recipe]
    peaks = [resident_bytes([*command, *shared]) for command in (["identify", attempt], enrol)]
    resident = None if None in peaks else max(peak or 0 for peak in peaks)
    return empty + people * each + admission.guard_bytes(people), resident


def _save(sound: Sound, path: str) -> str:
    with wave.open(path, "wb") as file:
        file.setparams((1, 2, sound.rate, 0, "NONE", ""))
        file.writeframes(sound.to_int16().tobytes())
    return path
