"""`pocket` measures the frames of the HMM's path, whatever surrounds them."""

import numpy as np
import pytest

import pocketsv
from pocketsv import container, cost, shipped
from pocketsv.device import workload
from pocketsv.engine import analysis, scoring
from pocketsv.engine.voiceprint import retake
from pocketsv.features.speech import Span
from pocketsv.recipes.pocket import model, phrase_model, spotting, voice_check
from pocketsv.recipes.pocket.password import Pocket
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, samples


@pytest.mark.parametrize(("earlier", "later"), [(20, 0), (0, 20), (-12, 0), (0, -12)])
def test_a_take_that_was_end_pointed_badly_is_located_like_the_others(voiceprint, earlier, later):
    takes = [retake(Pocket(), recording) for recording in voiceprint.recordings]
    start, stop = takes[0].phrase
    misheard = takes[0]._replace(phrase=Span(start - earlier, stop + later))
    found = phrase_model.located([misheard, *takes[1:]])[0].phrase
    assert np.abs(np.subtract(found, takes[0].phrase)).max() <= 4


@pytest.mark.parametrize(("earlier", "later"), [(20, 20), (-15, 0), (0, -15)])
def test_the_score_does_not_follow_the_end_pointers_mistakes(voiceprint, earlier, later):
    sound = pocketsv.Sound(np.pad(samples(examples.OWNER_AGAIN), RATE), RATE)
    heard = analysis.analyse(Pocket(), sound)
    misheard = Span(heard.spoken.start - earlier, heard.spoken.stop + later)
    usual, unusual = (
        Pocket().match([voiceprint.model], heard.rows, span)[0] for span in (heard.spoken, misheard)
    )
    assert usual.score_q8 >= Pocket().threshold_q8(0.02)
    assert unusual.terms_q8 == usual.terms_q8


def test_the_voice_is_heard_only_where_the_phrase_was_said(voiceprint, monkeypatch):
    features_q8, calls = voice_check.features_q8, []
    monkeypatch.setattr(voice_check, "features_q8", lambda *a: calls.append(1) or features_q8(*a))
    assert pocketsv.verify(voiceprint, examples.WRONG_PHRASE).reason == "wrong_phrase"
    assert not calls
    assert pocketsv.verify(voiceprint, examples.IMPOSTOR).reason == "wrong_voice"
    assert len(calls) == 1


@pytest.mark.parametrize("silence", [np.zeros(RATE // 2), np.zeros(1234), hiss(1, 1e-6)])
def test_digital_silence_around_takes_or_tests_changes_nothing(voiceprint, silence):
    def padded(path):
        return np.concatenate((silence, samples(path), silence)).astype(np.float32)

    usual = pocketsv.verify(voiceprint, examples.OWNER).score
    assert pocketsv.verify(voiceprint, padded(examples.OWNER), RATE).score == usual
    from_padded = pocketsv.enroll(map(padded, examples.TAKES), RATE)
    assert pocketsv.verify(from_padded, examples.OWNER).score == usual


def test_the_bandwidth_is_read_from_the_sound_and_not_its_rate():
    def narrow_band(*rates):
        takes = [pocketsv.Sound(samples(path), RATE) for path in examples.TAKES]
        for rate in rates:
            takes = [take.resampled(rate) for take in takes]
        return scoring.score(pocketsv.enroll(takes), takes[0]).terms["narrow_band"]

    assert narrow_band() == narrow_band(48000) == 0
    assert min(narrow_band(8000), narrow_band(8000, 16000), narrow_band(8000, 48000)) > 0.8


def test_a_model_file_of_another_front_end_does_not_load():
    fields, arrays = container.unpack(shipped.read(model.PATH), model.KIND)
    fields["front_end"]["high_hz"] += 100
    with pytest.raises(pocketsv.FormatError, match="another front end"):
        model.ShippedModel(container.pack(model.KIND, fields, arrays))


def test_the_score_has_at_most_30_fitted_numbers():
    back_end = Pocket().back_end()
    assert len(back_end.voice.weights_q12) + len(back_end.phrase.weights_q12) <= 30


def test_a_hopeless_fit_is_refused_without_being_weighed(voiceprint):
    backwards = pocketsv.Sound(samples(examples.WRONG_PHRASE)[::-1].copy(), RATE)
    scored = scoring.score(voiceprint, backwards)
    assert scored.terms == {"phrase_ratio": scored.score, "hmm": scored.score}
    assert 256 * scored.score < Pocket.hopeless_fit_q8 < Pocket().back_end().wrong_phrase_q8


def test_a_first_look_finds_a_long_phrase_and_spares_most_work_on_other_talk(monkeypatch):
    def long(path):
        return workload.stretched(path, 4.5, RATE)

    owner = pocketsv.enroll(map(long, examples.TAKES)).model

    def spot(path):
        padded = pocketsv.Sound(np.concatenate((hiss(1), long(path).samples, hiss(1))), RATE)
        heard = analysis.analyse(Pocket(), padded)
        with cost.counting() as work:
            return Pocket().spot([owner], heard.rows, heard.spoken), sum(work)

    (found, _), (other, work) = spot(examples.OWNER), spot(examples.WRONG_PHRASE)
    monkeypatch.setattr(spotting, "_ROUGH_FRAMES", 1000)
    assert (found, found.likely, other) == (spot(examples.OWNER)[0], True, None)
    assert 5 * work < spot(examples.WRONG_PHRASE)[1]


@pytest.mark.parametrize("pause", [0, 1])
def test_a_doubtful_fit_counts_only_when_it_is_said_alone(voiceprint, monkeypatch, pause):
    monkeypatch.setattr(Pocket().back_end(), "surely_said_q8", 100 << 8)
    talk, quiet = samples(examples.WRONG_PHRASE)[4800:-4800], hiss(2)[: 2 * pause * RATE]
    sound = np.concatenate((talk, quiet, samples(examples.OWNER)[4800:], hiss(1)))
    heard = analysis.analyse(Pocket(), pocketsv.Sound(sound, RATE))
    assert Pocket().spot([voiceprint.model], heard.rows, heard.utterances[-1]).likely == bool(pause)
