import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from tools.benchmarks import accuracy, peers, scaling, speed, wake
from tools.benchmarks.timing import milliseconds
from tools.reports.pages import write_table

PARTS = ("speed", "accuracy", "scaling", "wake")
parser = ArgumentParser(
    "tools/benchmark", description="Measure, and rewrite the tables in the docs."
)
parser.add_argument("--only", choices=PARTS, action="append")
parts = parser.parse_args().only or PARTS

os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
others = peers.load_all()
with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as name:  # on a disk, where syncs cost
    folder = Path(name)
    if "speed" in parts:
        rows = [*speed.warm(others), *speed.cold(others[0], folder), *speed.listening(folder)]
        write_table("speed.md", "targets", [("Job", "Time", "Ratio", "Target"), *rows])
    if "scaling" in parts:
        write_table("speed.md", "scaling", scaling.table(folder))
if "wake" in parts:
    wake.write()
if "accuracy" in parts:
    table, longest = accuracy.compare(others)
    write_table("../README.md", "peers", table)
    write_table(
        "speed.md",
        "evaluate",
        [("Job", "Time", "Target"), ("`evaluate`, the slowest set", milliseconds(longest), "90 s")],
    )
