import numpy as np
import pytest
from scipy.linalg import solve_toeplitz

from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.features import frames, logmel, lpcc, rooms, spectrum, speech
from pocketsv.recipes import registry
from pocketsv.recipes.pocket import front_end, gain, layers, model
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, samples

RECIPES = ["pocket", "siohan", "zamalloa"]


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100])
@pytest.mark.parametrize("name", RECIPES)
def test_frames_do_not_depend_on_chunks(name, rate):
    recipe, sound = registry.choose(name), samples(examples.OWNER, rate)
    whole = recipe.front_end(rate).feed(sound, last=True)
    front_end = recipe.front_end(rate)
    cuts = np.sort(np.random.default_rng(0).integers(0, len(sound), 60))
    pieces = [front_end.feed(piece) for piece in np.split(sound, [0, 1, 2, *cuts[cuts > 2]])]
    assert np.array_equal(np.concatenate([*pieces, front_end.feed(sound[:0], last=True)]), whole)
    assert abs(len(whole) * recipe.frame_ms / 1000 - len(sound) / rate) < 0.05


@pytest.mark.parametrize("rate", [22050, 44100, 48000, 96000])
def test_log_mel_is_the_same_at_every_rate(rate):
    usual, other = (logmel.bands_of(samples(examples.OWNER, r), r)[:75, :60] for r in (RATE, rate))
    assert np.abs(usual - other).mean() / 2 < 0.3


def test_decibels_over_their_whole_range():
    powers = np.r_[0, np.geomspace(1e-20, 1e25, 100_000)].astype(np.float32)
    assert (
        np.abs(logmel.to_db_q1(powers) - 20 * np.log10(powers.astype(float) + 1e-16)).max() < 0.54
    )


def test_the_encoder_input_ignores_loudness_and_fits_int8():
    bands = logmel.bands_of(samples(examples.OWNER), RATE)
    loud = gain.Gain().feed(bands)
    assert np.array_equal(loud, gain.Gain().feed(bands - 80))
    assert np.abs(loud).max() <= 127


def test_lpc_and_cepstra_equal_their_definitions():
    correlation = spectrum.BandStream(lpcc.filter_bank(RATE)).feed(samples(examples.OWNER))[60]
    weights = lpcc.predictor(correlation[:, None])
    loaded = np.r_[correlation[0] * (1 + 1e-5), correlation[1:-1]]
    assert np.allclose(weights[:, 0], solve_toeplitz(loaded, correlation[1:]), atol=1e-6)
    log_response = -np.log(np.abs(np.fft.rfft(np.r_[1, -weights[:, 0]], 8192)))
    assert np.allclose(lpcc.cepstra(weights)[:, 0], 2 * np.fft.irfft(log_response)[1:13], atol=1e-5)


def test_an_encoder_layer_equals_int64_arithmetic():
    rng = np.random.default_rng(0)
    arrays = {
        "x.weights": rng.integers(-127, 128, (3 * 192, 192)).astype(np.int8),
        "x.bias": rng.integers(-50000, 50000, 192).astype(np.int32),
        "x.shift": rng.integers(8, 14, 192).astype(np.int8),
    }
    layer = layers.Layer("x", {"taps": 3, "dilation": 2, "residual": True, "relu": True}, arrays)
    rows = rng.integers(0, 128, (24, 192))
    sums = (
        np.hstack((rows[:-4], rows[2:-2], rows[4:])) @ arrays["x.weights"].astype(np.int64)
        + arrays["x.bias"]
    )
    expected = (rows[4:] + (sums >> arrays["x.shift"])).clip(0, 127)
    assert np.array_equal(layer(rows.astype(np.float32)), expected)


def test_the_end_pointer_drops_clicks_and_joins_pauses():
    flags = np.zeros(600, bool)
    for start, stop in ((5, 8), (50, 90), (140, 170), (400, 450), (580, 587)):
        flags[start:stop] = True
    assert speech.utterances(flags, 10) == [(50, 170), (400, 450)]


