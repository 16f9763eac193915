"""The shipped int8 encoder: causal convolutions from log-mel frames to phrase and voice."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from pocketsv import container, fixed, shipped
from pocketsv.arrays import Floats, Int16, Ints, Whole
from pocketsv.features import frames, logmel, spectrum

FILE = "encoder.bin"
DELAY = 4  # the network answers for a 20 ms frame this many frames later
PHRASE_SIZE, VOICE_SIZE = 32, 128
PHRASE_LENGTH, VOICE_LENGTH, COHORT_LENGTH = 200, 1024, 512
LOGIT_STEP_Q8 = 16  # speech-or-not and attention count sixteenths
# Columns of a frame, after its level.
SPEECH, PHRASE, TRUNK = 1, slice(2, 2 + PHRASE_SIZE), slice(2 + PHRASE_SIZE, None)
_FRAMES_PER_BLOCK = 256  # bounds the temporaries
_TOP, _BOTTOM, _ZERO = np.float32(127), np.float32(-127), np.float32(0)


class Layer:
    """floor((x @ weights + bias) / 2**shift), clipped to int8; whole numbers carried in float32."""

    def __init__(self, name: str, settings: Mapping[str, Any], arrays: Mapping[str, Ints]) -> None:
        self._taps, self._dilation, self.stride = (
            settings[k] for k in ("taps", "dilation", "stride")
        )
        self._residual: bool = settings["residual"]
        self._lowest = _ZERO if settings["relu"] else _BOTTOM
        self.context: int = (self._taps - 1) * self._dilation
        weights, bias = arrays[f"{name}.weights"], arrays[f"{name}.bias"]
        self._bound = len(weights) * 127 * 127 + int(np.abs(bias).max())
        # A power of two for each output costs no exactness, so the shift rides in the weights.
        self._scale = np.ldexp(np.float32(1), -arrays[f"{name}.shift"])
        self._bias = bias.astype(np.float32) * self._scale
        self._int8, self._has_run = weights, False
        self._carried: Whole | None = None

    def _weights(self) -> Whole:
        """Floats take four times the memory, so a process that runs this only once keeps none."""
        if (weights := self._carried) is None:
            weights = self._int8.astype(np.float32)
            weights *= self._scale
            if self._has_run:
                self._carried = weights
            self._has_run = True
        return weights

    def __call__(self, rows: Whole) -> Whole:
        """`rows` begin with `context` earlier ones."""
        count = len(rows) - self.context
        taps = rows
        if self._taps > 1:
            firsts = range(0, self.context + 1, self._dilation)
            taps = np.concatenate([rows[at : at + count : self.stride] for at in firsts], axis=1)
        output = fixed.product(taps, self._weights(), self._bound)
        output += self._bias
        np.floor(output, output)
        output.clip(self._lowest, _TOP, output)
        if self._residual:
            output += rows[self.context :]
            output.clip(_ZERO, _TOP, output)
        return output


class _Run:
    """Layers in a row, each remembering the rows that its next output needs."""

    def __init__(self, layers: list[Layer], steady: bool = False) -> None:
        """Before the first row there are zeros, or with `steady`, that row for ever."""
        self._layers, self._steady = layers, steady
        self._held: list[Whole | None] = [None] * len(layers)

    def feed(self, rows: Whole) -> Whole:
        """An even number of rows, but for the last call."""
        for index, layer in enumerate(self._layers):
            if layer.context:
                held = self._held[index]
                if held is None:
                    held = rows[:1].repeat(layer.context, axis=0) * self._steady
                rows = np.concatenate((held, rows), dtype=np.float32)
                self._held[index] = rows[-layer.context :].copy()
            rows = layer(rows)
        return rows


class Encoder:
    def __init__(self, data: bytes) -> None:
        with container.reading(f"the shipped {FILE}", "reinstall pocketsv"):
            fields, arrays = container.unpack(data, "encoder")
        self.identity = container.checksum(data)
        layers = {name: Layer(name, spec, arrays) for name, spec in fields["layers"].items()}
        self.trunk, self.phrase, self._voice = (
            [layer for name, layer in layers.items() if name.startswith(part)]
            for part in ("trunk", "phrase", "voice")
        )
        self._attention, self._embedding = layers["attention"], layers["embedding"]
        self._least_variance_q16 = arrays["pooled.least"].astype(np.int64) ** 2
        self._pooled_centre_q8 = arrays["pooled.centre"].copy()
        self._pooled_gain_q16 = arrays["pooled.gain"].astype(np.int64)
        self.cohort: Whole = arrays["cohort"].astype(np.float32)  # (VOICE_SIZE, voices)
        self.columns = PHRASE.stop + len(arrays["trunk.0.bias"])

    def voice_features(self, rows: Int16) -> tuple[Whole, Ints]:
        """For every second frame: voice features, and the attention that they deserve, in q8."""
        run = _Run(self._voice, steady=True)
        blocks = range(0, len(rows), _FRAMES_PER_BLOCK)
        features = np.concatenate(
            [run.feed(rows[at : at + _FRAMES_PER_BLOCK, TRUNK]) for at in blocks]
        )
        logits_q8 = self._attention(features)[:, 0].astype(np.int32) * LOGIT_STEP_Q8
        return features, fixed.sigmoid_q8(logits_q8) + 1

    def embed(self, features: Whole, weights_q8: Ints) -> Ints:
        """For each row of weights, (spans, frames), a voice vector of VOICE_LENGTH."""
        bound = (len(features) * 127 * 127) << 9
        total = weights_q8.sum(axis=1, dtype=np.int64)[:, None]
        firsts = fixed.product(weights_q8, features, bound >> 6).astype(np.int64)
        squares = fixed.product(weights_q8, features * features, bound).astype(np.int64)
        mean_q8 = (firsts << 8) // total
        deviation_q8 = fixed.square_root(
            np.maximum((squares << 16) // total - mean_q8**2, self._least_variance_q16)
        )
        pooled_q8 = np.concatenate((mean_q8, deviation_q8), axis=1)
        standard = ((pooled_q8 - self._pooled_centre_q8) * self._pooled_gain_q16 + (1 << 15)) >> 16
        embedding = self._embedding(standard.astype(np.float32).clip(_BOTTOM, _TOP))
        return fixed.rescale(embedding, VOICE_LENGTH)


@cache
def load() -> Encoder:
    return Encoder(shipped.read(FILE))


class EncoderFrontEnd:
    """A frame each 20 ms: level, speech-or-not, phrase vector, and the trunk's own output."""

    def __init__(self, rate: int, encoder: Encoder) -> None:
        self._bands = spectrum.BandStream(logmel.filter_bank(rate))
        self._gain = logmel.Gain()
        self._trunk, self._phrase = _Run(encoder.trunk), _Run(encoder.phrase)
        self._columns = encoder.columns
        self._unpaired = np.empty((0, logmel.BANDS), np.int16)
        self._levels: Ints = np.full(DELAY, frames.SILENT_DB_Q2, np.int32)
        self._early = DELAY  # outputs still to come that belong before the audio began

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        return self.feed_bands(logmel.to_db_q1(self._bands.feed(samples)), last)

    def feed_bands(self, bands_db_q1: Int16, last: bool = False) -> Int16:
        parts = [self._unpaired, bands_db_q1]
        if last:
            parts.append(np.full((2 * DELAY, logmel.BANDS), logmel.SILENT_DB_Q1, np.int16))
        bands_db_q1 = np.concatenate(parts)
        count = len(bands_db_q1) // 2
        self._unpaired = bands_db_q1[2 * count :]
        output = np.empty((count, self._columns), np.int16)
        for first in range(0, count, _FRAMES_PER_BLOCK):
            rows = output[first : first + _FRAMES_PER_BLOCK]
            self._encode(bands_db_q1[2 * first : 2 * (first + len(rows))], rows)
        early, self._early = self._early, max(self._early - count, 0)
        return output[early:]

    def _encode(self, bands_db_q1: Int16, rows: Int16) -> None:
        levels = np.concatenate((self._levels, logmel.level_db_q2(bands_db_q1[::2])))
        rows[:, frames.LEVEL], self._levels = levels[:-DELAY], levels[-DELAY:]
        rows[:, TRUNK] = trunk = self._trunk.feed(self._gain.feed(bands_db_q1))
        head = self._phrase.feed(trunk)
        rows[:, SPEECH] = head[:, -1]
        rows[:, PHRASE] = (
            fixed.rescale(head[:, :-1], PHRASE_LENGTH).astype(np.float32).clip(_BOTTOM, _TOP)
        )
