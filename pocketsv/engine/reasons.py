"""Why an attempt was refused. It runs only after a refusal, and changes no decision."""

import numpy as np

from pocketsv.decision import Reason
from pocketsv.engine import analysis
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features import frames
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Match, PasswordRecipe

_CLIPPED_SHARE = 0.02
_NOISY_SNR_DB_Q2 = 4 * 10
_LEAST_QUIET_MS = 100  # a trimmed word has too little around it to show the noise
_TALK_MS = 200
_TALK_DB_Q2 = 4 * 3, 4 * 25  # under the phrase's peak
_FAINT_END_MS = 100  # of the phrase, which its path may leave out


def why_not(voiceprint: Voiceprint, heard: Analysis, match: Match) -> Reason:
    """A fault of the recording, if it has one that can cost an owner the attempt."""
    recipe, model = voiceprint.recipe, voiceprint.model
    said = match.span if match.span.length else heard.spoken
    if analysis.clipped_share(heard.between(said, recipe.frame_ms)) > _CLIPPED_SHARE:
        return Reason.CLIPPED
    if isinstance(recipe, PasswordRecipe):
        usual = recipe.usual_frames(model)
        cut = analysis.ends_broken_into(heard.spoken, len(heard.rows), usual, recipe.frame_ms)
        if cut and recipe.is_part_of_phrase(model, heard.rows[heard.spoken.slice]):
            return Reason.CUT_OFF
        if match.fault is not Reason.WRONG_PHRASE:
            if recipe.is_other_bandwidth(model, heard.rows[said.slice]):
                return Reason.OTHER_BANDWIDTH
            if _talk_behind_ms(voiceprint, heard, said) >= _TALK_MS:
                return Reason.TALK_BEHIND
    return Reason.TOO_NOISY if _is_noisy(heard, recipe.frame_ms) else recipe.fault_of(match)


def _talk_behind_ms(voiceprint: Voiceprint, heard: Analysis, said: Span) -> int:
    """Of speech either side of the phrase, and fainter than it."""
    recipe, level_q2 = voiceprint.recipe, heard.rows[:, frames.LEVEL]
    around = said.widened(_FAINT_END_MS // recipe.frame_ms, len(level_q2))
    if (heard.spoken.length - around.overlap(heard.spoken)) * recipe.frame_ms < _TALK_MS:
        return 0
    talking = recipe.speech(heard.rows).copy()
    talking[around.slice] = False
    depth_q2 = level_q2[around.slice].max() - level_q2[talking]
    if not len(depth_q2) or frames.percentile(depth_q2, 20) < _TALK_DB_Q2[0]:
        return 0
    return recipe.frame_ms * int(np.count_nonzero(depth_q2 < _TALK_DB_Q2[1]))


def _is_noisy(heard: Analysis, frame_ms: int) -> bool:
    quiet_ms = (len(heard.rows) - heard.spoken.length) * frame_ms
    snr_db_q2 = frames.contrast_db_q2(heard.rows, heard.spoken.slice)
    return quiet_ms >= _LEAST_QUIET_MS and snr_db_q2 < _NOISY_SNR_DB_Q2
