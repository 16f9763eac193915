"""Instructions that a profile's jobs take on ARM: `python -m tools.arm.count MACHINE PROFILE`."""

import json
import re
import tempfile
from argparse import ArgumentParser

from pocketsv import profiles
from pocketsv.device.workload import Workload
from tools.arm import rig

_enrolments: dict[object, int] = {}


def instructions(machine: str, name: str, openblas: bool = True) -> dict[str, int]:
    """Emulation is slow, so the host makes the voiceprint, and like enrolments count once."""
    if name == "typical":
        return _counted(machine, openblas, name)
    profile = profiles.load(name)
    case = machine, openblas, profile.recipe, profile.longest_phrase
    jobs = [job for job in profiles.JOBS if job != "enroll" or case not in _enrolments]
    with tempfile.NamedTemporaryFile() as file:
        file.write(Workload(profile).voiceprint.to_bytes(takes=False))
        file.flush()
        counts = _counted(machine, openblas, name, file.name, *jobs)
    return {**counts, "enroll": _enrolments.setdefault(case, counts.get("enroll", 0))}


def _counted(machine: str, openblas: bool, *arguments: str) -> dict[str, int]:
    done = rig.run(machine, "-m", "tools.arm.jobs", *arguments, counting=True, openblas=openblas)
    marks = [int(count) for count in re.findall(r"^instructions (\d+)$", done.stderr, re.MULTILINE)]
    jobs = json.loads(done.stdout).items()
    return {
        job: round((stop - start) / units)
        for (job, units), start, stop in zip(jobs, marks[::2], marks[1::2], strict=True)
    }


if __name__ == "__main__":
    parser = ArgumentParser("python -m tools.arm.count")
    parser.add_argument("machine", choices=rig.MACHINES)
    parser.add_argument("profile", help="a profile's name, or `typical`")
    parser.add_argument(
        "--no-openblas", action="store_true", help="armhf without Debian's OpenBLAS"
    )
    args = parser.parse_args()
    print(json.dumps(instructions(args.machine, args.profile, not args.no_openblas)))
