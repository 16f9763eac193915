"""Takes that are one recording. Their voiceprint would know nothing of how its owner varies."""

from collections.abc import Sequence

import numpy as np

from pocketsv import cost
from pocketsv.audio.sound import Sound
from pocketsv.engine.take_checks import Fault
from pocketsv.features import sketches
from pocketsv.recipes.base import Take

_LIKENESS = 24.0  # twice what the replay guard asks, since every take meets every other
_CORRELATION = 0.7


def first_copy(stored: Sequence[Take], takes: Sequence[Take]) -> Fault | None:
    phrases = [sketches.opening(take.recording.phrase()) for take in (*stored, *takes)]
    sketched = list(map(sketches.of, phrases))
    for index in range(max(len(stored), 1), len(phrases)):
        likeliest, speed = sketches.likeliest_speed(sketched[index], sketched[:index])
        original = sketched.index(likeliest)
        slowed = sketches.slowed(phrases[index], speed)
        if any(
            sketches.likeness(sketch, [likeliest]) > _LIKENESS
            and _correlation(each, phrases[original]) > _CORRELATION
            for each, sketch in ((phrases[index], sketched[index]), (slowed, sketches.of(slowed)))
        ):
            number = original - len(stored) + 1
            which = f"take {number}" if number > 0 else "a take that is enrolled already"
            return Fault(index - len(stored), f"is a copy of {which}: say it afresh for each take")
    return None


def _correlation(one: Sound, other: Sound) -> float:
    """At the best delay and phase. Sketches also agree where only the noise behind is repeated."""
    size = 2 * sketches.MOST_SECONDS * sketches.RATE
    starts = (sound.between(0, 1000 * sketches.MOST_SECONDS) for sound in (one, other))
    first, second = (np.diff(sound.samples) for sound in starts)
    cost.charge_fft(size, 4)
    analytic = np.fft.ifft(np.fft.rfft(first, size) * np.fft.rfft(second, size).conj(), size)
    return float(2 * np.abs(analytic).max() / (np.linalg.norm(first) * np.linalg.norm(second)))
