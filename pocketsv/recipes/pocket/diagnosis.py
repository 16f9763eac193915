"""What `pocket` can say of takes and of refused attempts. No score depends on any of it.

`python -m tools.reports enrolment` shows what each limit here refuses and lets through.
"""

from collections.abc import Sequence

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, median
from pocketsv.decision import Reason
from pocketsv.features import frames
from pocketsv.recipes.base import Match, Take
from pocketsv.recipes.pocket import front_end, model, phrase_check, voice_check
from pocketsv.recipes.pocket.voice_encoder import DOT_BOUND, VOICE_LENGTH

_SURELY_SPEECH = 56  # log-odds, in sixteenths
_JUDGED_FRAMES = 150  # one briefer take, in a noisy room, can be as doubtful as music
_VOICE_FRAMES = 300  # enough of a long take to know its voice by
# The least mean cosine of one voice's takes, by their frames. A brief take's vector holds much of
# its word, so even different people agree on it.
_ONE_VOICE = (20, 50), (0.43, 0.28)
_AGREEING, _APART_SHARE = 0.58, 0.47
# Added takes' ratios against the stored voiceprint: their mean, and any one's.
_ADDED_PHRASE_Q8 = 64, -4 * 256
_ADDED_VOICE_Q8 = -256, -5 * 256
_VOICE_SLACK_Q8 = 2 * 256
_FITTING_Q8 = 2 * 256  # of a frame's evidence for a state
# Half of a phrase: shares of its usual length, of the frames that fit, and of the states heard.
_PART_LENGTH, _FITTING_FRAMES, _HEARD_STATES = 0.66, 0.5, 0.62
_LOUD_DB_Q2 = 4 * 20
_TOP_BANDS = slice(-8, None)  # from 5.3 kHz
_BAND_GAP_DB_Q1, _EMPTY_DB_Q1 = 2 * 15, 2 * -22  # the second, against speech in general


def sureness_of_speech(phrases: Sequence[Int16]) -> float:
    logits = (rows[:, front_end.SPEECH] for rows in phrases)
    likely = [own[own >= min(int(own.max()), 0)] for own in logits]
    return float(median([frames.percentile(own, 80) for own in likely]))


def is_speech(phrases: Sequence[Int16]) -> bool:
    too_little = len(phrases) == 1 and len(phrases[0]) < _JUDGED_FRAMES
    return too_little or sureness_of_speech(phrases) >= _SURELY_SPEECH


def take_in_another_voice(takes: Sequence[Take]) -> int | None:
    """One voice apart from others that agree, or no two that agree."""
    spoken = [voice_check.with_margin(take.rows, take.phrase)[:_VOICE_FRAMES] for take in takes]
    encoder, count = model.load().voice, len(takes)
    vectors = np.array([encoder.embed(rows[:, front_end.INPUTS]).vectors[0] for rows in spoken])
    cosines = fixed.product(vectors, vectors.T, DOT_BOUND) / VOICE_LENGTH**2
    with_others = (cosines.sum(axis=1) - cosines.diagonal()) / (count - 1)
    odd = int(with_others.argmin())
    among_rest = (with_others.sum() - 2 * with_others[odd]) / (count - 2)
    stands_apart = among_rest > _AGREEING and with_others[odd] < _APART_SHARE * among_rest
    least = np.interp(median([take.phrase.length for take in takes]), *_ONE_VOICE)
    return odd if stands_apart or with_others.mean() < least else None


def faults_of_added(matches: Sequence[Match]) -> list[tuple[int, Reason]]:
    """Takes from another room score poorly too, so it is mostly their mean that is judged."""
    faults = []
    for name, (mean_q8, least_q8), reason in (
        ("voice_ratio", _ADDED_VOICE_Q8, Reason.WRONG_VOICE),
        ("phrase_ratio", _ADDED_PHRASE_Q8, Reason.WRONG_PHRASE),
    ):
        # The voice is not weighed after the wrong words.
        ratios_q8 = {n: m.terms_q8[name] for n, m in enumerate(matches) if name in m.terms_q8}
        worst = min(ratios_q8, key=ratios_q8.__getitem__, default=None)
        if worst is not None and (
            sum(ratios_q8.values()) < mean_q8 * len(ratios_q8) or ratios_q8[worst] < least_q8
        ):
            faults.append((worst, reason))
    return sorted(faults, key=lambda fault: fault_of(matches[fault[0]]) is not fault[1])


def fault_of(match: Match) -> Reason:
    """Other words lower the voice ratio too, and another voice the phrase ratio, but by less."""
    phrase_q8 = match.terms_q8["phrase_ratio"]
    voice_q8 = match.terms_q8.get("voice_ratio", 0)
    return Reason.WRONG_PHRASE if phrase_q8 < min(voice_q8 + _VOICE_SLACK_Q8, 0) else match.fault


def is_part_of_phrase(phrase: phrase_check.Phrase, spoken: Int16) -> bool:
    """Its loud frames fit the phrase's states, and leave many of them unheard."""
    if len(spoken) > _PART_LENGTH * phrase.hmm.usual_frames:
        return False
    level_q2 = spoken[:, frames.LEVEL]
    (found,) = phrase_check.find([phrase], spoken)
    fits = found.evidence_q8 > _FITTING_Q8
    of_frames = np.mean(fits[:, level_q2 > level_q2.max() - _LOUD_DB_Q2].any(axis=0))
    return bool(of_frames >= _FITTING_FRAMES and np.mean(fits.any(axis=1)) <= _HEARD_STATES)


def is_other_bandwidth(voice: voice_check.VoiceModel, spoken: Int16) -> bool:
    heard_db_q1 = spoken[:, front_end.SHAPE].mean(axis=0) - model.load().usual_shape_db_q1
    duller_db_q1, brighter_db_q1 = sorted(
        float(each[_TOP_BANDS].mean()) for each in (voice.equaliser.colouring_db_q1(), heard_db_q1)
    )
    return duller_db_q1 < _EMPTY_DB_Q1 and brighter_db_q1 - duller_db_q1 > _BAND_GAP_DB_Q1
