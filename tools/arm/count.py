"""Instructions that a profile's jobs take on ARM: `python -m tools.arm.count MACHINE PROFILE`."""

import json
import re
import sys

from tools.arm import rig


def instructions(machine: str, profile: str) -> dict[str, int]:
    done = rig.run(machine, "-m", "tools.arm.jobs", profile, counting=True)
    marks = [int(count) for count in re.findall(r"^instructions (\d+)$", done.stderr, re.MULTILINE)]
    jobs = json.loads(done.stdout).items()
    return {
        job: round((stop - start) / units)
        for (job, units), start, stop in zip(jobs, marks[::2], marks[1::2], strict=True)
    }


if __name__ == "__main__":
    print(json.dumps(instructions(*sys.argv[1:3])))
