"""`pocket` without the phrase check: who is talking, whatever they say."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

from pocketsv.arrays import Int16, Ints
from pocketsv.decision import Reason
from pocketsv.features.speech import Span
from pocketsv.models import fitting
from pocketsv.recipes import calibration, voice_check
from pocketsv.recipes.base import Match, Take
from pocketsv.recipes.encoded import Encoded
from pocketsv.recipes.voice_check import VoiceModel

_PIECE_FRAMES = 150  # a long take is heard in pieces about as long as a test


class PocketFreeSpeech(Encoded[VoiceModel]):
    free_speech = True

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        pieces = [
            (take.rows, echo, span)
            for take, echo in zip(takes, self.echoes_of(takes), strict=True)
            for span in _pieces(take.phrase)
        ]
        near, far, spans = zip(*pieces, strict=True)
        return voice_check.train(voice_check.vectors(near, spans), voice_check.vectors(far, spans))

    def load(self, arrays: Mapping[str, Ints]) -> VoiceModel:
        return VoiceModel(arrays)

    def match(self, models: Sequence[VoiceModel], rows: Int16, spoken: Span) -> list[Match]:
        heard = voice_check.hear(rows, spoken)
        compared = (voice_check.compare(model, heard) for model in models)
        return [Match(_score_q8(terms), Reason.WRONG_VOICE, [*spoken], terms) for terms in compared]

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(calibration.load(self.name)["free_speech"], false_accept)


def _pieces(talk: Span) -> list[Span]:
    count = max(round(talk.length / _PIECE_FRAMES), 1)
    edges = [talk.start + edge for edge in fitting.even_edges(talk.length, count)]
    return [Span(*pair) for pair in pairwise(edges)]


def _score_q8(terms_q8: Mapping[str, int]) -> int:
    """The cosine, less part of what the cohort says that both voices get from anyone."""
    return 2 * terms_q8["voice"] - (terms_q8["cohort_of_test"] + terms_q8["cohort_of_owner"]) // 2
