"""`pocket` without the phrase check: who is talking, whatever they say."""

from collections.abc import Mapping, Sequence

from pocketsv.arrays import Int16, Ints
from pocketsv.decision import Reason
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration, voice_check
from pocketsv.recipes.base import Match, Take
from pocketsv.recipes.encoded import Encoded
from pocketsv.recipes.voice_check import VoiceModel


class PocketFreeSpeech(Encoded[VoiceModel]):
    free_speech = True

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        versions = [take.rows for take in takes], self.echoes_of(takes)
        spans = [take.phrase for take in takes]
        return voice_check.train(*(voice_check.vectors(rows, spans) for rows in versions))

    def load(self, arrays: Mapping[str, Ints]) -> VoiceModel:
        return VoiceModel(arrays)

    def match(self, models: Sequence[VoiceModel], rows: Int16, spoken: Span) -> list[Match]:
        heard = voice_check.hear(rows, spoken)
        compared = (voice_check.compare(model, heard) for model in models)
        return [Match(_score_q8(terms), Reason.WRONG_VOICE, [*spoken], terms) for terms in compared]

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(calibration.load(self.name)["free_speech"], false_accept)


def _score_q8(terms_q8: Mapping[str, int]) -> int:
    """The cosine, less what the cohort says that both voices get from anyone."""
    return 2 * terms_q8["voice"] - terms_q8["cohort_of_test"] - terms_q8["cohort_of_owner"]
