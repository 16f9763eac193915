"""A challenge is fresh, brief, good for one answer, and no way round any other guard."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import pocketsv
from pocketsv.guards import prompts
from pocketsv.shipped import examples
from pocketsv.storage.names import vocabulary_of
from tests.helpers import RATE, hiss
from tests.rig.words import STRANGER, WORDS, saying, takes_of

KEY = vocabulary_of("ada")


def answered(store, take=10, name="ada"):
    challenge = store.challenge(name)
    return store.answer(challenge, saying(challenge.words, take), RATE)


def drawn(store, count, words=WORDS, accepted=False):
    """By the guard's own rule, without the lockout."""
    found = []
    with store.database.writing() as repository:
        for _ in range(count):
            found.append(prompts.issue(repository.challenges, KEY, words, 0)[0])
            if accepted:
                prompts.note_accepted(repository.challenges, KEY, found[-1])
    return found


def asked(store, name="ada"):
    with store.database.reading() as repository:
        return repository.challenges.asked(vocabulary_of(name))


def test_a_challenge_holds_for_one_answer(words_store):
    challenge = words_store.challenge("ada")
    answers = [saying(challenge.words, take) for take in range(10, 14)]
    with ThreadPoolExecutor(4) as pool:
        decisions = pool.map(lambda audio: words_store.answer(challenge, audio, RATE), answers)
    assert sorted(decision.reason for decision in decisions) == ["accepted", *["expired"] * 3]
    challenge = words_store.challenge("ada")
    assert words_store.answer(challenge, hiss(1), RATE).reason == "no_speech"
    assert words_store.answer(challenge, saying(challenge.words, 14), RATE).reason == "expired"


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"age": 1020.0}, "accepted"), ({"age": 1020.1}, "expired"), ({"boot": "next"}, "expired")],
)
def test_it_lasts_twenty_seconds_of_one_boot(words_store, clock, change, reason):
    challenge = words_store.challenge("ada")
    clock.update(change)
    assert words_store.answer(challenge, saying(challenge.words), RATE).reason == reason
    assert [attempt.reason for attempt in words_store.history("ada")] == [reason]


def test_only_the_latest_holds_and_only_with_the_stores_own_words(words_store, vocabulary):
    first, second = words_store.challenge("ada"), words_store.challenge("ada")
    assert words_store.answer(first, saying(first.words), RATE).reason == "expired"
    recorded = saying(first.words)
    assert words_store.answer(replace(second, words=first.words), recorded, RATE).reason == (
        "wrong_phrase"
    )
    words_store.save_words("bo", vocabulary, replace=False)
    mine = words_store.challenge("bo")
    for forged in (replace(mine, name="ada"), pocketsv.Challenge("ada", mine.words)):
        assert words_store.answer(forged, saying(mine.words), RATE).reason == "expired"


@pytest.mark.parametrize("with_silence", [False, True])
def test_asking_again_and_again_ends_in_a_lock_that_shows_no_words(
    words_store, clock, with_silence
):
    for _ in range(5):
        challenge = words_store.challenge("ada")
        assert len(challenge.words) == 4
        if with_silence:
            words_store.answer(challenge, hiss(1), RATE)
    refused = words_store.challenge("ada")
    assert (refused.words, refused.refusal.retry_after) == ((), 30)
    assert words_store.answer(refused, saying(challenge.words), RATE).reason == "locked"
    unanswered = "no_speech" if with_silence else "unanswered"
    assert [a.reason for a in words_store.history("ada")] == [*[unanswered] * 5, "locked"]
    clock["age"] += 30
    assert words_store.challenge("ada").words
    assert words_store.retry_after("ada") == 60


def test_a_try_costs_one_failure_and_the_fifth_can_still_get_in(words_store):
    for take in range(4):
        challenge = words_store.challenge("ada")
        assert not words_store.answer(challenge, saying(challenge.words, take, STRANGER), RATE)
    assert answered(words_store)
    assert words_store.retry_after("ada") == 0


def test_a_password_and_a_challenge_share_one_lock(store, vocabulary):
    store.save_words("ada", vocabulary, replace=False)
    for _ in range(3):
        store.verify("ada", examples.WRONG_PHRASE)
    assert [bool(store.challenge("ada").words) for _ in range(3)] == [True, True, False]
    assert store.verify("ada", examples.OWNER).reason == "locked"


def test_suspension_holds_before_the_prompt_and_after_it(words_store):
    challenge = words_store.challenge("ada")
    words_store.suspend("ada")
    assert words_store.answer(challenge, saying(challenge.words), RATE).reason == "suspended"
    assert words_store.challenge("ada").refusal.reason == "suspended"
    words_store.resume("ada")
    assert answered(words_store)


def test_nothing_answers_for_words_that_are_gone(words_store):
    challenge = words_store.challenge("ada")
    others = {f"{word}!": takes_of(word) for word in WORDS}
    words_store.enroll_words("ada", others, RATE, replace=True)
    assert words_store.answer(challenge, saying(challenge.words), RATE).reason == "expired"
    challenge = words_store.challenge("ada")
    words_store.remove("ada")
    assert words_store.answer(challenge, saying(WORDS[:4]), RATE).reason == "nobody_enrolled"


def test_a_recording_that_the_device_heard_is_a_replay_even_if_its_prompt_comes_again(
    words_store, monkeypatch
):
    monkeypatch.setattr(prompts, "KEPT", {True: 0, False: 0})
    monkeypatch.setattr("secrets.SystemRandom.sample", lambda _, words, count: words[:count])
    assert [answered(words_store, take).reason for take in (10, 10, 11)] == [
        "accepted",
        "replay",
        "accepted",
    ]


def test_prompts_are_four_words_spread_evenly_and_never_recent(words_store):
    found = drawn(words_store, 600)
    assert {len(set(words)) for words in found} == {4}
    assert all(words not in found[max(at - 90, 0) : at] for at, words in enumerate(found))
    places = Counter(place for words in found for place in enumerate(words))
    assert (len(places), min(places.values()) > 50) == (24, True)


def test_asking_cannot_push_out_an_accepted_prompt_and_some_order_is_always_left(words_store):
    accepted = drawn(words_store, 200, WORDS[:5], accepted=True)[-60:]
    assert len(set(accepted)) == 60
    assert set(accepted).isdisjoint(drawn(words_store, 300, WORDS[:5]))


def test_recent_prompts_follow_a_rename_and_an_export(words_store, tmp_path):
    assert answered(words_store)
    words_store.challenge("ada")
    before = asked(words_store)
    assert [each.accepted for each in before] == [True, False]
    words_store.rename("ada", "eve")
    words_store.export(tmp_path / "old")
    other = pocketsv.Store(tmp_path / "other")
    other.import_(tmp_path / "old")
    assert set(asked(other, "eve")) == set(before)
    assert answered(other, 11, "eve")
    since = set(asked(other, "eve"))
    other.import_(tmp_path / "old", replace=True)
    assert set(asked(other, "eve")) == since != set(before)
