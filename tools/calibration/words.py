"""Fits the thresholds of a challenge's answer: `python -m tools.calibration.words RECIPE`."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pocketsv import shipped
from pocketsv.recipes import calibration, registry
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.recipes.pocket import words
from tools import answers
from tools.answers import STRANGER, Group
from tools.calibration import thresholds

_MARGIN = 0.5  # of each promised share is spent: with more, a set left out breaks the promise


def fit(groups: Sequence[Group]) -> list[int]:
    """By the voice alone, as if every stranger's words were taken for the right ones."""
    scores_q8 = [
        np.array([words.voice_score_q8(terms) for terms in group.trials[STRANGER] if terms], float)
        for group in groups
    ]
    return thresholds.for_worst(scores_q8, _MARGIN)


def main(name: str) -> None:
    of_passwords_q8 = [registry.choose(name).threshold_q8(share) for share in FALSE_ACCEPTS]
    fitted = {"thresholds": fit(answers.groups(name)), "of_passwords": of_passwords_q8}
    numbers = json.dumps({**calibration.load("words"), name: fitted}, indent=2)
    Path(shipped.path("words.json")).write_text(f"{numbers}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
