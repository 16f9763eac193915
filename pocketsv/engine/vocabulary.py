"""A vocabulary: words in one voice, from which challenges are drawn."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations, islice
from typing import Any

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.engine.enrolment import Enrolment
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import ConfusablePhraseError, TakeError, UsageError
from pocketsv.recipes.base import Recipe, Take
from pocketsv.recipes.pocket import words as word_recipe

_KEPT_RATE = 16000  # no recipe hears more, and there are dozens of takes to hold


class Vocabulary:
    """What a vocabulary's voiceprint says of its words."""

    def __init__(self, voiceprint: Voiceprint) -> None:
        self.voiceprint, self.words = voiceprint, voiceprint.recipe.words
        models: word_recipe.WordModels = voiceprint.model
        self.prompted = tuple(self.words[word] for word in models.prompted)
        self.alike = tuple(
            (self.words[one], self.words[other])
            for one, other in combinations(range(len(self.words)), 2)
            if models.alike[one, other]
        )

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self.words)} words, {len(self.prompted)} of them prompted>"

    def can_ask(self, prompt: Sequence[str]) -> bool:
        return set(prompt) <= set(self.prompted)

    def asking(self, prompt: Sequence[str]) -> Voiceprint:
        """A voiceprint whose phrase is those words, in that order."""
        asked = copy.copy(self.voiceprint)
        asked.model = asked.model._replace(prompt=[self.words.index(word) for word in prompt])
        return asked

    def require_words(self, least: int) -> None:
        if len(self.prompted) < least:
            pairs = "; ".join(f"{one!r} and {other!r}" for one, other in self.alike[:5])
            raise ConfusablePhraseError(
                f"only {len(self.prompted)} words can be told apart, and a challenge needs {least}"
                f" (too alike: {pairs}): enrol words that differ more"
            )


class WordTakes(Enrolment):
    """One word's takes, checked as a phrase's are."""

    def add(self, audio: Audio, sample_rate: int | None = None) -> None:
        super().add(audio, sample_rate)
        index, source = len(self) - 1, self._sources[-1]
        if (
            seconds := self._takes[-1].phrase.length * self.recipe.frame_ms / 1000
        ) > limits.WORD_SECONDS:
            self.discard(index)
            problem = f"lasts {seconds:.2f} s and a word may last {limits.WORD_SECONDS} s"
            raise TakeError(index, f"{problem}: say it once, somewhere quiet", source)

    def compact(self) -> list[Take]:
        return list(map(_compact, self._takes))


class WordEnrolment:
    """Takes, gathered word by word."""

    def __init__(self, recipe: Recipe[Any], words: Sequence[str]) -> None:
        self.recipe, self.words = word_recipe.checked(recipe, words), words
        self._takes: dict[str, list[Take]] = {}

    def add_all(self, takes: Mapping[str, Iterable[Audio]], sample_rate: int | None) -> None:
        listed = {word: _listed(word, own) for word, own in takes.items()}
        for word, own in listed.items():
            enrolment = WordTakes(self.recipe)
            try:
                for take in own:
                    enrolment.add(take, sample_rate)
                if (odd := enrolment.odd_take()) is not None:
                    raise odd
            except TakeError as error:
                raise TakeError(error.index, error.problem, error.source, word) from error
            self.keep(word, enrolment)

    def keep(self, word: str, takes: WordTakes) -> None:
        self._takes[word] = takes.compact()

    def finish(self) -> Vocabulary:
        by_word = [self._takes[word] for word in self.words]
        recipe = word_recipe.Words(self.recipe, self.words, list(map(len, by_word)))
        return Vocabulary(Voiceprint.train(recipe, [take for own in by_word for take in own]))


def _listed(word: str, takes: Iterable[Audio]) -> list[Audio]:
    allowed = limits.WORD_TAKES
    several = isinstance(takes, Iterable) and not files.is_one_recording(takes)
    listed = list(islice(takes, allowed[-1] + 1)) if several else []
    if len(listed) not in allowed:
        given = "more" if len(listed) > allowed[-1] else len(listed) if several else 1
        raise UsageError(
            f"each word needs {allowed[0]} to {allowed[-1]} takes, and {word!r} got {given}"
        )
    return listed


def _compact(take: Take) -> Take:
    if take.recording.rate <= _KEPT_RATE:
        return take
    sound = take.recording.sound().resampled(_KEPT_RATE)
    recording = take.recording._replace(samples=sound.to_int16(), rate=sound.rate)
    return take._replace(recording=recording)
