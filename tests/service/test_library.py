import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pocketsv
from pocketsv import Reason, limits
from pocketsv.recipes.pocket import front_end
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, hiss, in_turn, samples

OWNER = samples(examples.OWNER)
IMPOSTOR = samples(examples.IMPOSTOR)
PHRASE = OWNER[4800:-4800]


def test_each_refusal_has_its_reason(voiceprint):
    heard = {
        Reason.ACCEPTED: OWNER,
        Reason.WRONG_VOICE: samples(examples.IMPOSTOR),
        Reason.WRONG_PHRASE: samples(examples.WRONG_PHRASE),
        Reason.CUT_OFF: OWNER[: 4800 + len(PHRASE) * 4 // 10],
        Reason.TOO_NOISY: IMPOSTOR + hiss(3, 0.03)[: len(IMPOSTOR)],
        Reason.NO_SPEECH: hiss(2, 0.01),
    }
    for reason, sound in heard.items():
        decision = pocketsv.verify(voiceprint, sound, sample_rate=RATE)
        assert decision.reason is reason
        assert (
            bool(decision)
            == decision.accepted
            == (decision.score >= decision.threshold)
            == (reason is Reason.ACCEPTED)
        )


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
@pytest.mark.parametrize("length", [0, 1, 399, 400, 900, 3000, 10 * RATE])
def test_silence_and_scraps_are_decisions(recipe, length):
    made = pocketsv.enroll(examples.TAKES[:3], recipe=recipe)
    assert pocketsv.verify(made, np.zeros(length, np.int16), RATE).reason is Reason.NO_SPEECH
    assert not pocketsv.verify(made, PHRASE[: min(length, 3000)], RATE)


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
def test_bytes_give_the_same_voiceprint_back(recipe):
    made = pocketsv.enroll(examples.TAKES, recipe=recipe)
    assert len(made.to_bytes(takes=False)) <= 8000
    assert bytes(made) == pocketsv.enroll(examples.TAKES, recipe=recipe).to_bytes()
    for data in (bytes(made), made.to_bytes(takes=False)):
        assert pocketsv.verify(
            pocketsv.Voiceprint.from_bytes(data), examples.OWNER
        ) == pocketsv.verify(made, examples.OWNER)


@pytest.mark.parametrize("recipe", ["pocket", "siohan"])
@pytest.mark.parametrize(
    ("bad", "problem"),
    [
        (hiss(2), "silent"),
        ((OWNER * 100).clip(-1, 1), "clipped"),
        (samples(examples.WRONG_PHRASE), "another phrase"),
        (OWNER[: 4800 + len(PHRASE) // 2], "cut off"),
        (np.tile(PHRASE, 9), "may last"),
        (OWNER * np.nan, "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_take_is_identified(recipe, bad, problem):
    with pytest.raises(pocketsv.TakeError, match=f"take 3 .*{problem}") as refused:
        pocketsv.enroll([*examples.TAKES[:2], bad, *examples.TAKES[2:4]], RATE, recipe)
    assert pickle.loads(pickle.dumps(refused.value)).index == 2


@pytest.mark.parametrize(
    "takes", [[], examples.TAKES[:2], examples.OWNER, OWNER, examples.TAKES * 11]
)
def test_too_few_or_too_many_takes(takes):
    with pytest.raises(pocketsv.UsageError, match="3 to 50 takes"):
        pocketsv.enroll(takes, RATE)


@pytest.mark.parametrize("share", [0, 0.06, 2, float("nan"), "2%"])
def test_false_accept_is_a_fraction_in_range(voiceprint, share):
    with pytest.raises(pocketsv.UsageError, match="fraction"):
        pocketsv.verify(voiceprint, examples.OWNER, false_accept=share)


def test_a_smaller_share_raises_the_threshold(voiceprint):
    thresholds = [
        pocketsv.verify(voiceprint, examples.OWNER, false_accept=s).threshold
        for s in (0.05, 0.03, 0.02, 0.004, 0.001)
    ]
    assert (np.diff(thresholds) > 0).all()


def test_a_long_phrase_with_pauses_inside_that_vary():
    def said(path, pause):
        other = samples(examples.WRONG_PHRASE)[4800:-4800]
        return np.concatenate(
            (samples(path)[:-4800], hiss(pause), other, hiss(0.9 - pause), samples(path)[4800:])
        )

    made = pocketsv.enroll(
        [said(path, 0.35 + 0.05 * n) for n, path in enumerate(examples.TAKES)], RATE
    )
    assert made.phrase_seconds > 4.5
    assert all(pocketsv.verify(made, said(examples.OWNER, pause), RATE) for pause in (0.15, 0.75))
    assert not pocketsv.verify(made, examples.OWNER)


def test_threads_share_a_voiceprint(voiceprint):
    sounds = [afresh(path, n) for n in range(6) for path in (examples.OWNER, examples.IMPOSTOR)]
    with ThreadPoolExecutor(6) as pool:
        together = list(pool.map(lambda sound: pocketsv.verify(voiceprint, sound, RATE), sounds))
    assert together == [pocketsv.verify(voiceprint, sound, RATE) for sound in sounds]


def test_adding_takes_retires_the_oldest_and_checks_the_phrase(store):
    second = store.voiceprint("ada").recordings[1].samples
    with pytest.raises(pocketsv.TakeError, match=r"take 1 .*another phrase"):
        store.enroll("ada", [examples.WRONG_PHRASE], add=True)
    store.enroll("ada", [afresh(examples.OWNER_AGAIN, n) for n in range(6)], RATE, add=True)
    kept = store.voiceprint("ada").recordings
    assert len(kept) == limits.KEPT_TAKES
    assert np.array_equal(kept[0].samples, second)
    assert store.verify("ada", examples.OWNER)


def test_identify_names_the_speaker_from_one_analysis(store, monkeypatch):
    store.enroll("bo", [afresh(examples.IMPOSTOR, n) for n in range(3)], RATE)
    store.enroll("cy", [afresh(examples.WRONG_PHRASE, n) for n in range(3)], RATE)
    analyses, feed = [], front_end.FrontEnd.feed
    monkeypatch.setattr(
        front_end.FrontEnd, "feed", lambda *a, **k: (analyses.append(1), feed(*a, **k))[1]
    )
    decisions = [
        store.identify(afresh(path, 5), RATE)
        for path in (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)
    ]
    assert [decision.name for decision in decisions] == ["ada", "bo", "cy"]
    assert len(analyses) == 3
    assert decisions[0].score == store.score("ada", afresh(examples.OWNER, 5), RATE).score


def test_people_who_share_a_phrase_share_the_false_accept_allowance(store):
    store.enroll("twin", examples.TAKES[:3])
    store.enroll("cy", [afresh(examples.WRONG_PHRASE, n) for n in range(3)], RATE)
    shared = store.verify("ada", examples.OWNER_AGAIN, false_accept=0.02 / 3).threshold
    assert store.identify(examples.OWNER).threshold == shared


def test_nobody_enrolled_accepts_nobody_and_creates_nothing(tmp_path):
    store = pocketsv.Store()
    assert store.identify(examples.OWNER).reason is Reason.NOBODY_ENROLLED
    with pytest.raises(pocketsv.UnknownNameError):
        store.verify("ada", examples.OWNER)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("recipe", ["pocket", "zamalloa"])
def test_free_speech_ranks_people_and_never_passes_for_a_password(recipe):
    store = pocketsv.Store()
    for name, paths in (
        ("ada", [*examples.TAKES, examples.WRONG_PHRASE] * 2),
        ("bo", [examples.IMPOSTOR] * 12),
    ):
        store.enroll(
            name,
            [in_turn([afresh(p, n)[4000:-4000] for n, p in enumerate(paths)], 0)],
            RATE,
            recipe,
            free_speech=True,
        )
    decision = store.identify(examples.OWNER, free_speech=True)
    assert (decision.name, [candidate.name for candidate in decision.candidates]) == (
        "ada",
        ["ada", "bo"],
    )
    assert store.identify(examples.OWNER).reason is Reason.NOBODY_ENROLLED
    for attempt in (
        lambda: store.verify("ada", examples.OWNER),
        lambda: pocketsv.verify(store.voiceprint("ada"), examples.OWNER),
    ):
        with pytest.raises(pocketsv.UsageError, match="never passes for a password"):
            attempt()
    with pytest.raises(pocketsv.UsageError, match="30 s is best"):
        store.enroll("cy", [examples.OWNER], recipe=recipe, free_speech=True)


def test_importing_loads_nothing_and_use_leaves_the_host_alone():
    program = f"""
import os, signal, sys, pocketsv
assert "numpy" not in sys.modules
before = dict(os.environ), signal.getsignal(signal.SIGTERM)
pocketsv.verify(pocketsv.enroll({examples.TAKES!r}), {examples.OWNER!r})
assert before == (dict(os.environ), signal.getsignal(signal.SIGTERM))
assert "sounddevice" not in sys.modules
assert all(getattr(pocketsv, name).__name__ == name for name in pocketsv.__all__)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
