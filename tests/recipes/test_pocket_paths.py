"""`pocket` measures the frames of the HMM's path, whatever surrounds them."""

import numpy as np
import pytest

import pocketsv
from pocketsv.engine import analysis, scoring
from pocketsv.engine.voiceprint import retake
from pocketsv.features.speech import Span
from pocketsv.recipes import phrase_check, voice_check
from pocketsv.recipes.pocket import Pocket
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, samples


@pytest.mark.parametrize(("earlier", "later"), [(20, 0), (0, 20), (-12, 0), (0, -12)])
def test_a_take_that_was_end_pointed_badly_is_located_like_the_others(voiceprint, earlier, later):
    takes = [retake(Pocket(), recording) for recording in voiceprint.recordings]
    start, stop = takes[0].phrase
    misheard = takes[0]._replace(phrase=Span(start - earlier, stop + later))
    found = phrase_check.located([misheard, *takes[1:]])[0].phrase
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


def test_a_shortlist_is_exact_for_all_who_could_get_in_and_hears_few_voices(corpora, monkeypatch):
    rows = [
        row
        for row in corpora.passwords("english")
        if row.phrase == "eleven-oclock" and row.speaker <= "s10"
    ]
    models = [
        pocketsv.enroll([corpora.load(r) for r in rows if r.enrols and r.speaker == speaker]).model
        for speaker in sorted({row.speaker for row in rows})
    ]
    tests = [analysis.analyse(Pocket(), corpora.load(row)) for row in rows if not row.enrols]
    exact = [m for test in tests for m in Pocket().match(models, test.rows, test.spoken)]
    hear, hearings = voice_check.hear, []
    monkeypatch.setattr(voice_check, "hear", lambda *given: hearings.append(1) or hear(*given))
    quick = [m for test in tests for m in Pocket().shortlist(models, test.rows, test.spoken)]

    usual_q8, loosest_q8 = map(Pocket().threshold_q8, (0.02, 0.05))
    assert sum(match.score_q8 >= usual_q8 for match in exact) > 30
    for one, other in zip(exact, quick, strict=True):
        assert one == other or (one.score_q8 < usual_q8 and other.score_q8 < loosest_q8)
    assert len(hearings) < 0.3 * len(quick)


def test_a_hush_beside_a_noisy_recording_does_not_make_it_clean(voiceprint):
    spoken = np.pad(samples(examples.OWNER_AGAIN), RATE // 2)
    noisy = spoken + hiss(len(spoken) / RATE + 1, 0.02)[: len(spoken)]
    alone, padded = (
        scoring.score(voiceprint, pocketsv.Sound(sound, RATE)).terms["contrast"]
        for sound in (noisy, np.concatenate((hiss(1, 1e-5), noisy)))
    )
    assert alone < 20
    assert padded == pytest.approx(alone, abs=1)
