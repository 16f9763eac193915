"""A password, with CAM++'s cosine among the voice's score features."""

from collections.abc import Mapping, Sequence

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Take
from pocketsv.recipes.large import network
from pocketsv.recipes.large.base import FEATURE, LargeFrames
from pocketsv.recipes.pocket import voice_check
from pocketsv.recipes.pocket.password import Pocket, PocketModel
from pocketsv.recipes.pocket.voice_encoder import DOT_BOUND


class LargeVoiceModel(voice_check.VoiceModel):
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        super().__init__(arrays)
        self.large_vector = voice_check.stored_vectors(arrays[FEATURE], 1, network.SIZE)[0]


class Large(LargeFrames[PocketModel], Pocket):
    def train_voice(self, takes: Sequence[Take], in_rooms: Sequence[Int16]) -> dict[str, Ints]:
        vectors = [self.embed(take.rows, take.phrase) for take in takes]
        # Every other one, since CAM++ is most of what an enrolment costs.
        vectors += [self.embed(in_rooms[n], takes[n].phrase) for n in range(0, len(takes), 2)]
        mean = fixed.rescale(np.sum(vectors, axis=0)[None], network.LENGTH).astype(np.int16)
        return super().train_voice(takes, in_rooms) | {FEATURE: mean}

    def load(self, arrays: Mapping[str, Ints]) -> PocketModel:
        return super().load(arrays)._replace(voice=LargeVoiceModel(arrays))

    def voice_features_q8(self, owner: PocketModel, rows: Int16, said: Span) -> dict[str, int]:
        assert isinstance(owner.voice, LargeVoiceModel)
        cosine_q20 = fixed.product(owner.voice.large_vector, self.embed(rows, said), DOT_BOUND)
        return super().voice_features_q8(owner, rows, said) | {FEATURE: int(cosine_q20) >> 12}
