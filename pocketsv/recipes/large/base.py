"""What `large`'s password and free-speech forms share. Each frame carries its own samples."""

import hashlib
from functools import lru_cache

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.audio.sound import Sound
from pocketsv.features import logmel
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Model
from pocketsv.recipes.large import model_file, network
from pocketsv.recipes.pocket.base import PocketFrames

FEATURE = "large_voice"
FRAME_SAMPLES = network.RATE * logmel.FRAME_MS // 1000
SAMPLES = slice(-FRAME_SAMPLES, None)  # columns of a frame
# Spans grow to this grid. People who share a phrase then mostly share one run of the network.
_GRID_FRAMES = 5


class LargeFrames(PocketFrames[Model]):
    """Only whole recordings carry samples. A stream's frames serve to spot, and never to score."""

    name = "large"

    def shipped_models(self) -> tuple[str, ...]:
        return (*super().shipped_models(), model_file.find())

    def make_ready(self) -> None:
        network.load()

    def frames_of(self, sound: Sound) -> Int16:
        return self._with_samples(super().frames_of(sound), sound, 0)

    def frames_of_attempt(self, sound: Sound) -> tuple[Int16, int]:
        rows, lead_ms = super().frames_of_attempt(sound)
        return self._with_samples(rows, sound, lead_ms), lead_ms

    def embed(self, rows: Int16, span: Span) -> Ints:
        assert rows.shape[1] > FRAME_SAMPLES, "these frames are a stream's"
        start, stop = span.start - span.start % _GRID_FRAMES, span.stop + -span.stop % _GRID_FRAMES
        samples = rows[start:stop, SAMPLES].ravel()
        network.charge(len(samples))  # even if it is known, so that budgets are for the worst case
        found = _recent(hashlib.sha256(samples.data).digest())
        if not found:
            found.append(network.load().embed(samples))
        return found[0]

    def _with_samples(self, rows: Int16, sound: Sound, lead_ms: int) -> Int16:
        self.make_ready()  # so that a missing model is an error whatever was said
        samples = np.zeros(len(rows) * FRAME_SAMPLES, np.int16)
        if len(heard := sound.between(-lead_ms, len(rows) * self.frame_ms - lead_ms).samples):
            resampled = Sound(heard, sound.rate).resampled(network.RATE)
            room = samples[max(lead_ms, 0) * network.RATE // 1000 :][: len(resampled.samples)]
            room[:] = resampled.to_int16()[: len(room)] if len(room) else ()
        return np.hstack((rows, samples.reshape(-1, FRAME_SAMPLES)))


@lru_cache(maxsize=16)
def _recent(digest: bytes) -> list[Ints]:
    """A place for the vector of samples with that digest: `listen` scores a phrase twice."""
    return []
