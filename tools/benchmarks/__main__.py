import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path

from tools.benchmarks import accuracy, peers, ratios, scaling, speed, wake
from tools.reports.pages import DOCS, write_table

PARTS = ("speed", "accuracy", "scaling", "wake")
parser = ArgumentParser(
    "tools/benchmark", description="Measure, and rewrite the tables in the docs."
)
parser.add_argument("--only", choices=PARTS, action="append")
parser.add_argument("--record", action="store_true", help="write ratios that have fallen too")
args = parser.parse_args()
parts = args.only or PARTS

others = peers.load_all()
os.environ.setdefault("POCKETSV_VOICE_MODEL", str(others[0].model))
if "wake" in parts:
    wake.write()
if "accuracy" in parts:
    accuracy.write(others)
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
with tempfile.TemporaryDirectory(dir=Path(__file__).parent) as name:  # on a disk, where syncs cost
    folder = Path(name)
    if "scaling" in parts:
        write_table("speed.md", "scaling", scaling.table(folder))
    if "speed" in parts:
        rows = [*speed.warm(others), *speed.cold(others[0], folder), *speed.listening(folder)]
        if not args.record and (worse := ratios.fallen(rows, (DOCS / "speed.md").read_text())):
            raise SystemExit("\n".join(["Slower than docs/speed.md, which is unchanged:", *worse]))
        heads = ("Job", "Time", "Ratio", "Target")
        write_table("speed.md", "targets", [heads, *(row.cells() for row in rows)])
