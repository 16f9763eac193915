"""Instructions that a profile's jobs take on ARM: `python -m tools.arm.count MACHINE PROFILE`."""

import json
import re
from argparse import ArgumentParser

from tools.arm import rig


def instructions(machine: str, profile: str, openblas: bool = False) -> dict[str, int]:
    done = rig.run(machine, "-m", "tools.arm.jobs", profile, counting=True, openblas=openblas)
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
    parser.add_argument("--openblas", action="store_true", help="armhf with Debian's OpenBLAS")
    args = parser.parse_args()
    print(json.dumps(instructions(args.machine, args.profile, args.openblas)))
