"""The score features that say whether a path holds the whole phrase, and nothing else."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from operator import sub

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features import frames
from pocketsv.models import shallow_source
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import melody, phrase_model
from pocketsv.recipes.pocket.phrase_model import STATES, Found, PhraseModel

_STRETCH_STATES = 5
_RUN_FRAMES = 12  # a brief word
_FAINT_DB_Q2, _FULL_DB_Q2 = 4 * 20, 4 * 12  # under the phrase's peak
_USUAL_RUN_Q8 = -384  # takes do worse only where 25 states are too few for their sounds
_LONG_FRAMES = 50  # from this length to twice it, the other words come to outvote a wrong one


class Phrase:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        self.hmm, self.contour = PhraseModel(arrays), arrays["melody"].reshape(2, STATES)
        if self.contour.dtype != np.int8 or self.contour[1].min() < 0:
            raise ValueError("its melody is malformed")
        self.long_q8 = min(max(256 * self.hmm.usual_frames // _LONG_FRAMES - 256, 0), 256)
        self.excused_run_q8 = max(_USUAL_RUN_Q8 - int(arrays["own_run"].item()), 0)


def train(takes: Sequence[Take], in_rooms: Sequence[Int16]) -> dict[str, Ints]:
    arrays = phrase_model.train(takes, in_rooms)
    hmm, contours, runs_q8 = PhraseModel(arrays), [], []
    for take in takes:
        (found,) = phrase_model.find([hmm], phrase_model.terms_from(take.rows))
        contours.append(melody.contour_of(take.rows, found.edges))
        runs_q8.append(_worst_run_q8(found, take.rows))
    own_run_q8 = np.array(sorted(runs_q8)[len(takes) // 2], np.int16)
    return arrays | {"melody": melody.mean_contour(contours), "own_run": own_run_q8}


def find(
    phrases: Sequence[Phrase], rows: Int16, cut: tuple[bool, bool] = (False, False)
) -> list[Found]:
    return phrase_model.find([each.hmm for each in phrases], phrase_model.terms_from(rows), cut)


def features_q8(phrase: Phrase, found: Found, rows: Int16) -> dict[str, int]:
    span, own_q8, fit_q8, long_q8 = found.span, phrase.hmm.own_q8, found.fit_q8, phrase.long_q8
    background_q8 = int(found.background_q8[span.slice].sum()) // span.length
    run_q8 = min(_worst_run_q8(found, rows) + phrase.excused_run_q8, 0)
    return {
        "hmm": fit_q8,
        "own_hmm": sum(own_q8) // STATES,
        "source_model": background_q8 - _source_score_q8(rows[span.slice]),
        "worst_run": run_q8,
        "long": long_q8,
        "dip_of_long": (_worst_stretch_q8(found.scores_q8) - fit_q8) * long_q8 >> 8,
        "run_of_long": run_q8 * long_q8 >> 8,
        "melody": melody.correlation_q8(melody.contour_of(rows, found.edges), phrase.contour),
    }


def _source_score_q8(rows: Int16) -> int:
    """The frames' mean score, each under the best component of a shallow source model of them all.

    A phrase's sounds come in runs, so brief stretches serve as well as fitted clusters.
    """
    terms = phrase_model.terms_from(rows)
    source = shallow_source.fit(terms, phrase_model.VARIANCE_FLOOR, len(terms), 0, 0)
    return sum(source.component_scores_q8(terms).max(axis=0)[0].tolist()) // len(terms)


def _worst_stretch_q8(scores_q8: Sequence[int]) -> int:
    """The lowest mean of a few states in a row: a changed word."""
    so_far_q8 = [0, *accumulate(scores_q8)]
    worst_q8: int = min(map(sub, so_far_q8[_STRETCH_STATES:], so_far_q8))
    return worst_q8 // _STRETCH_STATES


def _worst_run_q8(found: Found, rows: Int16) -> int:
    """The most that loud frames in a row speak against their states: an inserted word.

    A state scores the mean of its frames, so a pause could hide a whole word at little cost.
    """
    edges = np.array(found.edges)
    state = np.arange(STATES).repeat(edges[1:] - edges[:-1])
    if not len(state):
        return 0
    evidence_q8 = found.evidence_q8[state, np.arange(edges[0], edges[-1])]
    level_q2 = rows[edges[0] : edges[-1], frames.LEVEL]
    full = _FAINT_DB_Q2 - _FULL_DB_Q2
    loudness = (level_q2 - (level_q2.max() - _FAINT_DB_Q2)).clip(0, full)
    so_far_q8 = np.zeros(len(state) + _RUN_FRAMES, np.int64)
    (np.minimum(evidence_q8, 0) * loudness).cumsum(out=so_far_q8[_RUN_FRAMES:])
    return int((so_far_q8[_RUN_FRAMES:] - so_far_q8[:-_RUN_FRAMES]).min()) // (full * _RUN_FRAMES)
