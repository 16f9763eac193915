"""The corpora's layout, and subsets of their manifests."""

import csv
import os
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pocketsv.arrays import Floats
from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row

ROOT = Path(os.environ.get("POCKETSV_CORPORA", Path(__file__).parents[2] / "shared/corpora"))
WORK = Path(os.environ.get("POCKETSV_WORK", Path(__file__).parents[1] / "build/training"))
SETS = ("mandarin", "arabic", "english")
FOUR_SETS = (*SETS, "digits")
TONE_PAIR = {"beijing-city", "beijing-backdrop"}
NEAR_MISSES = (TONE_PAIR, {"zoom-in", "zoom-out"}, {"zwei", "drei"})


def manifest_of(name: str, root: Path = ROOT) -> Path:
    return root / ("studio" if name == "digits" else "passwords") / name / "manifest.csv"


def sets_in(root: Path) -> list[str]:
    return [name for name in FOUR_SETS if manifest_of(name, root).exists()]


def passwords(name: str, root: Path = ROOT) -> list[Row]:
    """With each speaker's sex, from `sex.csv` where the manifest has none."""
    rows = manifest.read(path := manifest_of(name, root))
    if rows[0].sex:
        return rows
    with path.with_name("sex.csv").open(newline="") as file:
        sexes = {line["speaker"]: line["sex"] for line in csv.DictReader(file)}
    return [row._replace(sex=sexes[row.speaker]) for row in rows]


def rooms(reserved: bool, root: Path = ROOT) -> list[Path]:
    """Every third room is reserved: no fit or choice may see it, so that one run can judge all."""
    paths = sorted((root / "rooms").glob("*.flac"))
    return [path for index, path in enumerate(paths) if (index % 3 == 1) == reserved]


def talk(root: Path = ROOT) -> list[Floats]:
    return [read(row.path).samples for row in manifest.read(root / "free-speech/manifest.csv")]


def noises(root: Path = ROOT) -> list[Path]:
    return sorted((root / "noise/test").rglob("*.opus"))


def is_odd(speaker: str) -> bool:
    """The papers' recipes are calibrated on odd-numbered speakers alone."""
    return int(re.findall(r"\d+", speaker)[-1]) % 2 == 1


def odd(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if is_odd(row.speaker)]


def take_number(row: Row) -> int:
    return int(re.findall(r"\d+", Path(row.path).stem)[-1])


@cache
def read(path: str) -> Sound:
    return files.read(path)


def load(row: Row) -> Sound:
    return read(row.path)
