"""The replay guard: an attempt is checked against every recording that the store remembers."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.features import sketches
from pocketsv.guards import fingerprints
from pocketsv.storage.replay_memory import ACCEPTED, REFUSED, TAKE, Remembered

# For each voiceprint. Each origin has room of its own, so failures cannot push accepts out.
KEPT = {TAKE: limits.TAKES, ACCEPTED: 16, REFUSED: 8}
USUAL_ENTRIES = limits.KEPT_TAKES + KEPT[ACCEPTED] + KEPT[REFUSED]
_DIGEST_ALLOWANCE_BYTES = 1 << 18  # some 4,000 accepts; they are kept past it too
MEMORY_BYTES = (
    USUAL_ENTRIES * (sketches.MOST_BYTES + fingerprints.MOST_BYTES + 100) + _DIGEST_ALLOWANCE_BYTES
)
# A room blurs a fingerprint, so the claimed voiceprint's sketches are all compared. Of the rest,
# only those with the best fingerprints are: time and false alarms must not grow with the household.
_COMPARED, _COMPARED_AT_ANY_SPEED = 6, 3
# The second is higher because a speed is picked that makes the two look alike.
_LIKENESS, _LIKENESS_AT_ANY_SPEED = 12.0, 16.0


@dataclass(frozen=True)
class Trace:
    phrase: Sound
    fingerprint: bytes
    sketch: bytes
    digests: tuple[int, ...]

    def as_entry(self, origin: str) -> Remembered:
        return Remembered(origin, self.fingerprint, self.sketch)


def trace_of(phrase: Sound, whole: Sound) -> Trace:
    """The digest of every sample holds even if a later model finds the phrase elsewhere."""
    exact = zlib.crc32(np.ascontiguousarray(whole.samples).data) << 31 ^ len(whole.samples)
    spectra = sketches.spectrogram(phrase)
    digests = (sketches.digest(phrase), exact)
    return Trace(phrase, fingerprints.fingerprint(spectra), sketches.sketch(spectra), digests)


def is_copy(trace: Trace, own: Iterable[Remembered], everyones: Iterable[Remembered]) -> bool:
    """`own` is the part of `everyones` that belongs to the voiceprint which the attempt fits."""
    if not trace.sketch:
        return False
    entries = [entry for entry in everyones if entry.fingerprint]
    similarities = fingerprints.similarities(trace.fingerprint, [e.fingerprint for e in entries])
    ranked = [entries[index].sketch for index in np.argsort(similarities)[::-1]]
    own = [entry for entry in own if entry.sketch]
    compared = {*(entry.sketch for entry in own), *ranked[:_COMPARED]}
    if sketches.likeness(trace.sketch, list(compared)) > _LIKENESS:
        return True
    # Format 1 kept no fingerprints to rank by, so its newest own ones that got in are tried.
    unranked = [e.sketch for e in own if not e.fingerprint and e.origin != REFUSED]
    if not (candidates := ranked[:_COMPARED_AT_ANY_SPEED] + unranked[-KEPT[ACCEPTED] :]):
        return False
    likeliest, speed = sketches.likeliest_speed(trace.sketch, candidates)
    undone = sketches.of(sketches.slowed(trace.phrase, speed))
    return sketches.likeness(undone, [likeliest]) > _LIKENESS_AT_ANY_SPEED


def merged(memory: Sequence[Remembered], takes: Sequence[Remembered]) -> list[Remembered]:
    """A voiceprint's memory, oldest first, once `takes` are its takes.

    Takes that are no longer enrolled would still get in, so they are kept as accepted ones.
    """
    entries = [replace(e, origin=ACCEPTED) if e.origin == TAKE else e for e in memory]
    entries += takes
    distinct = list({entry.sketch: entry for entry in entries}.values())
    return [
        entry
        for origin, room in KEPT.items()
        for entry in [entry for entry in distinct if entry.origin == origin][-room:]
    ]


def is_well_formed(entry: Remembered) -> bool:
    return (
        entry.origin in KEPT
        and len(entry.sketch) <= sketches.MOST_BYTES
        and len(entry.fingerprint) <= fingerprints.MOST_BYTES
    )
