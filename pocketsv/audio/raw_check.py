"""Tells when raw PCM is plainly not in its stated format.

Read rightly, a vowel changes little from one sample to the next. So the stated format is wrong when
another one makes the same bytes far smoother, block after block.
"""

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio import pcm, sound
from pocketsv.audio.source import BLOCK_MS
from pocketsv.errors import AudioError

_EXAMINED_FRAMES = 960  # of each block; whole frames in every format
_QUIET_STEP = 2e-4  # of full scale: such a block is not worth examining
_RANDOM_STEP = 0.55  # random bytes step by two thirds of full scale
_SMOOTH, _SMOOTHER = 0.15, 3.0
_DOUBTS, _PROOFS, _FIRST_BLOCKS = 3, 10, 30  # blocks


class RawCheck:
    def __init__(self, layout: pcm.Layout, source: str) -> None:
        self._layout, self._source = layout, source
        self._doubts = self._proofs = 0
        self._first_steps: list[float] = []

    def feed(self, data: bytes) -> None:
        """Whole frames, in order."""
        frame_bytes = self._layout.frame_bytes
        for start in range(0, len(data), self._layout.rate * BLOCK_MS // 1000 * frame_bytes):
            if self._proofs < _PROOFS:
                self._examine(data[start : start + _EXAMINED_FRAMES * frame_bytes])

    def _examine(self, data: bytes) -> None:
        stated = self._layout.decode(data)
        if not sound.is_finite(stated):
            raise self._error(self._smoothest_other(data)[1])
        if len(stated) < _EXAMINED_FRAMES // 2:
            return
        steps = np.abs(np.diff(stated, axis=0)).mean(axis=0)
        if steps.max() < _QUIET_STEP or self._is_more_of_the_same(float(steps.max())):
            return
        own, (other, layout) = _roughness(stated), self._smoothest_other(data)
        if other < _SMOOTH and own > _SMOOTHER * other:
            if layout and layout.channels == 1 and _comes_in_pairs(layout.decode(data)[:, 0]):
                layout = layout._replace(channels=2)
            self._doubt(layout)
        elif self._layout.channels == 1 and own < _SMOOTH and _comes_in_pairs(stated[:, 0]):
            self._doubt(self._layout._replace(channels=2))
        elif own < _SMOOTH:
            self._proofs += 1
        elif steps.min() > _RANDOM_STEP and np.abs(stated).max() <= 1:
            self._doubt(None)

    def _is_more_of_the_same(self, step: float) -> bool:
        """A room's noise proves nothing, and a small board cannot examine it for ever."""
        if len(self._first_steps) < _FIRST_BLOCKS:
            self._first_steps.append(step)
            return False
        return step < 2 * float(np.median(self._first_steps))

    def _doubt(self, likelier: pcm.Layout | None) -> None:
        self._doubts += 1
        if self._doubts >= _DOUBTS and self._doubts > self._proofs:
            raise self._error(likelier)

    def _smoothest_other(self, data: bytes) -> tuple[float, pcm.Layout | None]:
        stated = self._layout
        others = [stated._replace(format=name) for name in pcm.FORMATS if name != stated.format]
        if stated.channels == 1:
            others += [pcm.Layout(stated.rate, 2, name) for name in (stated.format, "FLOAT_LE")]
        found = [(_roughness(other.decode(data)), other) for other in others]
        least = min(roughness for roughness, _ in found)
        # Formats that read the same top bytes tie, and the commoner is listed first.
        return least, next((o for r, o in found if r <= 1.1 * least < _SMOOTH), None)

    def _error(self, likelier: pcm.Layout | None) -> AudioError:
        stated = self._layout
        advice = "give the recorder's own --format and --channels"
        if likelier:
            advice += f", perhaps --format {likelier.format} --channels {likelier.channels}"
        return AudioError(
            f"{self._source} is not {stated.channels}-channel {stated.format} audio: {advice}"
        )


def _roughness(samples: Floats) -> float:
    """1 less the correlation of neighbouring samples, in the smoothest channel that varies."""
    if not sound.is_finite(samples):
        return np.inf
    wide = samples.astype(np.float64)
    power, step_power = wide.var(axis=0), np.square(np.diff(wide, axis=0)).mean(axis=0)
    varies = np.count_nonzero(np.diff(wide, axis=0), axis=0) > len(wide) // 4
    return float((step_power[varies] / (2 * power[varies])).min(initial=np.inf))


def _comes_in_pairs(samples: Floats) -> bool:
    """As two like channels do when they are read as one."""
    step_power = np.square(np.diff(samples.astype(np.float64)))
    return bool(step_power[1::2].mean() > 2 * _SMOOTHER * step_power[::2].mean())
