"""The part of `Store` that enrols vocabularies, and asks and hears their challenges."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pocketsv import cost, limits, profiles
from pocketsv.audio.files import Audio
from pocketsv.audio.sound import SILENCE
from pocketsv.decision import Decision
from pocketsv.engine import scoring
from pocketsv.engine.vocabulary import Vocabulary, WordEnrolment
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import NameTakenError, UsageError
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe
from pocketsv.service import admission, voiceprints
from pocketsv.service.attempts import Challenge, Guard
from pocketsv.service.people import People
from pocketsv.service.selection import Selection
from pocketsv.storage import names
from pocketsv.storage.names import VOCABULARY, Key
from pocketsv.storage.repository import Repository

_log = logging.getLogger(__name__)


class Vocabularies(People, ABC):
    guard: Guard

    @property
    @abstractmethod
    def profile(self) -> profiles.Profile | None: ...

    @abstractmethod
    def default_recipe(self) -> str: ...

    @abstractmethod
    def _check_lasting(self) -> None: ...

    def enroll_words(
        self,
        name: str,
        takes: Mapping[str, Iterable[Audio]],
        sample_rate: int | None = None,
        recipe: "str | Recipe[Any] | None" = None,
        *,
        replace: bool = False,
    ) -> Vocabulary:
        """Enrol 6 to 12 words for `challenge`, from three to five takes of each.

        The result names the words that are too `alike`, and those that will be `prompted`.
        """
        if not isinstance(takes, Mapping):
            raise UsageError("enroll_words needs each word's takes: give {word: [take, ...], ...}")
        enrolment = self.prepare_words(name, list(takes), recipe, replace=replace)
        with cost.counting() as work:
            enrolment.add_all(dict(zip(enrolment.words, takes.values(), strict=True)), sample_rate)
            made = enrolment.finish()
        self.save_words(name, made, replace, sum(work))
        return made

    def prepare_words(
        self,
        name: str,
        words: Sequence[str],
        recipe: "str | Recipe[Any] | None" = None,
        *,
        replace: bool = False,
    ) -> WordEnrolment:
        """Refuse now what would be refused whatever the takes, before anyone has to speak."""
        self._check_lasting()
        key = names.vocabulary_of(name)
        enrolment = WordEnrolment(
            registry.choose(recipe or self.default_recipe()),
            [names.canonical(word, "word").strip() for word in words],
        )
        with self.database.reading() as repository:
            _check_free(repository, key, replace)
            count = len({*repository.voiceprints.find(), key})
        if profile := self.profile:
            admission.check_recipe(profile, enrolment.recipe)
            admission.check_takes_words(profile)
            admission.check_count(profile, count)
        return enrolment

    def save_words(self, name: str, made: Vocabulary, replace: bool, work: int = 0) -> None:
        """`work` is the multiply-adds that its enrolment took."""
        made.require_words(limits.LEAST_PROMPTED_WORDS)
        key, profile = names.vocabulary_of(name), self.profile
        if profile:
            admission.check_voiceprint(profile, made.voiceprint, work)
        with self.database.writing(create=True) as repository:
            _check_free(repository, key, replace)
            voiceprints.save(repository, key, made.voiceprint)
            if profile:
                admission.check_store(profile, repository)
        _log.info("enrolled %d words for %r", len(made.words), key.name)

    def vocabulary(self, name: str) -> Vocabulary:
        """Without its takes."""
        with self.database.reading() as repository:
            voiceprint = self.guard.voiceprints.model(repository, self._words_of(repository, name))
        assert voiceprint is not None
        return Vocabulary(voiceprint)

    def challenge(self, name: str) -> Challenge:
        """Four of `name`'s words, to be said within 20 s. It is a failure until it is accepted.

        While they are locked or suspended it has no words, and its `refusal` says why.
        """
        with self.database.reading() as repository:
            key = self._words_of(repository, name)
        return self.guard.challenge(key)

    def answer(
        self,
        challenge: Challenge,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Decision:
        """Is `audio` that person saying the challenge's words? Each can be answered once."""
        scoring.check_false_accept(false_accept)
        if not isinstance(challenge, Challenge):
            raise UsageError("answer needs a Challenge: get one from Store.challenge")
        sound = SILENCE
        if challenge.words:
            sound = scoring.load(audio, sample_rate, lambda: self.expected(challenge))
        elif challenge.refusal is not None and not challenge.refusal.accepted:
            return challenge.refusal
        selection = Selection(frozenset([names.canonical(challenge.name)]), kind=VOCABULARY)
        outcome = self.guard.attempt(
            "challenge", selection, sound, false_accept, token=challenge.token
        )
        return outcome.decision

    def expected(self, challenge: Challenge) -> Sequence[Voiceprint]:
        """What chooses among an answer's channels: none, if the words are enrolled no more."""
        selection = Selection(frozenset([challenge.name]), kind=VOCABULARY)
        with self.database.reading() as repository:
            members = self.guard.voiceprints.members(repository, selection)
        found = [Vocabulary(member.voiceprint) for member in members]
        return [own.asking(challenge.words) for own in found if own.can_ask(challenge.words)]


def _check_free(repository: Repository, key: Key, replace: bool) -> None:
    if not replace and key in repository.voiceprints.find(key.name):
        raise NameTakenError(f"{key} is already enrolled: use --replace")