def test_a_room_decays_as_asked_and_is_a_convolution():
    response = rooms.room_response(np.random.default_rng(0), RATE, 0.5, 0)
    early, late = (np.square(response[at : at + 800]).sum() for at in (1600, 4800))
    assert 20 < 10 * np.log10(early / late) < 36
    sound = hiss(0.3, 0.1)
    assert np.allclose(
        rooms.reverberate(sound, response), np.convolve(sound, response)[: len(sound)], atol=1e-5
    )


def test_a_faint_stray_sound_is_dropped_and_a_word_after_a_pause_is_kept():
    flags, level_q2 = np.zeros(120, bool), np.full(120, -300)
    for start, stop, loudness_q2 in ((2, 9, -220), (30, 60, -100), (64, 67, -220), (90, 100, -130)):
        flags[start:stop], level_q2[start:stop] = True, loudness_q2
    assert speech.utterances(speech.without_strays(flags, level_q2, 20), 20) == [(30, 100)]


def test_a_span_is_completed_through_its_fading_ends_and_not_into_the_next_word():
    level_q2 = np.array([-300, -200, -150, -100, -100, -120, -160, -200, -110, -100])
    flags = level_q2 > -250
    assert speech.completed(speech.Span(3, 5), flags, level_q2, 10) == (1, 8)
    assert speech.completed(speech.Span(3, 5), flags, level_q2, 1) == (2, 6)
    assert speech.completed(speech.Span(0, 10), flags, level_q2, 10) == (0, 10)


@pytest.mark.parametrize("count", [0, 1, 2, 3, 4, 5, 255, 256, 257, 600])
def test_the_encoder_answers_for_every_frame_of_an_odd_or_even_count(count):
    bands = np.resize(logmel.bands_of(samples(examples.OWNER), RATE), (count, logmel.BANDS))
    rows = front_end.FrontEnd(RATE).feed_bands(bands, last=True)
    assert np.array_equal(rows[:, front_end.INPUTS], gain.Gain().feed(bands))


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_an_attempts_frames_follow_its_sound_through_any_silence(rate):
    sound = samples(examples.OWNER, rate)
    levels, starts_ms = [], []
    for zeros in (rate, rate + 1, rate + 137, rate + rate // 50):
        heard = analysis.analyse(registry.choose("pocket"), Sound(np.pad(sound, zeros), rate))
        levels.append(heard.rows[heard.spoken.slice, frames.LEVEL])
        starts_ms.append(heard.times_ms(heard.spoken, 20)[0] - 1000 * zeros / rate)
    assert np.ptp(levels, axis=0).max() <= 1
    assert np.ptp(starts_ms) <= 1


@pytest.mark.parametrize("count", [0, 1, 511, 512, 639, 640, 641, 1000])
def test_a_lead_never_reads_outside_brief_audio(count):
    sound = hiss(0.1, 0.1)[:count]
    for lead in (0, 200, 639):
        bands = logmel.band_stream(RATE, lead).feed(sound)
        assert len(bands) == (count >= 512) * ((count + lead - 512) // 320 + 1)


def test_the_parts_of_a_voice_hear_its_order_and_the_whole_hardly_does():
    voice, inputs = model.load().voice, []
    for path in (examples.OWNER, examples.IMPOSTOR):
        heard = analysis.analyse(registry.choose("pocket"), Sound(samples(path), RATE))
        inputs.append(heard.rows[heard.spoken.slice, front_end.INPUTS][:50])
    one, other = (voice.embed(np.vstack(order)).vectors / 1024 for order in (inputs, inputs[::-1]))
    cosines = one @ other.T
    assert cosines[0, 0] > 0.9
    assert min(cosines[1, -1], cosines[-1, 1]) > max(cosines[1, 1], cosines[-1, -1]) + 0.3
