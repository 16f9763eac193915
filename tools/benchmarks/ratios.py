"""The speed table's rows, and whether any has fallen well below the one that the docs record."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tools.benchmarks.timing import milliseconds

_SLACK = 1.4  # another processor, or a busy one, moves a ratio by less than this


class Ratio(NamedTuple):
    job: str
    seconds: float
    value: float
    unit: str
    target: str = ""
    less_is_better: bool = False

    def cells(self) -> tuple[str, ...]:
        shown = f"{self.value:.3g}" if self.value < 1000 else f"{self.value:.0f}"
        return self.job, milliseconds(self.seconds), f"{shown} {self.unit}", self.target


def fallen(measured: Sequence[Ratio], page: str) -> list[str]:
    """Multiples of real time belong to the processor, so they are not compared."""
    recorded = dict(re.findall(r"(?m)^\| (.+?) \| .+? \| ([\d.]+) ", page))
    return [
        f"{ratio.job}: {ratio.cells()[2]}, for a recorded {was}"
        for ratio in measured
        if "real time" not in ratio.unit and (was := recorded.get(ratio.job))
        if (ratio.value / float(was)) ** (1 if ratio.less_is_better else -1) > _SLACK
    ]
