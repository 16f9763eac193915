"""Enrolling a vocabulary, and what its answers must be."""

import numpy as np
import pytest

import pocketsv
from pocketsv import container
from pocketsv.engine import household
from pocketsv.engine.household import Member
from pocketsv.recipes.pocket import model
from pocketsv.shipped import examples
from tests.helpers import RATE, hiss, samples
from tests.rig.words import STRANGER, WORDS, saying, takes_of

PROMPT = WORDS[:4]


def reason(vocabulary, sound):
    member = Member("ada", vocabulary.asking(PROMPT))
    return household.identify([member], pocketsv.Sound(sound, RATE), 0.02).decision.reason


@pytest.mark.parametrize("pause", [0, 0.3, 1.4])
def test_the_owner_is_accepted_with_any_pause_or_none(vocabulary, pause):
    assert reason(vocabulary, saying(PROMPT, pause=pause)) == "accepted"


def test_a_stranger_is_not(vocabulary):
    assert reason(vocabulary, saying(PROMPT, voice=STRANGER)) in ("wrong_voice", "wrong_phrase")


@pytest.mark.parametrize(
    "order",
    ["4123", "0423", "0143", "0124", "1023", "0132", "012", "123", "0", "01423", "40123", "01234"],
)
def test_nor_is_the_owner_with_a_word_changed_moved_missing_or_added(vocabulary, order):
    assert reason(vocabulary, saying([WORDS[int(n)] for n in order])) == "wrong_phrase"


@pytest.mark.parametrize("times", [3, 12])
def test_a_recording_of_every_word_over_and_over_answers_nothing(vocabulary, times):
    assert reason(vocabulary, saying([*PROMPT[::-1], *WORDS * times], pause=0)) == "wrong_phrase"


def test_the_answer_is_found_beside_a_channel_of_other_talk(words_store):
    challenge = words_store.challenge("ada")
    voice = saying(challenge.words) / 4
    playback = np.resize(samples(examples.IMPOSTOR), len(voice))
    assert words_store.answer(challenge, np.stack([playback, voice], 1), RATE).name == "ada"


def test_it_answers_only_a_challenge(words_store, vocabulary):
    answer = saying(PROMPT)
    with pytest.raises(pocketsv.UsageError, match="verify --challenge"):
        words_store.verify("ada", answer, RATE, any_phrase=True)
    with pytest.raises(pocketsv.UsageError, match="only a challenge"):
        pocketsv.verify(vocabulary.voiceprint, answer, RATE)
    for how in ({"any_phrase": True}, {"free_speech": True}):
        assert words_store.identify(answer, RATE, **how).reason == "nobody_enrolled"


def test_it_stands_beside_a_password_and_goes_by_itself(store, vocabulary):
    with pytest.raises(pocketsv.UnknownNameError, match="no vocabulary"):
        store.challenge("ada")
    store.save_words("ada", vocabulary, replace=False)
    assert [(e.phrase, e.words, e.takes) for e in store.list()] == [
        (None, True, 18),
        ("default", False, 5),
    ]
    with pytest.raises(pocketsv.NameTakenError):
        store.prepare_words("ada", WORDS)
    store.challenge("ada")
    store.remove("ada", words=True)
    assert store.verify("ada", examples.OWNER)
    with open(store.database.file, "rb") as file:
        assert b"window" not in file.read()


@pytest.mark.parametrize(("others", "unused"), [(6, {"tree", "three"}), (4, {"three"})])
def test_words_too_alike_are_named_and_never_prompted(others, unused):
    takes = {word: takes_of(word) for word in WORDS[:others]}
    takes |= {"tree": takes_of("tree"), "three": takes_of("tree", first=3)}
    store = pocketsv.Store()
    made = store.enroll_words("ada", takes, RATE)
    assert (made.alike, set(made.words) - set(made.prompted)) == ((("tree", "three"),), unused)
    assert all(unused.isdisjoint(store.challenge("ada").words) for _ in range(5))


