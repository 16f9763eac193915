"""Fits `pocket`'s two logistic regressions, and the thresholds that keep its promises."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.recipes.pocket.back_end import BackEnd
from tools.calibration import thresholds
from tools.calibration.gathering import TONE_PAIR, Features, Group
from tools.calibration.ways import NOISE
from tools.edited_phrases import CHANGED, HALF, INSERTED

VOICE_FEATURES = (
    *("voice", "voice_by_parts", "decoy", "close_agreement", "cohort_of_owner", "cohort_of_test"),
    *("melody", "damage", "narrow_band"),
)
PHRASE_FEATURES = (
    *("hmm", "own_hmm", "source_model", "worst_run", "melody"),
    *("long", "dip_of_long", "run_of_long"),
)
# The most of each kind of wrong words that may pass in any group, at the default threshold.
WRONG_WORDS = {
    WRONG_PHRASE: 0.01,
    NOISE: 0,
    HALF: 0.01,
    CHANGED: 0.03,
    INSERTED: 0.03,
    TONE_PAIR: 0.06,
}
# Of each promised share, this much is spent here, since other recordings can be worse.
_MARGIN, _WRONG_WORDS_MARGIN = 0.7, 0.9
_STRANGERS_CALLED_WRONG_PHRASE = 0.04
# Against an owner's trial: the fit attends most to the errors that are hardest to hold down.
_COSTS = {TARGET: 1, IMPOSTOR: 5, HALF: 2, CHANGED: 4, INSERTED: 4}
Weights = dict[str, float]


class Fitted(NamedTuple):
    voice: Weights
    phrase: Weights
    thresholds_q8: list[int]  # at FALSE_ACCEPTS

    @classmethod
    def of(cls, back_end: BackEnd) -> "Fitted":
        voice, phrase = (
            {name: weight_q12 / 4096 for name, weight_q12 in ratio.weights_q12.items()}
            for ratio in (back_end.voice, back_end.phrase)
        )
        return cls(voice, phrase, list(back_end.thresholds_q8))

    def scores(self, trials: Features) -> Floats:
        return -np.logaddexp(-weighed(self.voice, trials), -weighed(self.phrase, trials))

    def passing(self, group: Group, kind: str, share: float = limits.DEFAULT_FALSE_ACCEPT) -> float:
        """The share of a group's trials of one kind that get in."""
        if kind not in group.trials:
            return 0
        scores_q8 = 256 * self.scores(group.trials[kind])
        passed = np.count_nonzero(scores_q8 >= self.thresholds_q8[FALSE_ACCEPTS.index(share)])
        return passed / group.size(kind)

    def to_fields(self, groups: Sequence[Group], surely_said: float) -> dict[str, Any]:
        """The arguments of the product's `BackEnd`."""
        strangers = [weighed(self.phrase, g.trials[IMPOSTOR]) for g in groups if g.kind == "clean"]
        wrong_phrase = np.quantile(np.concatenate(strangers), _STRANGERS_CALLED_WRONG_PHRASE)
        return {
            "voice_q12": {name: round(4096 * weight) for name, weight in self.voice.items()},
            "phrase_q12": {name: round(4096 * weight) for name, weight in self.phrase.items()},
            "thresholds_q8": self.thresholds_q8,
            "wrong_phrase_q8": min(round(256 * wrong_phrase), self.thresholds_q8[-1]),
            "surely_said_q8": round(256 * surely_said),
        }


def weighed(weights: Weights, trials: Features) -> Floats:
    names = [name for name in weights if name != "bias"]
    sums = np.array([weights[name] for name in names]) @ [trials[name] for name in names]
    return np.asarray(sums + weights["bias"])


def fit(
    groups: Sequence[Group],
    voice_features: Sequence[str] = VOICE_FEATURES,
    phrase_features: Sequence[str] = PHRASE_FEATURES,
) -> Fitted:
    voice = ratio(groups, [IMPOSTOR], voice_features)
    return within_limits(groups, voice, ratio(groups, list(WRONG_WORDS), phrase_features))


def within_limits(
    groups: Sequence[Group], voice: Weights, phrase: Weights, margin: float = _MARGIN
) -> Fitted:
    """The phrase's bias is lowered until wrong words keep their limits."""
    for lowered in np.arange(-4, 8, 0.25):
        stricter = {**phrase, "bias": phrase["bias"] - lowered}
        fitted = _with_thresholds(groups, voice, stricter, margin)
        if all(
            fitted.passing(group, kind) <= _WRONG_WORDS_MARGIN * most
            for group in groups
            for kind, most in WRONG_WORDS.items()
        ):
            break
    return fitted


def _with_thresholds(
    groups: Sequence[Group], voice: Weights, phrase: Weights, margin: float
) -> Fitted:
    fitted = Fitted(voice, phrase, [])
    scores_q8 = [256 * fitted.scores(g.trials[IMPOSTOR]) for g in groups if IMPOSTOR in g.trials]
    return fitted._replace(thresholds_q8=thresholds.for_worst(scores_q8, margin))


def ratio(groups: Sequence[Group], against: Sequence[str], names: Sequence[str]) -> Weights:
    """Owners' trials against those of other kinds. Each set and way weighs the same."""
    groups = [group for group in groups if group.trials.keys() & against]
    alike = Counter((group.set, group.kind) for group in groups)
    rows, is_owner, weights = [], [], []
    for group in groups:
        for kind in sorted(group.trials.keys() & {TARGET, *against}):
            rows.append(np.transpose([group.trials[kind][name] for name in names]))
            weight = _COSTS.get(kind, 1) / alike[group.set, group.kind]
            is_owner += [kind == TARGET] * len(rows[-1])
            weights += [weight / len(rows[-1])] * len(rows[-1])
    table, truth, weight_of = (
        np.concatenate(rows).astype(float),
        np.array(is_owner),
        np.array(weights),
    )
    regression = LogisticRegression(alpha=1e-6, solver="newton-cholesky").fit(
        table, truth, weight_of
    )
    prior_log_odds = np.log(weight_of[truth].sum() / weight_of[~truth].sum())
    bias = float(regression.intercept_[0] - prior_log_odds)
    return {**dict(zip(names, regression.coef_[0].tolist(), strict=True)), "bias": bias}
