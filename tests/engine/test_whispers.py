import numpy as np
import pytest
from scipy import signal

import pocketsv
from pocketsv.audio.sound import Sound
from pocketsv.features import rooms
from pocketsv.features.periodicity import periodicity
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, samples


def whispered(sound, seed=0):
    """Noise through each frame's spectral envelope."""
    transform = signal.ShortTimeFFT(signal.get_window("hann", 512), 128, RATE)
    cepstrum = np.fft.irfft(np.log(np.abs(transform.stft(sound)) + 1e-7), axis=0)
    cepstrum[30:-29] = 0
    noise = transform.stft(np.random.default_rng(seed).standard_normal(len(sound)))
    whisper = transform.istft(noise * np.exp(np.fft.rfft(cepstrum, axis=0).real), k1=len(sound))
    return (0.3 * whisper / np.abs(whisper).max()).astype(np.float32)


WHISPERS = [whispered(samples(path), seed) for seed, path in enumerate(examples.TAKES)]


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
def test_whispered_takes_are_refused_by_name(recipe):
    with pytest.raises(pocketsv.TakeError, match="is whispered"):
        pocketsv.enroll(WHISPERS, RATE, recipe)
    with pytest.raises(pocketsv.TakeError, match="take 2 is whispered"):
        pocketsv.enroll([examples.TAKES[0], WHISPERS[1], *examples.TAKES[2:]], RATE, recipe)


def test_whispers_are_not_added_nor_enrolled_as_free_speech(store):
    with pytest.raises(pocketsv.TakeError, match="is whispered"):
        store.enroll("ada", WHISPERS[:3], RATE, add=True)
    with pytest.raises(pocketsv.TakeError, match="is whispered"):
        store.enroll("bo", [np.concatenate(WHISPERS * 2)], RATE, free_speech=True)


def test_a_voice_in_an_echoing_room_enrols():
    response = rooms.room_response(np.random.default_rng(0), RATE, 0.9, -6)
    takes = [rooms.reverberate(samples(path), response) for path in examples.TAKES]
    assert len(pocketsv.enroll(takes, RATE).recordings) == 5


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 192000])
def test_periodicity_is_the_same_at_any_rate(rate):
    usual, other = (periodicity(Sound(samples(examples.OWNER, r), r)) for r in (RATE, rate))
    assert other == pytest.approx(usual, abs=0.04)


def test_a_sharp_resonance_is_no_pitch_and_a_creak_is():
    ringing = signal.iirpeak(400, 8, RATE)
    pulses = np.zeros(RATE)
    pulses[np.random.default_rng(0).normal(RATE / 70, 3, 65).cumsum().astype(int)] = 1
    noise, creak = (
        periodicity(Sound(signal.lfilter(*ringing, source).astype(np.float32), RATE))
        for source in (hiss(1, 0.1), pulses)
    )
    assert noise < 0.19 < creak
