"""Measures a recipe, and writes its numbers."""

import json
from pathlib import Path
from typing import Any

from pocketsv import container, shipped
from pocketsv.recipes import calibration
from pocketsv.recipes.pocket import model
from tools.calibration import back_end, chance, free_speech, gathering, siohan
from tools.training.corpus import Corpus

RECIPES = ("pocket", "siohan", "zamalloa")


def calibrate(recipe: str, root: Path, corpus: Corpus, work: Path) -> None:
    """Writes the recipe's numbers beside the shipped models that they were measured with."""
    if recipe == "pocket":
        groups = gathering.for_fitting(root, work)
        fitted = back_end.fit(groups)
        surely_said = chance.seldom_reached(fitted.phrase, root, corpus)
        _write_into_model("back_ends", {"pocket": fitted.to_fields(groups, surely_said)})
        _write_into_model("free_speech", free_speech.fit_pocket(corpus))
        return
    numbers = siohan.fit(root) if recipe == "siohan" else free_speech.fit_zamalloa(corpus)
    lines = ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in numbers.items()
    )
    Path(shipped.path(f"{recipe}.json")).write_text(f"{{\n{lines}\n}}\n")
    calibration.load.cache_clear()


def _write_into_model(field: str, value: Any) -> None:
    fields, arrays = container.unpack(Path(model.PATH).read_bytes(), model.KIND)
    Path(model.PATH).write_bytes(container.pack(model.KIND, {**fields, field: value}, arrays))
    model.load.cache_clear()
