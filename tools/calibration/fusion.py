"""Fits the weights of `pocket`'s two checks, and how they are joined."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from pocketsv import limits
from pocketsv.arrays import Floats
from pocketsv.recipes.calibration import FALSE_ACCEPTS
from tools.calibration import thresholds
from tools.calibration.groups import Group, Terms

PHRASE_TERMS = ("hmm", "worst_stretch", "worst_of_sentence", "own_hmm", "source_model", "length")
VOICE_TERMS = (
    "voice",
    "voice_in_rooms",
    "rooms_by_drop",
    "among_takes",
    "cohort_of_test",
    "cohort_of_owner",
    "hmm",
    "own_hmm",
    "length",
    "contrast",
    "contrast_drop",
    "damage",
    "voice_by_drop",
    "narrow_band",
    "channel",
    "colour",
    "strong_channel",
    "agreement",
    "few_takes",
)
ALLOWANCE = 0.8  # of each promised share: a real room can be worse than any simulated one
_WRONG_PHRASES_IN = 0.007  # where 0.01 is promised
_PART_PHRASES_IN = 0.008  # half of them share two thirds of the phrase
_SPREAD = 3.0  # of impostors' voice checks: the unit of the score
_WORTH = {"refused": 2, "impostors": 6, "wrong phrases": 3.1, "a simulated group": 0.08}
_STEPS = 400
Weights = dict[str, float]
_Side = tuple[Tensor, Tensor]  # some trials' voice terms, and their phrase check with its terms


class Fusion(NamedTuple):
    phrase_check: Weights
    voice_check: Weights
    both_checks: Weights

    def checks(self, terms: Terms) -> Terms:
        checked = dict(terms)
        for name, weights in self._asdict().items():
            checked[name] = weighed(weights, checked)
        return checked

    def scores(self, terms: Terms) -> Floats:
        checked = self.checks(terms)
        return np.asarray(-np.logaddexp(-checked["voice_check"], -checked["both_checks"]))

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
    tried = [g for g in groups if g.natural or "part phrases" in g.name]
    phrase_names = [name for name in PHRASE_TERMS if name not in without]
    phrase = log_odds([g.targets for g in tried], [g.wrong_phrases for g in tried], phrase_names)
    names = [name for name in VOICE_TERMS if name not in without]
    pooled = np.concatenate([_matrix(group.impostors, names) for group in groups])
    centre, spread = pooled.mean(axis=0), pooled.std(axis=0) + 1e-3

    fits = np.concatenate([_matrix(group.targets, phrase_names) for group in tried])
    fit_centre, fit_spread = fits.mean(axis=0), fits.std(axis=0) + 1e-3

    def prepared(terms: Terms) -> _Side:
        if not terms:
            return torch.empty(0, len(names)), torch.empty(0, 1 + len(phrase_names))
        fit = (_matrix(terms, phrase_names) - fit_centre) / fit_spread
        columns = (_matrix(terms, names) - centre) / spread, np.c_[weighed(phrase, terms), fit]
        return torch.tensor(columns[0]).float(), torch.tensor(columns[1]).float()

    data = [
        list(map(prepared, (g.targets, g.impostors, g.wrong_phrases, g.near_misses)))
        for g in groups
    ]
    natural = torch.cat([sides[1][0] for sides, g in zip(data, groups, strict=True) if g.natural])
    direction = torch.eye(len(names))[0].requires_grad_()
    # Of the voice check, a bias, the phrase check, and each of its terms over again.
    joining = torch.tensor([0.4, 0.5, 0.6] + [0] * len(phrase_names), requires_grad=True)
    optimiser = torch.optim.Adam([{"params": [direction]}, {"params": [joining]}])
    for step in range(_STEPS):
        for parameters, rate in zip(optimiser.param_groups, (0.06, 0.02), strict=True):
            parameters["lr"] = rate * (1 - step / _STEPS)
        voice = direction * _SPREAD / (natural @ direction).std()
        scores = [[_scores(side, voice, joining) for side in sides] for sides in data]
        optimiser.zero_grad()
        torch.autograd.backward(_loss(scores, groups))
        optimiser.step()

    weights = voice.detach().numpy() / spread
    by_voice, bias, by_phrase, *again = joining.tolist()
    by_term = np.array(again) / fit_spread
    return Fusion(
        phrase,
        {**dict(zip(names, weights.tolist(), strict=True)), "bias": -float(weights @ centre)},
        {
            "phrase_check": by_phrase,
            "voice_check": by_voice,
            **dict(zip(phrase_names, by_term.tolist(), strict=True)),
            "bias": 5 * bias - float(by_term @ fit_centre),
        },
    )


def _scores(side: _Side, voice_weights: Tensor, joining: Tensor) -> Tensor:
    voice = side[0] @ voice_weights
    both = joining[0] * voice + 5 * joining[1] + side[1] @ joining[2:]
    return -torch.logaddexp(-voice, -both)


def _loss(scores: list[list[Tensor]], groups: Sequence[Group]) -> Tensor:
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
        if len(wrong) and (group.natural or "part phrases" in group.name):
            share = _WRONG_PHRASES_IN if group.natural else _PART_PHRASES_IN
            loss = loss + 3 * (_level(wrong, share) - threshold).relu()
    return loss


def _level(scores: Tensor, share: float) -> Tensor:
    """About the score that `share` of them pass, averaged so that it has a useful gradient."""
    count = int(share * len(scores))
    return scores.topk(count * 3 // 2 + 1).values[count // 2 :].mean()


def _matrix(terms: Terms, names: Sequence[str]) -> Floats:
    return np.column_stack([terms[name] for name in names])
