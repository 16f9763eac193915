"""The one shipped file: front-end settings, both networks, the cohort and the calibration."""

import os
from functools import cache

from pocketsv import container, shipped
from pocketsv.features import logmel
from pocketsv.recipes.pocket import gain, layers
from pocketsv.recipes.pocket.back_end import BackEnd
from pocketsv.recipes.pocket.by_length import ByLength
from pocketsv.recipes.pocket.voice_encoder import VoiceEncoder

PATH = os.path.join(os.path.dirname(__file__), "model.bin")
KIND = "pocket model"


class ShippedModel:
    def __init__(self, data: bytes) -> None:
        with container.reading("the shipped model.bin", "reinstall pocketsv"):
            fields, arrays = container.unpack(data, KIND)
            if fields["front_end"] != logmel.SETTINGS:
                raise ValueError("it was trained on another front end")
        self.identity = container.checksum(data)
        parts = {name: layers.Layer(name, spec, arrays) for name, spec in fields["layers"].items()}
        self.phrase = [layer for name, layer in parts.items() if name.startswith("phrase")]
        # It was trained on speech that follows a pause, and trimmed audio has none.
        self.phrase_after_a_pause = layers.Run(self.phrase)
        self.phrase_after_a_pause.feed(gain.PAUSE)
        self.voice = VoiceEncoder(parts, arrays)
        self.usual_shape_db_q1 = arrays["usual_shape"]  # the mean spectrum of speech in general
        self.back_ends = {name: BackEnd(**each) for name, each in fields["back_ends"].items()}
        self.free_speech = {name: ByLength(**each) for name, each in fields["free_speech"].items()}


@cache
def load() -> ShippedModel:
    return ShippedModel(shipped.read(PATH))
