"""A vocabulary: one password model for each word. It scores only the answer to a prompt."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Flags, Int16, Ints
from pocketsv.audio.sound import Sound
from pocketsv.decision import LOWEST_SCORE, Reason
from pocketsv.errors import UsageError
from pocketsv.features import frames
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, Recipe, Take
from pocketsv.recipes.pocket import word_row
from pocketsv.recipes.pocket.password import Pocket, PocketModel

_UNSCORED_Q8 = int(256 * LOWEST_SCORE)
# Of phrase ratios: how far a prompted word may trail another, how low it may fall, and what shows
# a further word.
_LEAST_LEAD_Q8, _LEAST_WORD_Q8, _OTHER_WORD_Q8 = -128, -1024, -384


class WordModels(NamedTuple):
    each: list[PocketModel]
    alike: Flags  # (words, words): the pairs that cannot be told apart
    prompted: list[int]  # the words that a prompt may hold
    prompt: Sequence[int] = ()


class Words(Recipe[WordModels]):
    """`counts` says how many of the takes, in order, are of each word."""

    frame_ms = Pocket.frame_ms

    def __init__(self, of_a_word: Recipe[Any], words: Sequence[str], counts: Sequence[int]) -> None:
        self.of_a_word = checked(of_a_word, words)
        sound = [type(count) is int and count in limits.WORD_TAKES for count in counts]
        if sound != [True] * len(words) or isinstance(words, str):
            raise UsageError("the takes do not match the words: enrol again")
        super().__init__(words=list(words), counts=list(counts))
        self.name, self.words = of_a_word.name, tuple(words)
        self._text = f"{self._text} of {of_a_word!r}"

    def identity(self) -> str:
        return self.of_a_word.identity()

    def shipped_models(self) -> tuple[str, ...]:
        return self.of_a_word.shipped_models()

    def make_ready(self) -> None:
        self.of_a_word.make_ready()

    def front_end(self, rate: int) -> frames.FrontEnd:
        return self.of_a_word.front_end(rate)

    def frames_of(self, sound: Sound) -> Int16:
        return self.of_a_word.frames_of(sound)

    def frames_of_attempt(self, sound: Sound) -> tuple[Int16, int]:
        return self.of_a_word.frames_of_attempt(sound)

    def speech(self, rows: Int16) -> Flags:
        return self.of_a_word.speech(rows)

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        edges = accumulate(self.options["counts"], initial=0)
        by_word = [takes[start:stop] for start, stop in pairwise(edges)]
        if list(map(len, by_word)) != self.options["counts"]:
            raise ValueError("its takes do not match its words")
        trained = [self.of_a_word.train(own) for own in by_word]
        models = [self.of_a_word.load(arrays) for arrays in trained]
        likeness_q8 = word_row.likeness_q8(self.of_a_word, models, by_word)
        stacked = {name: np.stack([arrays[name] for arrays in trained]) for name in trained[0]}
        return {**stacked, "likeness": likeness_q8.astype(np.int32)}

    def load(self, arrays: Mapping[str, Ints]) -> WordModels:
        count = len(self.words)
        likeness_q8 = arrays["likeness"].reshape(count, count)
        # Such a word would pass for the other as a password.
        alike = likeness_q8 >= self.of_a_word.threshold_q8(limits.DEFAULT_FALSE_ACCEPT)
        np.fill_diagonal(alike, False)
        each = [
            self.of_a_word.load({name: array[word, ...] for name, array in arrays.items()})
            for word in range(count)
        ]
        return WordModels(each, alike, _prompted(alike))

    def match(self, models: Sequence[WordModels], rows: Int16, spoken: Span) -> list[Match]:
        return [self._answer(vocabulary, rows, spoken) for vocabulary in models]

    def _answer(self, vocabulary: WordModels, rows: Int16, spoken: Span) -> Match:
        if not vocabulary.prompt:
            raise UsageError("a vocabulary answers only a challenge: use `Store.challenge`")
        row = None
        if spoken.length * self.frame_ms <= 1000 * limits.CHALLENGE_SECONDS:
            prompt, rivals = (
                [vocabulary.each[word] for word in words]
                for words in (vocabulary.prompt, vocabulary.prompted)
            )
            row = word_row.weighed(self.of_a_word, prompt, rivals, rows, spoken)
        if row is None:
            return Match(_UNSCORED_Q8, Reason.WRONG_PHRASE, list(spoken), {})
        span, terms_q8 = row
        fault = Reason.WRONG_VOICE if _are_the_words(terms_q8) else Reason.WRONG_PHRASE
        return Match(score_q8(terms_q8), fault, list(span), terms_q8)

    def threshold_q8(self, false_accept: float) -> int:
        return threshold_q8(self.of_a_word, false_accept)


def threshold_q8(of_a_word: Recipe[Any], false_accept: float) -> int:
    """The mean of four ratios varies less than one, so a password's threshold is safe, and strict.

    It serves unless answers were measured with this very back end.
    """
    measured = calibration.load("words").get(of_a_word.name)
    of_passwords_q8 = [of_a_word.threshold_q8(share) for share in calibration.FALSE_ACCEPTS]
    if measured and measured["of_passwords"] == of_passwords_q8:
        return calibration.threshold_q8(measured["thresholds"], false_accept)
    return of_a_word.threshold_q8(false_accept)


def score_q8(terms_q8: Mapping[str, int]) -> int:
    return voice_score_q8(terms_q8) if _are_the_words(terms_q8) else _UNSCORED_Q8


def voice_score_q8(terms_q8: Mapping[str, int]) -> int:
    """The words' HMMs know their owner a little too."""
    return (4 * terms_q8["voice_ratio"] + terms_q8["phrase_ratio"]) // 5


def _are_the_words(terms_q8: Mapping[str, int]) -> bool:
    return (
        terms_q8["least_lead"] >= _LEAST_LEAD_Q8
        and terms_q8["worst_word"] >= _LEAST_WORD_Q8
        and terms_q8["other_word"] < _OTHER_WORD_Q8
    )


def checked(recipe: Recipe[Any], words: Sequence[str]) -> Pocket:
    """The recipe, if it can learn these words."""
    if not isinstance(recipe, Pocket):
        raise UsageError(
            f"the {recipe.name} recipe cannot learn a vocabulary: use --recipe pocket or large"
        )
    if len(words) not in (allowed := limits.WORDS):
        raise UsageError(
            f"a vocabulary needs {allowed[0]} to {allowed[-1]} words, and got {len(words)}:"
            " the ten digits serve well"
        )
    folded = [str.casefold(word) for word in words]
    for word, plain in zip(words, folded, strict=True):
        if folded.count(plain) > 1:
            raise UsageError(f"the word {word!r} is given twice: give each once")
        if "," in word:
            raise UsageError(f"the word {word!r} holds a comma, which parts words: remove it")
    return recipe


def _prompted(alike: Flags) -> list[int]:
    """Those that are like no other. Few words have few orders, so then one of a pair stays."""
    kept = [word for word, others in enumerate(alike) if not others.any()]
    for word, others in enumerate(alike):
        if len(kept) < limits.WORDS[0] and word not in kept and not others[kept].any():
            kept.append(word)
    return sorted(kept)
