"""`pocket` without the phrase check: who is talking, whatever they say."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.decision import Reason
from pocketsv.features.speech import Span
from pocketsv.models import fitting
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, Take
from pocketsv.recipes.pocket import front_end, model, voice_check
from pocketsv.recipes.pocket.base import PocketFrames
from pocketsv.recipes.pocket.voice_encoder import DOT_BOUND, VOICE_LENGTH

_PIECE_FRAMES = 150  # a long take is heard in pieces about as long as a test


class Speaker(NamedTuple):
    vector: Whole
    cohort_q8: int


class PocketFreeSpeech(PocketFrames[Speaker]):
    free_speech = True

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        vectors = [_vector(take.rows, span) for take in takes for span in _pieces(take.phrase)]
        return {"voice": fixed.rescale(np.sum(vectors, 0)[None], VOICE_LENGTH).astype(np.int16)}

    def load(self, arrays: Mapping[str, Ints]) -> Speaker:
        return _speaker(voice_check.stored_vectors(arrays["voice"], 1)[0])

    def match(self, models: Sequence[Speaker], rows: Int16, spoken: Span) -> list[Match]:
        heard = _speaker(_vector(rows, spoken))
        return [_match(owner, heard, spoken) for owner in models]

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(model.load().free_speech_q8, false_accept)


def _pieces(talk: Span) -> list[Span]:
    count = max(round(talk.length / _PIECE_FRAMES), 1)
    edges = [talk.start + edge for edge in fitting.even_edges(talk.length, count)]
    return [Span(*pair) for pair in pairwise(edges)]


def _vector(rows: Int16, span: Span) -> Whole:
    inputs = voice_check.with_margin(rows, span)[:, front_end.INPUTS]
    return np.asarray(model.load().voice.embed(inputs).vectors[0], np.float32)


def _speaker(vector: Whole) -> Speaker:
    return Speaker(vector, model.load().voice.closeness_to_cohort_q8(vector))


def _match(owner: Speaker, heard: Speaker, spoken: Span) -> Match:
    """The cosine, less part of what the cohort says that both voices get from anyone."""
    cosine_q8 = int(fixed.product(owner.vector, heard.vector, DOT_BOUND)) >> 12
    score_q8 = 2 * cosine_q8 - (heard.cohort_q8 + owner.cohort_q8) // 2
    features_q8 = {
        "voice": cosine_q8,
        "cohort_of_test": heard.cohort_q8,
        "cohort_of_owner": owner.cohort_q8,
    }
    return Match(score_q8, Reason.WRONG_VOICE, [*spoken], features_q8)
