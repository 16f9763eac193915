"""One utterance is one try, and a stranger's tries count while listening."""

import json

import numpy as np
import pytest

import pocketsv
from pocketsv.shipped import examples
from tests.helpers import RATE, in_turn, pcm, run, samples, stranger
from tools.reports import listening

OWNER = samples(examples.OWNER)


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
def test_a_lucky_try_after_failures_in_one_file_does_not_get_in(recipe):
    made = pocketsv.enroll(examples.TAKES, recipe=recipe)
    failures = [stranger(n) for n in range(6)]
    assert not any(pocketsv.verify(made, failure, RATE) for failure in failures)
    assert pocketsv.verify(made, OWNER, RATE)
    assert not pocketsv.verify(made, in_turn([*failures, OWNER], 0.2), RATE)


def test_other_words_or_a_repeat_do_not_keep_the_owner_out(voiceprint):
    for before in (examples.WRONG_PHRASE, examples.OWNER_AGAIN):
        assert pocketsv.verify(voiceprint, in_turn([samples(before), OWNER], 0.2), RATE)


def test_a_pipe_of_tries_with_no_pause_is_one_failure(store):
    tries = np.concatenate([sound[3200:-3200] for sound in (stranger(0), stranger(1), OWNER)])
    done = run("verify", "ada", "-", "--rate", RATE, "--json", data=pcm(in_turn([tries])))
    assert (json.loads(done.stdout)["accepted"], len(store.history())) == (False, 1)


def test_each_try_in_a_stream_with_no_pause_is_charged(store):
    tries = np.concatenate([sound[3200:-3200] for sound in (*map(stranger, range(5)), OWNER)])
    events = pocketsv.Listener(store, RATE).feed(in_turn([tries]))
    assert [event.event for event in events] == ["refused"] * 5 + ["locked"]


def test_most_real_strangers_tries_count_while_listening(corpora):
    counted = [each for name in corpora.SETS for each in listening.strangers_counted(name, 4)]
    assert np.mean(counted) >= 0.85
