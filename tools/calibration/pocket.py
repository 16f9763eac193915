"""`pocket`'s weights and thresholds, as the integers that are shipped."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tools.calibration import fusion
from tools.calibration.groups import CHANCE_WINDOW_SECONDS, Group, Terms

_IMPOSTORS_CALLED_WRONG_PHRASE = 0.1
_OWNERS_NOT_LIKELY = 0.02  # of those who would be accepted
_SPOTTING_SLACK = 2.0  # under that, in log-odds: words close by cost a phrase some of its fit
_CHANGED_WORD_WORTH = 3  # owners refused, for each long phrase that gets in with a word changed
_CHANCE_ATTEMPTS_AN_HOUR = 0.1  # of talk, for each voiceprint; five in two hours lock the door


def fit(groups: Sequence[Group], long: Sequence[Group], chance: Terms) -> dict[str, Any]:
    # A long phrase's wrong words are left to the weight of its worst stretch.
    groups = [*groups, *(group._replace(wrong_phrases={}) for group in long)]
    fitted = fusion.fit(groups)
    fitted = _for_long_phrases(fitted, long, fitted.usual_threshold(groups))
    natural = [group for group in groups if group.natural]
    impostors, wrong = (
        [fitted.checks(getattr(g, side)) for g in natural]
        for side in ("impostors", "wrong_phrases")
    )
    # A stranger's right phrase fits about as badly as the owner's wrong one; the voice parts them.
    by_both = fusion.log_odds(impostors, wrong, ("phrase_check", "voice_check"))
    least = np.quantile(
        np.concatenate([t["hmm"] for t in impostors]), _IMPOSTORS_CALLED_WRONG_PHRASE
    )

    # Spotting saves the time of fitting a source model, so its weight on the rest is what counts.
    spotting = {name: w for name, w in fitted.phrase_check.items() if name != "source_model"}
    threshold = fitted.usual_threshold(groups)
    accepted = [
        fusion.weighed(spotting, g.targets)[fitted.scores(g.targets) >= threshold] for g in natural
    ]
    spotting["bias"] -= float(np.quantile(np.concatenate([*accepted, [0]]), _OWNERS_NOT_LIKELY))
    spotting["bias"] += _SPOTTING_SLACK
    return {
        **{name: _to_q12(weights) for name, weights in fitted._asdict().items()},
        "right_phrase": [_to_q12(by_both), _to_q12({"hmm": 1, "bias": -float(least)})],
        "could_get_in": _to_q12(spotting),
        "likely_q8": round(256 * _SPOTTING_SLACK),
        "surely_said": _to_q12(_past_chance(chance)),
        "thresholds": fitted.thresholds(groups),
    }


def _for_long_phrases(
    fitted: fusion.Fusion, long: Sequence[Group], threshold: float
) -> fusion.Fusion:
    """Weighs their worst stretch for the fewest errors, and leaves shorter phrases as they are."""

    def errors(choice: fusion.Fusion) -> float:
        return sum(
            float(np.mean(choice.scores(group.targets) < threshold))
            + _CHANGED_WORD_WORTH * float(np.mean(choice.scores(group.wrong_phrases) >= threshold))
            for group in long
        )

    choices = [
        fitted._replace(
            phrase_check={**fitted.phrase_check, "worst_of_long": tenths / 10},
            both_checks={**fitted.both_checks, "worst_of_long": tenths / 10},
        )
        for tenths in range(30, 0, -1)
    ]
    return min(choices, key=errors)


def _past_chance(chance: Terms) -> fusion.Weights:
    """The HMM score that other talk rarely reaches, which falls as the phrase gets longer."""
    share = _CHANCE_ATTEMPTS_AN_HOUR * CHANCE_WINDOW_SECONDS / 3600
    thirds = np.array_split(np.argsort(chance["length"]), 3)
    lengths = [chance["length"][third].mean() for third in thirds]
    slope, level = np.polyfit(
        lengths, [np.quantile(chance["hmm"][third], 1 - share) for third in thirds], 1
    )
    return {"hmm": 1, "length": -float(slope), "bias": -float(level)}


def _to_q12(weights: fusion.Weights) -> dict[str, int]:
    return {name: round(4096 * weight) for name, weight in weights.items()}
