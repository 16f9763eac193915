import json

import numpy as np
import pytest
from scipy.signal import resample_poly

import pocketsv
from pocketsv import Reason
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, run, samples, stranger

OWNER, IMPOSTOR = samples(examples.OWNER), samples(examples.IMPOSTOR)
OTHER_WORDS = samples(examples.WRONG_PHRASE)[4800:-4800]
TALK = np.tile(OTHER_WORDS, 4)


def narrow(sound):
    return resample_poly(resample_poly(sound, 1, 2), 2, 1)


def over_talk(sound):
    padded = np.pad(sound, RATE // 2)
    return padded + TALK[: len(padded)] / 3


# The stranger's, since the owner's might get in all the same.
@pytest.mark.parametrize(
    ("sound", "reason"),
    [
        ((IMPOSTOR * 30).clip(-1, 1), Reason.CLIPPED),
        (narrow(IMPOSTOR), Reason.OTHER_BANDWIDTH),
        (over_talk(stranger(0)), Reason.TALK_BEHIND),
        (IMPOSTOR[4800:-4800], Reason.WRONG_VOICE),
        (OWNER[: len(OWNER) // 2], Reason.CUT_OFF),
        (OWNER[len(OWNER) // 2 :], Reason.CUT_OFF),
        (TALK[3000:-3000], Reason.WRONG_PHRASE),
        (OTHER_WORDS[2000:11000], Reason.WRONG_PHRASE),
    ],
    ids=lambda value: value.value if isinstance(value, Reason) else "",
)
def test_a_refusal_names_its_cause(voiceprint, sound, reason):
    assert pocketsv.verify(voiceprint, sound, RATE).reason is reason


def test_a_bandwidth_is_no_cause_if_it_was_enrolled():
    made = pocketsv.enroll([narrow(samples(path)) for path in examples.TAKES], RATE)
    assert pocketsv.verify(made, narrow(IMPOSTOR), RATE).reason is Reason.WRONG_VOICE
    assert pocketsv.verify(made, IMPOSTOR, RATE).reason is Reason.OTHER_BANDWIDTH


def test_free_speech_has_no_phrase_to_cut_off():
    store, paths = pocketsv.Store(), [*examples.TAKES, examples.WRONG_PHRASE] * 2
    talk = np.concatenate([afresh(path, n)[4000:-4000] for n, path in enumerate(paths)])
    store.enroll("ada", [talk], RATE, free_speech=True)
    assert store.identify(IMPOSTOR[7000:-7000], RATE, free_speech=True).reason is Reason.WRONG_VOICE


def test_no_reason_is_worked_out_for_an_accept(voiceprint, monkeypatch):
    monkeypatch.delattr("pocketsv.engine.reasons.why_not")
    assert pocketsv.verify(voiceprint, examples.OWNER)


def test_score_shows_the_threshold_and_the_two_ratios_first(store, voiceprint):
    first = run("score", "ada", examples.OWNER).stdout.splitlines()[0].split(": ")[-1]
    names = [cell.rpartition(" ")[0] for cell in first.split(", ")]
    assert names == ["score", "threshold", "voice ratio", "phrase ratio"]
    scored = json.loads(run("score", "ada", examples.OWNER, "--json").stdout)
    assert scored["threshold"] == pocketsv.verify(voiceprint, examples.OWNER).threshold
