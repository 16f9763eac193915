"""One condition's error rates, with 95% intervals.

A bootstrap over speakers allows for trials that share a voice, but it shrinks to a point when there
are few speakers or no errors. So each interval also covers the exact one for its count of trials.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pocketsv.arrays import Flags, Floats
from pocketsv.decision import Reason
from pocketsv.evaluation.manifest import Row
from pocketsv.evaluation.rates import Tradeoff, exact_interval
from pocketsv.evaluation.trials import IMPOSTOR, TARGET, WRONG_PHRASE, Trial

_RESAMPLES = 200


class Figure(NamedTuple):
    value: float
    low: float
    high: float


class _Group:
    """Some trials, with the speakers that each depends on."""

    def __init__(self, trials: Sequence[Trial], numbers: dict[str, int]) -> None:
        self.trials = trials
        self.scores = np.array([trial.score for trial in trials])
        self.accepted = np.array([trial.reason is Reason.ACCEPTED for trial in trials], bool)
        self._owner = np.array([numbers[trial.owner.speaker] for trial in trials], int)
        self._speaker = np.array([numbers[trial.test.speaker] for trial in trials], int)

    def weights(self, drawn: Floats) -> Floats:
        """How often each trial occurs, when each speaker is `drawn` so often."""
        return np.asarray(
            drawn[self._speaker] * np.where(self._owner == self._speaker, 1, drawn[self._owner])
        )


class Condition:
    def __init__(
        self, trials: Sequence[Trial], enrolled: set[str], resamples: int = _RESAMPLES
    ) -> None:
        speakers = sorted({t.owner.speaker for t in trials} | {t.test.speaker for t in trials})
        self._numbers = {speaker: number for number, speaker in enumerate(speakers)}
        evenly = np.full(len(speakers), 1 / len(speakers))
        self._draws = np.random.default_rng(0).multinomial(len(speakers), evenly, resamples)
        self.counts: dict[str, int] = {}
        self.figures: dict[str, Figure] = {}
        self.tradeoffs: dict[str, Tradeoff] = {}
        if trials[0].owner.phrase:
            self._measure_passwords(trials)
        else:
            self._measure_open_set(trials, enrolled)

    def _measure_passwords(self, trials: Sequence[Trial]) -> None:
        kinds: dict[str, list[Trial]] = {TARGET: [], IMPOSTOR: [], WRONG_PHRASE: []}
        for trial in trials:
            kinds[trial.kind].append(trial)
        kinds["same_sex_impostor"] = [
            t for t in kinds[IMPOSTOR] if t.test.sex and t.test.sex == t.owner.sex
        ]
        self.counts = {kind: len(own) for kind, own in kinds.items()}
        targets = _Group(kinds.pop(TARGET), self._numbers)
        self._add_share("owners_refused", targets, ~targets.accepted)
        for kind, own in kinds.items():
            others = _Group(own, self._numbers)
            self._add_share(f"{kind}s_accepted", others, others.accepted)
            if targets.trials and others.trials:
                self._add_equal_error(kind, targets, others)
                if kind != WRONG_PHRASE:
                    self._add_individual(kind.replace(IMPOSTOR, "individual_eer"), targets, others)

    def _measure_open_set(self, trials: Sequence[Trial], enrolled: set[str]) -> None:
        """Only each test's best voiceprint counts, and naming the wrong person is a miss."""
        best: dict[Row, Trial] = {}
        for trial in trials:
            if trial.test not in best or trial.score > best[trial.test].score:
                best[trial.test] = trial
        known, unknown = [], []
        for test, trial in best.items():
            alone = trial._replace(owner=test)  # it depends on its own speaker only
            if test.speaker not in enrolled:
                unknown.append(alone)
            elif trial.kind == TARGET:
                known.append(alone)
            else:
                known.append(alone._replace(score=-np.inf, reason=Reason.WRONG_VOICE))
        self.counts = {TARGET: len(known), "stranger": len(unknown)}
        targets, strangers = _Group(known, self._numbers), _Group(unknown, self._numbers)
        self._add_share("owners_missed", targets, ~targets.accepted)
        self._add_share("strangers_accepted", strangers, strangers.accepted)
        self._add_share("closed_set_error", targets, np.isinf(targets.scores))
        if known and unknown:
            cost = self._add_equal_error("open_set", targets, strangers).least_cost
            self._add(
                "least_detection_cost",
                lambda d: cost(targets.weights(d), strangers.weights(d)),
                targets,
                strangers,
            )

    def _add_equal_error(self, kind: str, targets: _Group, others: _Group) -> Tradeoff:
        self.tradeoffs[kind] = tradeoff = Tradeoff(targets.scores, others.scores)
        self._add(
            f"{kind}_eer",
            lambda d: tradeoff.equal_error(targets.weights(d), others.weights(d)),
            targets,
            others,
        )
        return tradeoff

    def _add_individual(self, name: str, targets: _Group, others: _Group) -> None:
        """Siohan's figure: each voiceprint gets the threshold that suits it, chosen afterwards."""
        scores: dict[Row, tuple[list[float], list[float]]] = {}
        for side, group in enumerate((targets, others)):
            for trial in group.trials:
                scores.setdefault(trial.owner, ([], []))[side].append(trial.score)
        rated = {
            o: Tradeoff(*map(np.array, both)).equal_error()
            for o, both in scores.items()
            if all(both)
        }
        if rated:
            owners = [self._numbers[owner.speaker] for owner in rated]
            rates = np.array(list(rated.values()))
            self._add(name, lambda drawn: _mean(rates, drawn[owners]), targets, others)

    def _add_share(self, name: str, group: _Group, errors: Flags) -> None:
        if group.trials:
            self._add(name, lambda drawn: _mean(errors.astype(float), group.weights(drawn)), group)

    def _add(self, name: str, measure: Callable[[Floats], float], *groups: _Group) -> None:
        value = measure(np.ones(len(self._numbers)))
        resampled = np.array([measure(drawn.astype(float)) for drawn in self._draws])
        usable = resampled[~np.isnan(resampled)]
        low, high = np.percentile(usable, (2.5, 97.5)) if len(usable) else (value, value)
        least, most = exact_interval(value, min(len(group.trials) for group in groups))
        self.figures[name] = Figure(value, min(float(low), least), max(float(high), most))


def _mean(values: Floats, weights: Floats) -> float:
    return float(values @ weights / weights.sum()) if weights.any() else np.nan
