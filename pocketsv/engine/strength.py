"""How often a voiceprint can be expected to refuse its owner, and what would improve it."""

from typing import NamedTuple

from pocketsv import limits
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.recipes.base import PasswordRecipe

WEAK, FAIR, STRONG = GRADES = ("weak", "fair", "strong")
_FAIR_SECONDS, _STRONG_SECONDS = 0.45, 0.5
_AMPLE_SECONDS = 1.1
_FAIR_AGREEMENT_Q8, _STRONG_AGREEMENT_Q8 = 148, 187  # cosines of 0.58 and 0.73


class Strength(NamedTuple):
    grade: str
    seconds: float
    improvements: tuple[str, ...]


def of(voiceprint: Voiceprint) -> Strength:
    """The lower of the grades for its length and for its takes' agreement."""
    recipe = voiceprint.recipe
    assert isinstance(recipe, PasswordRecipe)
    seconds = recipe.usual_frames(voiceprint.model) * recipe.frame_ms / 1000
    by_length = (seconds >= _FAIR_SECONDS) + (seconds >= _STRONG_SECONDS)
    by_agreement = by_length
    if (agreement_q8 := recipe.agreement_q8(voiceprint.model)) is not None:
        by_agreement = (agreement_q8 >= _FAIR_AGREEMENT_Q8) + (agreement_q8 >= _STRONG_AGREEMENT_Q8)
    rank, improvements = min(by_length, by_agreement), []
    if seconds < _AMPLE_SECONDS:
        improvements.append("choose a longer phrase, of 1.5 to 3 s")
    if agreement_q8 is not None and agreement_q8 < _STRONG_AGREEMENT_Q8:
        improvements.append("say every take in your everyday voice, somewhere quiet")
    if len(voiceprint.recordings) < limits.GUIDED_TAKES:
        improvements.append(f"give {limits.GUIDED_TAKES} takes")
    return Strength(GRADES[rank], seconds, tuple(improvements))
