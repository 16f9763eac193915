"""Harder ways to hear a recording of a password set. Each is a loader: from a row to its sound."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import signal

from pocketsv.arrays import Floats
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.evaluation.manifest import Row
from pocketsv.features import rooms
from pocketsv.recipes import registry
from tools import corpora
from tools.training.channels import Channel
from tools.training.corpus import RATE

Loader = Callable[[Row], Sound]
_TAIL = RATE // 4  # for a room to ring in, after a take that came trimmed
_TALK_DOWN_DB = 15


def clean(rows: list[Row]) -> list[Row]:
    return [row for row in rows if row.condition == "clean"]


def three_takes(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row.enrols or corpora.take_number(row) <= 3]


def through(
    response: "Floats | None",
    snr_db: float = np.inf,
    slope: float = 0.5,
    load: Loader = corpora.load,
) -> Loader:
    noise = rooms.coloured_noise(np.random.default_rng(0), RATE, 10 * RATE, slope)
    channel = Channel(response, noise, snr_db, noise, np.inf)
    return lambda row: Sound(
        channel.play(np.pad(load(row).samples, (0, _TAIL)), _rng(row)) / 30, RATE
    )


def measured_room(path: Path, snr_db: float = np.inf, load: Loader = corpora.load) -> Loader:
    return through(corpora.read(str(path)).samples, snr_db, load=load)


def coloured_room(seed: int, colour_db: float, load: Loader = corpora.load) -> Loader:
    """A simulated room with narrow peaks and notches, which make everyone in it sound alike."""
    rng = np.random.default_rng(seed)
    response = np.pad(rooms.room_response(rng, RATE, 0.4, 3), (128, 128))
    knots_hz = np.geomspace(700, 8700, 20) - 700
    hz = np.fft.rfftfreq(len(response), 1 / RATE)
    gain_db = np.interp(hz, knots_hz, rng.normal(0, colour_db, len(knots_hz)))
    coloured = np.fft.irfft(np.fft.rfft(response) * 10 ** (gain_db / 20), len(response))
    return through(coloured.astype(np.float32), 35, load=load)


def phone_band(rate: int = RATE, load: Loader = corpora.load) -> Loader:
    """Cut at 4 kHz, and delivered in 16 bits at `rate`, as a headset does it."""

    def narrow(row: Row) -> Sound:
        samples = signal.resample_poly(signal.resample_poly(load(row).samples, 1, 2), rate, 8000)
        return Sound((np.rint(samples * 32768) / 32768).astype(np.float32), rate)

    return narrow


def over_talk(
    talk: Sequence[Floats], down_db: float = _TALK_DOWN_DB, alone: Loader = corpora.load
) -> Loader:
    """With half a second of margin either side, and another speaker behind throughout."""

    def load(row: Row) -> Sound:
        said, rng = alone(row).samples, _rng(row)
        mixed = np.pad(said, RATE // 2)
        other = np.concatenate([talk[int(at)] for at in rng.integers(len(talk)) - np.arange(3)])
        other = np.resize(other, len(mixed))
        gain = _speech_level(said) / _speech_level(other) * 10 ** (-down_db / 20)
        return Sound(mixed + other * np.float32(gain), RATE)

    return load


def whispered(row: Row) -> Sound:
    """A synthetic whisper: noise through each frame's spectral envelope."""
    samples = corpora.load(row).samples
    noise = _rng(row).standard_normal(len(samples))
    transform = signal.ShortTimeFFT(signal.get_window("hann", 512), 128, RATE)
    cepstrum = np.fft.irfft(np.log(np.abs(transform.stft(samples)) + 1e-7), axis=0)
    cepstrum[30:-29] = 0  # under the period of any voice
    envelope = np.exp(np.fft.rfft(cepstrum, axis=0).real)
    whisper = transform.istft(transform.stft(noise) * envelope, k1=len(samples))
    return Sound((0.3 * whisper / np.abs(whisper).max()).astype(np.float32), RATE)


def phrase_ms(sound: Sound) -> tuple[int, int]:
    recipe = registry.choose("pocket")
    start, stop = analysis.phrase_in(recipe, analysis.analyse_take(recipe, sound)) or (0, 0)
    return start * recipe.frame_ms, stop * recipe.frame_ms


def _speech_level(samples: Floats) -> float:
    """The root mean square of the 20 ms frames that are within 25 dB of the loudest."""
    powers = np.square(samples[: len(samples) // 320 * 320]).reshape(-1, 320).mean(axis=1)
    return float(np.sqrt(powers[powers >= powers.max() / 316].mean()))


def _rng(row: Row) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32("/".join(Path(row.path).parts[-3:]).encode()))
