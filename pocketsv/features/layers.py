"""Causal int8 convolutions, the parts of both shipped networks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Ints, Whole

FRAMES_PER_BLOCK = 256  # bounds the temporaries
LOGIT_STEP_Q8 = 16  # speech-or-not and attention count sixteenths
TOP, BOTTOM, _ZERO = np.float32(127), np.float32(-127), np.float32(0)


class Layer:
    """floor((x @ weights + bias) / 2**shift), clipped to int8; whole numbers carried in float32."""

    def __init__(self, name: str, settings: Mapping[str, Any], arrays: Mapping[str, Ints]) -> None:
        self._taps, self._dilation, self.stride = (
            settings[k] for k in ("taps", "dilation", "stride")
        )
        self._residual: bool = settings["residual"]
        self._lowest = _ZERO if settings["relu"] else BOTTOM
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
        output.clip(self._lowest, TOP, output)
        if self._residual:
            output += rows[self.context :]
            output.clip(_ZERO, TOP, output)
        return output


class Run:
    """Layers in a row, each remembering the rows that its next output needs."""

    def __init__(self, layers: list[Layer]) -> None:
        """Before the first row there are zeros."""
        self._layers = layers
        self._held: list[Whole | None] = [None] * len(layers)

    def feed(self, rows: Whole) -> Whole:
        """Where a layer strides, an even number of rows, but for the last call."""
        for index, layer in enumerate(self._layers):
            if layer.context:
                held = self._held[index]
                if held is None:
                    held = np.zeros((layer.context, rows.shape[1]), np.float32)
                rows = np.concatenate((held, rows), dtype=np.float32)
                self._held[index] = rows[-layer.context :].copy()
            rows = layer(rows)
        return rows
