"""Enrolment takes as they would sound from across a room, with noise."""

from functools import lru_cache

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.features import rooms

# Seconds of decay, the direct path in dB, and the signal-to-noise ratio in dB: one for each take.
_ROOMS = ((0.6, -3, 14), (0.3, 3, 20), (0.8, 0, 16), (0.4, -4, 12), (0.5, 2, 17))


def of(sound: Sound, take: int) -> Floats:
    response, noise = _room(sound.rate, take % len(_ROOMS))
    heard = rooms.reverberate(sound.samples - sound.samples.mean(), response)
    return np.asarray(heard + np.resize(noise, len(heard)) * heard.std(), np.float32)


@lru_cache(maxsize=2 * len(_ROOMS))
def _room(rate: int, number: int) -> tuple[Floats, Floats]:
    decay_seconds, direct_db, snr_db = _ROOMS[number]
    rng = np.random.default_rng(number)
    noise = rooms.coloured_noise(rng, rate, rate, slope=0.2 + 0.15 * number)
    return rooms.room_response(rng, rate, decay_seconds, direct_db), noise * 10 ** (-snr_db / 20)
