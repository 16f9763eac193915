"""The shipped int8 encoder, and its front end, which runs the phrase network on every frame."""

from functools import cache

import numpy as np

from pocketsv import container, fixed, shipped
from pocketsv.arrays import Floats, Int16
from pocketsv.features import frames, layers, logmel
from pocketsv.features.voice_encoder import VoiceEncoder

FILE = "encoder.bin"
DELAY = 4  # the phrase network answers for a pair of frames this many frames later
PHRASE_SIZE, PHRASE_LENGTH = 32, 200
# Columns of a frame, after its level.
SPEECH, PHRASE, INPUTS = 1, slice(2, 2 + PHRASE_SIZE), slice(2 + PHRASE_SIZE, None)
_SILENCE_DB_Q1 = np.full((DELAY + 1, logmel.BANDS), logmel.SILENT_DB_Q1, np.int16)


class Encoder:
    def __init__(self, data: bytes) -> None:
        with container.reading(f"the shipped {FILE}", "reinstall pocketsv"):
            fields, arrays = container.unpack(data, "encoder")
        self.identity = container.checksum(data)
        parts = {name: layers.Layer(name, spec, arrays) for name, spec in fields["layers"].items()}
        self.phrase = [layer for name, layer in parts.items() if name.startswith("phrase")]
        self.voice = VoiceEncoder(parts, arrays)


@cache
def load() -> Encoder:
    return Encoder(shipped.read(FILE))


class EncoderFrontEnd:
    """A frame each 20 ms: level, speech-or-not, phrase vector, and the networks' own input."""

    def __init__(self, rate: int, encoder: Encoder, lead: int = 0) -> None:
        self._bands, self._gain = logmel.band_stream(rate, lead), logmel.Gain()
        self._phrase = layers.Run(encoder.phrase)
        self._unpaired = _SILENCE_DB_Q1[:0]
        self._unanswered = np.empty((0, INPUTS.start + logmel.INPUTS), np.int16)

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        return self.feed_bands(logmel.to_db_q1(self._bands.feed(samples)), last)

    def feed_bands(self, bands_db_q1: Int16, last: bool = False) -> Int16:
        held, width = self._unanswered.shape
        heard = held + len(self._unpaired) + len(bands_db_q1)
        after_db_q1 = _SILENCE_DB_Q1 if last else _SILENCE_DB_Q1[:0]
        bands_db_q1 = np.concatenate((self._unpaired, bands_db_q1, after_db_q1))
        paired = len(bands_db_q1) // 2 * 2
        bands_db_q1, self._unpaired = bands_db_q1[:paired], bands_db_q1[paired:].copy()
        rows = np.empty((held + paired, width), np.int16)
        rows[:held] = self._unanswered
        for first in range(0, paired, layers.FRAMES_PER_BLOCK):
            self._encode(bands_db_q1[first : first + layers.FRAMES_PER_BLOCK], rows, held + first)
        self._unanswered = rows[-DELAY:].copy()
        return rows[:-DELAY][:heard]

    def _encode(self, bands_db_q1: Int16, rows: Int16, first: int) -> None:
        stop = first + len(bands_db_q1)
        rows[first:stop, INPUTS] = inputs = self._gain.feed(bands_db_q1)
        rows[first:stop, frames.LEVEL] = self._gain.level_db_q2
        answered = rows[max(first - DELAY, 0) : max(stop - DELAY, 0)]
        head = self._phrase.feed(inputs).reshape(len(inputs), -1)[len(inputs) - len(answered) :]
        answered[:, SPEECH] = head[:, -1]
        phrase = fixed.rescale(head[:, :-1], PHRASE_LENGTH).astype(np.float32)
        answered[:, PHRASE] = phrase.clip(layers.BOTTOM, layers.TOP, phrase)
