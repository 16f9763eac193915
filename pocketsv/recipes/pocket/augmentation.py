"""Enrolment takes as they would sound from across a room."""

from functools import lru_cache

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.features import rooms
from pocketsv.features.draws import Draws

_RATE = 16000  # the encoder hears no more
# Seconds of decay, the direct path in dB, and the signal-to-noise ratio in dB: one for each take.
_ROOMS = ((0.6, -3, 14), (0.3, 3, 20), (0.8, 0, 16), (0.4, -4, 12), (0.5, 2, 17))


def across_a_room(sound: Sound, take: int) -> Sound:
    samples, rate = sound.resampled(min(sound.rate, _RATE))
    response, noise = _room(rate, take % len(_ROOMS))
    heard = rooms.reverberate(samples - samples.mean(), response)
    heard += np.resize(noise, len(heard)) * heard.std()
    return Sound(heard, rate)


@lru_cache(maxsize=2 * len(_ROOMS))
def _room(rate: int, number: int) -> tuple[Floats, Floats]:
    decay_seconds, direct_db, snr_db = _ROOMS[number]
    rng = Draws(number)
    noise = rooms.coloured_noise(rng, rate, rate, slope=0.2 + 0.15 * number)
    return rooms.room_response(rng, rate, decay_seconds, direct_db), noise * np.float32(
        10 ** (-snr_db / 20)
    )
