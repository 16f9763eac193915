"""Fits `large`: `pocket`'s phrase ratio, and a voice ratio with CAM++'s cosine in it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pocketsv.evaluation.trials import IMPOSTOR, TARGET
from pocketsv.recipes.large import model_file, network
from pocketsv.recipes.large.base import FEATURE
from pocketsv.recipes.large.free_speech import LargeFreeSpeech
from pocketsv.recipes.pocket import model
from pocketsv.recipes.pocket.free_speech import Speaker
from tools.calibration import back_end, by_length, gathering, large_trials, readers
from tools.calibration.back_end import Fitted
from tools.calibration.gathering import Group
from tools.training.corpus import Corpus

_POCKET = "pocket"  # its whole voice ratio, as one feature: that was fitted on far more trials
VOICE_FEATURES = (_POCKET, FEATURE, "damage", "narrow_band")
_MARGIN = 0.4  # of each promised share is spent: less than `pocket` does, since groups are fewer
FREE_SPEECH_WEIGHTS = {**by_length.WEIGHTS, FEATURE: 24}
_STRANGERS_IN_DOUBT = 0.015  # for each member, so that a household of four stops over 90%
_FREE_SPEECH_MARGIN = 0.4  # CAM++'s strangers have a long tail, which 40 readers hardly show


class UnfittedFreeSpeech(large_trials.Remembering[Speaker], LargeFreeSpeech, by_length.Unfitted):
    pass


def answer_to_example() -> dict[str, Any]:
    """By which the product knows the model that was calibrated."""
    return {"answer_to_example": network.Network(model_file.find()).answer_to_example().tolist()}


def groups(root: Path, work: Path) -> list[Group]:
    """Its own trials, and all `pocket`'s of wrong words, which CAM++ does not hear.

    There its cosine is estimated from `pocket`'s, by the line that owners' trials follow.
    """
    own = large_trials.for_fitting(root, work)
    owners = [group.trials[TARGET] for group in own if group.kind in ("clean", "moved")]
    small, large = (np.concatenate([t[n] for t in owners]) for n in ("voice", FEATURE))
    line = np.polyfit(small, large, 1)
    for group in gathering.for_fitting(root, work):
        trials = {
            kind: {**features, FEATURE: np.polyval(line, features["voice"])}
            for kind, features in group.trials.items()
            if kind not in (TARGET, IMPOSTOR)
        }
        own.append(group._replace(kind="wrong words", trials=trials))
    return own


def fit(groups: Sequence[Group], pocket: Fitted) -> Fitted:
    def with_pocket(group: Group) -> Group:
        return group._replace(
            trials={
                kind: {**features, _POCKET: back_end.weighed(pocket.voice, features)}
                for kind, features in group.trials.items()
            }
        )

    own = back_end.ratio(list(map(with_pocket, groups)), [IMPOSTOR], VOICE_FEATURES)
    share = own.pop(_POCKET)
    voice = {n: share * pocket.voice.get(n, 0) + own.get(n, 0) for n in pocket.voice | own}
    return back_end.within_limits(groups, voice, pocket.phrase, _MARGIN)


def fit_password(root: Path, work: Path) -> dict[str, Any]:
    """The arguments of the product's `BackEnd`. It hears the same words as `pocket` does."""
    theirs, own = model.load().back_ends["pocket"], groups(root, work)
    fitted = fit(own, pocket := Fitted.of(theirs))
    shift = fitted.phrase["bias"] - pocket.phrase["bias"]
    wrong_phrase_q8 = min(theirs.wrong_phrase_q8 + round(256 * shift), fitted.thresholds_q8[-1])
    fields = fitted.to_fields(own, theirs.surely_said_q8 / 256 + shift)
    return {**fields, "wrong_phrase_q8": wrong_phrase_q8}


def fit_free_speech(corpus: Corpus, work: Path) -> dict[str, Any]:
    trials = list(readers.trials(recipe := UnfittedFreeSpeech(work, "readers"), readers.of(corpus)))
    recipe.save()
    return by_length.fit(trials, FREE_SPEECH_WEIGHTS, _STRANGERS_IN_DOUBT, _FREE_SPEECH_MARGIN)
