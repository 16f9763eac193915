"""Causal int8 convolutions, the parts of both shipped networks. They step two frames at a time."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Ints, Whole

FRAMES_PER_BLOCK = 256  # bounds the temporaries
LOGIT_STEP_Q8 = 16  # speech-or-not and attention count sixteenths
TOP, BOTTOM, _ZERO = (np.array(limit, np.float32) for limit in (127, -127, 0))


class Layer:
    """floor((x @ weights + bias) / 2**shift), clipped to int8; whole numbers carried in float32."""

    def __init__(self, name: str, settings: Mapping[str, Any], arrays: Mapping[str, Ints]) -> None:
        taps, dilation = settings["taps"], settings["dilation"]
        self._residual: bool = settings["residual"]
        self._lowest = _ZERO if settings["relu"] else BOTTOM
        weights, bias = arrays[f"{name}.weights"], arrays[f"{name}.bias"]
        self.lead: Whole = np.zeros(((taps - 1) * dilation, len(weights) // taps), np.float32)
        self._tapped = np.arange(FRAMES_PER_BLOCK // 2)[:, None] + np.arange(taps) * dilation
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
        """`rows` begin with as many earlier ones as `lead` has."""
        taps, context = rows, len(self.lead)
        if context:
            count = len(rows) - context
            taps = rows.take(self._tapped[:count], axis=0).reshape(count, -1)
        output = fixed.product(taps, self._weights(), self._bound)
        output += self._bias
        np.floor(output, output)
        if self._residual:
            output += rows[context:]
        return output.clip(self._lowest, TOP, output)


class Run:
    """Layers in a row, each remembering the rows that its next output needs."""

    def __init__(self, layers: list[Layer]) -> None:
        self._layers, self._held = layers, [layer.lead for layer in layers]

    def copy(self) -> "Run":
        """One that goes on from here, and leaves this one as it is."""
        other = Run(self._layers)
        other._held = self._held.copy()
        return other

    def feed(self, frames: Whole) -> Whole:
        """A row for each pair of frames, of which there are at most FRAMES_PER_BLOCK."""
        rows = frames.reshape(len(frames) // 2, -1)
        for index, (layer, held) in enumerate(zip(self._layers, self._held, strict=True)):
            if len(held):
                rows = np.concatenate((held, rows))
                self._held[index] = rows[-len(held) :].copy()
            rows = layer(rows)
        return rows
