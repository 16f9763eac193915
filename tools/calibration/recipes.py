"""Measures a recipe, and writes its numbers."""

import json
from pathlib import Path
from typing import Any

from pocketsv import container, shipped
from pocketsv.recipes import calibration
from pocketsv.recipes.pocket import model
from tools.calibration import back_end, by_length, chance, free_speech, gathering, large, siohan
from tools.training.corpus import Corpus

RECIPES = ("pocket", "large", "siohan", "zamalloa")


def calibrate(recipe: str, root: Path, corpus: Corpus, work: Path) -> None:
    """Writes the recipe's numbers beside the shipped models that they were measured with."""
    if recipe == "pocket":
        groups = gathering.for_fitting(root, work)
        fitted = back_end.fit(groups)
        surely_said = chance.seldom_reached(fitted.phrase, root, corpus)
        _write_into_model("back_ends", recipe, fitted.to_fields(groups, surely_said))
        _write_into_model("free_speech", recipe, by_length.fit_pocket(corpus))
    elif recipe == "large":
        _write_json(recipe, large.answer_to_example())
        _write_into_model("back_ends", recipe, large.fit_password(root, work))
        _write_into_model("free_speech", recipe, large.fit_free_speech(corpus, work))
    elif recipe == "siohan":
        _write_json(recipe, siohan.fit(root))
    else:
        _write_json(recipe, free_speech.fit_zamalloa(corpus))


def _write_json(recipe: str, numbers: dict[str, Any]) -> None:
    lines = ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in numbers.items()
    )
    Path(shipped.path(f"{recipe}.json")).write_text(f"{{\n{lines}\n}}\n")
    calibration.load.cache_clear()


def _write_into_model(field: str, recipe: str, entry: Any) -> None:
    """The other recipe's entry stays."""
    fields, arrays = container.unpack(Path(model.PATH).read_bytes(), model.KIND)
    fields[field][recipe] = entry
    Path(model.PATH).write_bytes(container.pack(model.KIND, fields, arrays))
    model.load.cache_clear()
