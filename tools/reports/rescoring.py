"""Other scores from the terms of trials that have been run."""

from collections.abc import Mapping

from pocketsv.decision import Reason
from pocketsv.evaluation.trials import Trial


def rescored(trial: Trial, weights: Mapping[str, float], threshold: float = 0) -> Trial:
    if trial.terms_q8 is None:
        return trial
    score = sum(weight * trial.terms_q8[name] for name, weight in weights.items()) / 256
    return trial._replace(
        score=score, reason=Reason.ACCEPTED if score >= threshold else Reason.NO_MATCH
    )