@pytest.mark.parametrize(
    ("change", "error", "cause"),
    [
        ({"apple": None}, pocketsv.UsageError, "6 to 12 words, and got 5"),
        (dict.fromkeys("abcdefg", ()), pocketsv.UsageError, "and got 13"),
        ({"Apple": ()}, pocketsv.UsageError, "twice"),
        ({"a,b": ()}, pocketsv.UsageError, "comma"),
        ({"a\nb": ()}, pocketsv.UsageError, "control character"),
        ({7: ()}, pocketsv.UsageError, "must be text"),
        ({"seven": examples.TAKES[:2]}, pocketsv.UsageError, "3 to 5 takes, and 'seven' got 2"),
        ({"seven": examples.OWNER}, pocketsv.UsageError, "'seven' got 1"),
        ({"apple": [hiss(1)] * 3}, pocketsv.TakeError, "take 1 of 'apple' is silent"),
    ],
)
def test_bad_words_and_takes_are_named_and_nothing_is_enrolled(change, error, cause):
    takes = {word: takes_of(word) for word in WORDS} | change
    store = pocketsv.Store()
    with pytest.raises(error, match=cause):
        store.enroll_words("ada", {w: own for w, own in takes.items() if own is not None}, RATE)
    assert store.list() == []


def test_so_are_a_long_take_too_few_distinct_words_and_another_recipe():
    takes, store = {word: takes_of(word) for word in WORDS}, pocketsv.Store()
    with pytest.raises(pocketsv.TakeError, match=r"a word may last 1\.5 s"):
        store.enroll_words("ada", takes | {"apple": [saying(WORDS[:4], pause=0)] * 3}, RATE)
    same = {"apple": takes_of("seven", 3), "window": takes_of("seven", 6)}
    with pytest.raises(pocketsv.ConfusablePhraseError, match=r"only 4 words.*'apple' and 'window'"):
        store.enroll_words("ada", takes | same, RATE)
    with pytest.raises(pocketsv.UsageError, match="siohan recipe cannot"):
        store.enroll_words("ada", takes, RATE, "siohan")


def test_it_is_rebuilt_from_its_takes_when_the_model_changes(words_store, monkeypatch):
    monkeypatch.setattr(model.load(), "identity", "another")
    upgraded = pocketsv.Store()
    challenge = upgraded.challenge("ada")
    assert upgraded.answer(challenge, saying(challenge.words), RATE)


@pytest.mark.parametrize(
    "options",
    [
        {"words": list(range(6))},
        {"words": "abcdef"},
        {"words": [*WORDS, "more"], "counts": [3] * 7},
        {"counts": [3]},
        {"counts": [3.0] * 6},
        {"another": 1},
    ],
)
@pytest.mark.parametrize("identity", [None, "older"])
def test_a_malformed_vocabulary_is_refused(vocabulary, options, identity):
    fields, arrays = container.unpack(vocabulary.voiceprint.to_bytes(), "voiceprint")
    fields |= {"options": fields["options"] | options, "identity": identity or fields["identity"]}
    with pytest.raises(pocketsv.FormatError):
        pocketsv.Voiceprint.from_bytes(container.pack("voiceprint", fields, arrays))


def test_the_most_words_at_48_khz_fit_the_handheld_and_no_board_without_a_budget(tmp_path):
    words = (*WORDS, "orange", "pencil", "river", "tiger", "coffee", "blanket")
    takes = {
        word: [pocketsv.Sound(take, RATE).resampled(48000) for take in takes_of(word)]
        for word in words
    }
    store = pocketsv.Store(profile="handheld")
    made = store.enroll_words("ada", takes)
    for name in ("bo", "cy", "di"):
        store.save_words(name, made, replace=False)
    with pytest.raises(pocketsv.BudgetError, match="most_voiceprints"):
        store.prepare_words("eve", words)
    challenge = store.challenge("ada")
    assert store.answer(challenge, pocketsv.Sound(saying(challenge.words), RATE).resampled(48000))
    store.export(tmp_path / "ada", "ada")
    text = store.profile.text
    for edited, cause in (
        (text.replace('vocabulary_bytes = "', 'vocabulary_bytes = "0.0'), "vocabulary_bytes would"),
        (text.replace('answer = "', 'answer = "0.0'), r"multiply_adds\.answer would"),
        (pocketsv.Store(profile="minimal").profile.text.replace('"0 B"', '"9 MB"'), "no budget"),
    ):
        (tmp_path / "own.toml").write_text(edited)
        with pytest.raises(pocketsv.BudgetError, match=cause):
            pocketsv.Store(tmp_path / "other", profile=tmp_path / "own.toml").import_(
                tmp_path / "ada"
            )
