"""What may be done to a recording without changing the decision, and what must change it."""

from collections.abc import Callable, Iterator

import numpy as np

from pocketsv.audio.sound import Sound
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features import rooms
from tools import conditions, corpora, faults
from tools.reports.pages import percent, write_table
from tools.reports.pocket import enrolled, run
from tools.training.corpus import RATE


def owners(name: str, most_take: int = 5) -> Iterator[tuple[Voiceprint, Sound]]:
    """Each voiceprint with each of its owner's clean tests."""
    voiceprints = {(row.speaker, row.phrase): made for row, made in enrolled(name).items()}
    for row in conditions.clean(corpora.passwords(name)):
        if (
            not row.enrols
            and corpora.take_number(row) <= most_take
            and (made := voiceprints.get((row.speaker, row.phrase)))
        ):
            yield made, corpora.load(row)


def surrounded(sound: Sound, seconds: float) -> Sound:
    """In noise with the spectrum of the recording's own quietest moments."""
    steps = sound.samples[: len(sound.samples) // 512 * 512].reshape(-1, 512)
    quiet = steps[np.argsort(steps.var(axis=1))[: len(steps) // 5]] * np.hanning(512)
    amplitude = np.sqrt(np.mean(np.abs(np.fft.rfft(quiet)) ** 2, axis=0) / 192)
    noise = rooms.coloured_noise(np.random.default_rng(0), RATE, 2 * round(seconds * RATE), 0)
    gains = np.interp(np.fft.rfftfreq(len(noise)), np.fft.rfftfreq(512), amplitude)
    before, after = np.split(np.fft.irfft(np.fft.rfft(noise) * gains).astype(np.float32), 2)
    return Sound(np.concatenate((before, sound.samples, after)), RATE)


def _in_dither(sound: Sound) -> Sound:
    before, after = np.random.default_rng(0).normal(0, 1e-5, (2, 5 * RATE)).astype(np.float32)
    return Sound(np.concatenate((before, sound.samples, after)), RATE)


def _cut(
    start_of: Callable[[float, float], float], stop_of: Callable[[float, float], float]
) -> Callable[[Voiceprint, Sound], Sound]:
    """By where the phrase was found: the end-pointer may take in a second of other sound."""

    def cut(made: Voiceprint, sound: Sound) -> Sound:
        edges = scoring.score(made, sound).state_edges
        phrase = 1000 * edges[0], 1000 * edges[-1]
        return sound.between(int(start_of(*phrase)), int(stop_of(*phrase)))

    return cut


HARMLESS: dict[str, Callable[[Sound], Sound]] = {
    "40 dB quieter": lambda sound: Sound(sound.samples / 100, RATE),
    "At 44.1 kHz": lambda sound: sound.resampled(44100),
    "At 48 kHz": lambda sound: sound.resampled(48000),
    "5 s of zeros either side": lambda sound: Sound(np.pad(sound.samples, 5 * RATE), RATE),
    "5 s of its room's noise either side": lambda sound: surrounded(sound, 5),
    "5 s of dithered silence either side": _in_dither,
    # Those are whole frames, and these are not.
    "1.23 s of zeros either side": lambda sound: Sound(np.pad(sound.samples, 123 * 160), RATE),
    "0.777 s of its room's noise either side": lambda sound: surrounded(sound, 0.777),
}
CUTS = {
    "First 100 ms missing": _cut(lambda a, _: a + 100, lambda *_: 1e6),
    "Last 100 ms missing": _cut(lambda *_: 0, lambda _, b: b - 100),
    "First half alone": _cut(lambda *_: 0, lambda a, b: (a + b) / 2),
    "Last half alone": _cut(lambda a, b: (a + b) / 2, lambda *_: 1e6),
}
TRIMS: dict[str, Callable[[Sound], Sound]] = {
    "to the speech": lambda sound: sound.between(*conditions.phrase_ms(sound)),
    "at a fiftieth of the peak": lambda sound: faults.trimmed_at(sound, 1 / 50),
}


def changed_by_trimming(name: str, trim: Callable[[Sound], Sound]) -> tuple[float, float]:
    """The shares of owners' decisions that change when the takes are trimmed, and the tests."""
    takes = [row for row in corpora.passwords(name) if row.enrols]
    from_trimmed = run(takes, lambda row: trim(corpora.load(row))).voiceprints
    twins = {id(made): from_trimmed[owner] for owner, made in enrolled(name).items()}
    accepted = np.array(
        [
            [scoring.verify(*pair).accepted for pair in ((made, s), (twin, s), (made, trim(s)))]
            for made, s in owners(name, 2)
            if (twin := twins[id(made)])
        ]
    )
    by_takes, by_tests = (accepted[:, 1:] != accepted[:, :1]).mean(axis=0).tolist()
    return by_takes, by_tests


def write() -> None:
    tried = [
        (made, sound, scoring.verify(made, sound).accepted)
        for name in corpora.FOUR_SETS
        for made, sound in owners(name, 2)
    ]
    table = [["Change", "Result, %"]]
    for name, change in HARMLESS.items():
        changed = np.mean(
            [scoring.verify(made, change(sound)).accepted != was for made, sound, was in tried]
        )
        table.append([name, f"{percent(float(changed))} of owners' decisions change"])
    for how, trim in TRIMS.items():
        shares = np.mean([changed_by_trimming(name, trim) for name in corpora.FOUR_SETS], axis=0)
        table += [
            [f"{what} trimmed {how}", f"{percent(share)} of owners' decisions change"]
            for what, share in zip(("Takes", "Tests"), shares, strict=True)
        ]
    sentences = [(made, sound) for made, sound in owners("english") if scoring.verify(made, sound)]
    for name, cut in CUTS.items():
        passing = np.mean(
            [scoring.verify(made, cut(made, sound)).accepted for made, sound in sentences]
        )
        table.append([name, f"{percent(float(passing))} of accepted sentences still pass"])
    write_table("accuracy.md", "robustness", table)
