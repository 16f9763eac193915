"""The corpora's layout, and subsets of their manifests."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.evaluation import manifest
from pocketsv.evaluation.manifest import Row

ROOT = Path(os.environ.get("POCKETSV_CORPORA", Path(__file__).parents[2] / "shared/corpora"))
WORK = Path(os.environ.get("POCKETSV_WORK", Path(__file__).parents[1] / "build/training"))
SETS = ("mandarin", "arabic", "english")
NEAR_MISSES = ({"beijing-city", "beijing-backdrop"}, {"zoom-in", "zoom-out"})


def passwords(name: str, root: Path = ROOT) -> list[Row]:
    return manifest.read(root / "passwords" / name / "manifest.csv")


def password_sets(root: Path = ROOT) -> dict[str, list[Row]]:
    return {
        path.name: passwords(path.name, root) for path in sorted((root / "passwords").iterdir())
    }


def noises() -> list[Path]:
    return sorted((ROOT / "noise/test").rglob("*.opus"))


def is_odd(speaker: str) -> bool:
    """Only odd-numbered speakers may be used to fit anything."""
    return int(re.findall(r"\d+", speaker)[-1]) % 2 == 1


def odd(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if is_odd(row.speaker)]


def take_number(row: Row) -> int:
    return int(re.findall(r"\d+", Path(row.path).stem)[-1])


@lru_cache(maxsize=8192)
def load(row: Row) -> Sound:
    return files.read(row.path)
