"""Measures a recipe, and writes its numbers."""

import json
from pathlib import Path
from typing import Any

from pocketsv import shipped
from pocketsv.recipes import calibration
from tools.calibration import free_speech, groups, pocket, siohan
from tools.training import corpus as training_corpus

RECIPES = ("pocket", "siohan", "zamalloa")


def calibrate(recipe: str, root: Path, corpus: training_corpus.Corpus) -> None:
    """Writes the recipe's numbers beside the shipped models that they were measured with."""
    numbers: dict[str, Any]
    if recipe == "pocket":
        numbers = {
            **pocket.fit(
                groups.gather(root, corpus),
                groups.long_phrases(root),
                groups.chance_fits(root, corpus),
            ),
            "free_speech": free_speech.fit_pocket(corpus),
        }
    else:
        numbers = siohan.fit(root) if recipe == "siohan" else free_speech.fit_zamalloa(corpus)
    lines = ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in numbers.items()
    )
    Path(shipped.path(f"{recipe}.json")).write_text(f"{{\n{lines}\n}}\n")
    calibration.load.cache_clear()
