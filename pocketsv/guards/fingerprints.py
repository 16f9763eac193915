"""Coarse fingerprints, which say cheaply which few of many sketches are worth comparing.

A bit tells whether a band's energy is rising, so a copy keeps it through any colouring, and a new
take, whose timing differs, does not.
"""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pocketsv import cost
from pocketsv.arrays import Complexes, Floats
from pocketsv.features import sketches

_BANDS = 16
_BAND_EDGES = np.rint(np.geomspace(16, 124, _BANDS + 1) - 10).astype(int)  # 190 to 3,560 Hz
_RISE_FRAMES = 3
_MOST_FRAMES = sketches.MOST_SECONDS * sketches.RATE // sketches.HOP
MOST_BYTES = _MOST_FRAMES * _BANDS // 8
_MOST_OFFSET_FRAMES = 16  # between two findings of one phrase's start
_BATCH = 64  # bounds the memory


def fingerprint(spectra: Complexes) -> bytes:
    energy = np.add.reduceat(np.square(np.abs(spectra)), _BAND_EDGES, axis=1)[:, :-1]
    return np.packbits(energy[_RISE_FRAMES:] > energy[:-_RISE_FRAMES]).tobytes()


def similarities(new: bytes, known: Sequence[bytes]) -> list[float]:
    """How far each agrees with `new` beyond chance, at its best offset."""
    padded = np.pad(_signs([new])[0], ((_MOST_OFFSET_FRAMES,) * 2, (0, 0)))
    # Neighbouring frames overlap, so every other one is enough.
    windows = sliding_window_view(padded, (_MOST_FRAMES, _BANDS))[:, 0, ::2]
    shifted = windows.reshape(len(windows), -1)
    cost.charge(len(known) * shifted.size)
    best: list[float] = []
    for first in range(0, len(known), _BATCH):
        signs = _signs(known[first : first + _BATCH])[:, ::2]
        best += (signs.reshape(len(signs), -1) @ shifted.T).max(axis=1).tolist()
    return [agreement / (len(one) + 1) ** 0.5 for agreement, one in zip(best, known, strict=True)]


def _signs(packed: Sequence[bytes]) -> Floats:
    """(fingerprints, frames, bands) of 1 and -1, and of 0 past each one's end."""
    table = b"".join(one[:MOST_BYTES].ljust(MOST_BYTES, b"\0") for one in packed)
    bits = np.unpackbits(np.frombuffer(table, np.uint8)).reshape(len(packed), -1, _BANDS)
    frames = np.array([8 * len(one) // _BANDS for one in packed])
    inside = np.arange(_MOST_FRAMES) < frames[:, None]
    signs: Floats = ((2 * bits.view(np.int8) - 1) * inside[:, :, None]).astype(np.float32)
    return signs
