"""Fits the weights of `pocket`'s checks, and how they are joined."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import pad

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from pocketsv.recipes.pocket import SCORED_CHECKS
from tools.calibration import thresholds
from tools.calibration.groups import Group, Terms

PACE_TERMS = ("slower", "faster", "too_short")
PHRASE_TERMS = (
    "hmm",
    "worst_stretch",
    "worst_of_sentence",
    "own_hmm",
    "source_model",
    "length",
    *PACE_TERMS,
)
PART_TERMS = ("voice_by_parts", "parts_in_any_order", "steadiness", "own_steadiness")
QUALITY_TERMS = ("contrast", "contrast_drop", "damage", "narrow_band")
# The parts of a voice hear its melody, so beside the whole they speak of the phrase too.
JOINED_TERMS = (*PHRASE_TERMS, *PART_TERMS, *QUALITY_TERMS, "voice_in_rooms")
VOICE_TERMS = (
    "voice",
    "voice_in_rooms",
    *PART_TERMS,
    "rooms_by_drop",
    "among_takes",
    "cohort_of_test",
    "cohort_of_owner",
    "hmm",
    "own_hmm",
    "source_model",
    "length",
    *PACE_TERMS,
    *QUALITY_TERMS,
    "voice_by_drop",
    "channel",
    "colour",
    "strong_channel",
    "agreement",
    "few_takes",
)
ALLOWANCE = 0.95  # of each promised share: other speakers can be worse than these
_HALVES_MARGIN = 2.5  # of the score
_SPREAD = 3.0  # of impostors' voice checks: the unit of the score
_WORTH = {"refused": 4, "impostors": 7, "wrong phrases": 4.2, "a simulated group": 0.1}
# Where each later check starts: its share of the voice check, and its bias. The last two are
# steep, so that they act near the threshold: one in plain rooms, and one in coloured ones.
_FIRST_SHARES, _FIRST_BIASES = (0.3, 1.5, 1.0), (2.4, 0.0, 1.5)
_RESTRAINT = 0.03  # on the squared weights, since the speakers are few
_STEPS, _RATE = 500, 0.03
Weights = dict[str, float]


class Fusion(NamedTuple):
    phrase_check: Weights
    voice_check: Weights
    both_checks: Weights
    likeness_check: Weights
    channel_check: Weights

    def checks(self, terms: Terms) -> Terms:
        checked = dict(terms)
        for name, weights in self._asdict().items():
            checked[name] = weighed(weights, checked)
        return checked

    def scores(self, terms: Terms) -> Floats:
        checked = self.checks(terms)
        return np.asarray(-np.logaddexp.reduce([-checked[name] for name in SCORED_CHECKS]))

    def thresholds(self, groups: Sequence[Group]) -> list[int]:
        return thresholds.for_worst((256 * self.scores(g.impostors) for g in groups), ALLOWANCE)

    def usual_threshold(self, groups: Sequence[Group]) -> float:
        return self.thresholds(groups)[FALSE_ACCEPTS.index(limits.DEFAULT_FALSE_ACCEPT)] / 256


def weighed(weights: Weights, terms: Terms) -> Floats:
    return np.asarray(sum(weight * terms.get(name, 1) for name, weight in weights.items()))


def log_odds(yes: Sequence[Terms], no: Sequence[Terms], names: Sequence[str]) -> Weights:
    """Logistic regression in which the two sides, and the groups of a side, count alike."""
    values = [_matrix(terms, names) for terms in (*yes, *no)]
    labels = np.concatenate([np.full(len(v), n < len(yes)) for n, v in enumerate(values)])
    shares = np.concatenate([np.full(len(v), 1 / len(v)) for v in values])
    shares *= np.where(labels, 1e4 / len(yes), 1e4 / len(no))
    model = LogisticRegression(max_iter=1000).fit(np.concatenate(values), labels, shares)
    return {
        **dict(zip(names, model.coef_[0].tolist(), strict=True)),
        "bias": float(model.intercept_[0]),
    }


def fit(groups: Sequence[Group], without: Collection[str] = ()) -> Fusion:
    """Fewest errors, when the worst group of impostors sets the one threshold.

    Logistic regression would be right on average, and leave one group far looser than the rest.
    """
    tried = list(filter(_is_ordinary, groups))
    phrase_names = [name for name in PHRASE_TERMS if name not in without]
    phrase = log_odds([g.targets for g in tried], [g.wrong_phrases for g in tried], phrase_names)
    names = sorted({*VOICE_TERMS, *JOINED_TERMS} - set(without))
    sides = [
        _matrix(side, names) if side else np.empty((0, len(names)))
        for g in groups
        for side in (g.targets, g.impostors, g.wrong_phrases, g.near_misses)
    ]
    pooled = np.concatenate(sides)
    centre, spread = pooled.mean(axis=0), pooled.std(axis=0) + 1e-3
    trials = torch.tensor((pooled - centre) / spread).float()
    natural = np.concatenate([_matrix(group.impostors, names) for group in groups if group.natural])
    covariance = torch.tensor(np.cov((natural / spread).T)).float()

    # A row for each of SCORED_CHECKS: its own terms, its share of the voice check, and a bias.
    starts: tuple[Weights, ...] = ({"voice": 20}, phrase, {}, {})
    first = torch.tensor(spread * [[start.get(name, 0) for name in names] for start in starts])
    ways = torch.stack(
        [
            _whitening(trials, [name in terms for name in names])
            for terms in (VOICE_TERMS, JOINED_TERMS, VOICE_TERMS, VOICE_TERMS)
        ]
    )
    moves = torch.zeros(len(starts), len(names), 1, requires_grad=True)
    shares, biases = (
        torch.tensor(each).requires_grad_() for each in (_FIRST_SHARES, _FIRST_BIASES)
    )
    optimiser = torch.optim.Adam(
        [{"params": [p]} for p in (moves, shares, biases)], betas=(0.9, 0.99)
    )
    for step in range(_STEPS):
        for parameters, haste in zip(optimiser.param_groups, (2, 1, 3), strict=True):
            parameters["lr"] = haste * _RATE * min(2 * (1 - step / _STEPS), 1)
        voice, *others = first.float() + (ways @ moves)[..., 0]
        voice = voice * _SPREAD / (voice @ covariance @ voice).sqrt()
        own, bias = torch.stack((voice, *others)), pad(biases, (1, 0))
        checks = (own + pad(shares, (1, 0)).outer(voice)) @ trials.T + bias[:, None]
        scores = torch.split(-(-checks).logsumexp(0), list(map(len, sides)))
        errors = _loss([scores[n : n + 4] for n in range(0, len(sides), 4)], groups)
        optimiser.zero_grad()
        torch.autograd.backward(errors + _RESTRAINT * own.square().sum())
        optimiser.step()

    fitted = []
    for row, offset in zip(own.detach().numpy() / spread, bias.tolist(), strict=True):
        weights = {name: float(weight) for name, weight in zip(names, row, strict=True) if weight}
        fitted.append({**weights, "bias": offset - float(row @ centre)})
    for weights, share in zip(fitted[1:], shares.tolist(), strict=True):
        weights["voice_check"] = share
    return Fusion(phrase, *fitted)


def _whitening(trials: Tensor, used: Sequence[bool]) -> Tensor:
    """Ways to move the `used` weights. Many terms are near copies, which would stall a descent."""
    variances, axes = torch.linalg.eigh((trials.T * torch.tensor(used)[:, None]).cov())
    whitening: Tensor = axes * (variances + 0.03) ** -0.5 @ axes.T
    return whitening * torch.tensor(used)[:, None]


def _loss(scores: Sequence[Sequence[Tensor]], groups: Sequence[Group]) -> Tensor:
    """Smooth counts of the owners who fall under the threshold, and under each EER's level."""
    threshold = torch.stack([_level(sides[1], 0.02) for sides in scores]).mul(7).logsumexp(0) / 7
    loss = torch.zeros(())
    for group, (owners, impostors, wrong, near) in zip(groups, scores, strict=True):
        levels = {"refused": threshold, "impostors": _level(impostors, 0.08)}
        if len(wrong):
            levels["wrong phrases"] = _level(torch.cat((wrong, near)), 0.05)
        errors = sum(
            _WORTH[name] * (1.5 * (level - owners)).sigmoid().mean()
            for name, level in levels.items()
        )
        loss = loss + errors * (1 if group.natural else _WORTH["a simulated group"])
        if len(wrong):
            loss = loss + 3 * (_least_threshold(group, wrong) - threshold).relu()
    return loss


def _is_ordinary(group: Group) -> bool:
    return group.natural or "part phrases" in group.name


def _least_threshold(group: Group, wrong_phrases: Tensor) -> Tensor:
    """On a set as it was recorded, 0.01 of them may get in; of half sentences, next to none."""
    if "halves" in group.name:
        return _level(wrong_phrases, 0.01) + _HALVES_MARGIN
    return _level(wrong_phrases, 0.007 if _is_ordinary(group) else 0.015)


def _level(scores: Tensor, share: float) -> Tensor:
    """About the score that `share` of them pass, averaged so that it has a useful gradient."""
    count = int(share * len(scores))
    return scores.topk(count * 3 // 2 + 1).values[count // 2 :].mean()


def _matrix(terms: Terms, names: Sequence[str]) -> Floats:
    return np.column_stack([terms[name] for name in names])
