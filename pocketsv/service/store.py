"""`Store`: people's voiceprints on disk, behind the guards."""

import logging
import os
from collections.abc import Iterable, Sequence
from typing import Any

from pocketsv import cost, limits, private_files, profiles
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.audio.sound import Sound
from pocketsv.decision import Decision
from pocketsv.engine import confusion, scoring, wake_word
from pocketsv.engine.diarisation import Stretch
from pocketsv.engine.enrolment import Enrolment
from pocketsv.engine.household import Member
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import (
    ConfusablePhraseError,
    NameTakenError,
    StoreError,
    UnknownNameError,
    UsageError,
)
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe
from pocketsv.service import admission, advice, conversion, transfer, voiceprints, wake_phrases
from pocketsv.service.attempts import Guard
from pocketsv.service.people import Entry
from pocketsv.service.selection import OneOrMore, Selection, listed, select
from pocketsv.service.vocabularies import Vocabularies
from pocketsv.storage import volatile
from pocketsv.storage.names import PASSWORD, VOCABULARY, WAKE, Key, key_for
from pocketsv.storage.repository import Repository

_log = logging.getLogger(__name__)


class Store(Vocabularies):
    """Safe to share between threads, and to open from several processes at once."""

    def __init__(
        self,
        path: "str | os.PathLike[str] | None" = None,
        *,
        profile: "str | os.PathLike[str] | None" = None,
        volatile: bool = False,
    ) -> None:
        """`profile` is a board's name or a TOML file; on a Raspberry Pi it is found by itself.

        `volatile` allows enrolment into a folder that a reboot wipes.
        """
        super().__init__(path)
        self._profile = profile
        self._volatile = volatile
        self.guard = Guard(self.database)
        self._voiceprints = self.guard.voiceprints
        if profile is not None:
            profiles.active(profile)

    @property
    def profile(self) -> profiles.Profile | None:
        return profiles.active(self._profile)

    def default_recipe(self) -> str:
        return profile.recipe if (profile := self.profile) else registry.DEFAULT

    def enroll(
        self,
        name: str,
        takes: Iterable[Audio],
        sample_rate: int | None = None,
        recipe: "str | Recipe[Any] | None" = None,
        *,
        phrase: str | None = None,
        add: bool = False,
        anyway: bool = False,
        replace: bool = False,
        free_speech: bool = False,
        wake: bool = False,
    ) -> Voiceprint:
        """Enrol one of `name`'s phrases, as `pocketsv.enroll` does, under the label `phrase`.

        `add` or `replace` if they have that label already. The label is no secret.
        With `anyway`, added takes need not sound like the stored voice.
        With `wake` it is a wake phrase for `serve`, which never lets anyone in.
        """
        with cost.counting() as work:
            enrolment = self.prepare(
                name,
                recipe,
                phrase=phrase,
                add=add,
                anyway=anyway,
                replace=replace,
                free_speech=free_speech,
                wake=wake,
            )
            made = enrolment.complete(takes, sample_rate)
        key, profile = key_for(name, phrase, made.free_speech, wake), self.profile
        if profile:
            admission.check_voiceprint(profile, made, sum(work))
        with self.database.writing(create=True) as repository:
            if enrolment.earlier:
                now = self._voiceprints.whole(
                    repository, self._enrolled(repository, name, phrase, made.free_speech, wake)
                )
                if now.takes_in_parts() != enrolment.earlier.takes_in_parts():
                    raise StoreError(f"{key} was enrolled again meanwhile: add the takes once more")
            elif not replace:
                _check_free(repository, key)
            self._check_distinct(repository, key, made)
            wake_phrases.check_apart(repository, self._voiceprints, key, made)
            voiceprints.save(repository, key, made)
            if profile:
                admission.check_store(profile, repository)
        _log.info("enrolled %r from %d takes", key.name, len(made.recordings))
        return made

    def prepare(
        self,
        name: str,
        recipe: "str | Recipe[Any] | None" = None,
        *,
        phrase: str | None = None,
        add: bool = False,
        anyway: bool = False,
        replace: bool = False,
        free_speech: bool = False,
        wake: bool = False,
    ) -> Enrolment:
        """Refuse now what `enroll` would refuse whatever the takes, before anyone has to speak."""
        if add and replace:
            raise UsageError("choose either to add takes or to replace them")
        if anyway and not add:
            raise UsageError("--anyway overrides only the stored voice: use it with --add")
        self._check_lasting()
        asked = registry.choose(recipe or self.default_recipe(), free_speech)
        earlier = None
        with self.database.reading() as repository:
            if add:
                key = self._enrolled(repository, name, phrase, asked.free_speech, wake)
                earlier = self._voiceprints.whole(repository, key)
            else:
                key = key_for(name, phrase, asked.free_speech, wake)
                if not replace:
                    _check_free(repository, key)
            count = len({*repository.voiceprints.find(), key})
        chosen = earlier.recipe if earlier else asked
        if recipe and asked.name != chosen.name:
            raise UsageError(f"{key} was enrolled another way: replace the enrolment instead")
        if wake and not wake_word.hears_any_voice(chosen):
            raise UsageError(
                f"the {chosen.name} recipe knows a phrase only in its owner's voice: for --wake,"
                " use --recipe pocket"
            )
        if profile := self.profile:
            admission.check_recipe(profile, chosen)
            admission.check_count(profile, count)
        chosen.make_ready()
        return Enrolment(chosen, earlier, anyway)

    def verify(
        self,
        name: str,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        phrase: OneOrMore | None = None,
        any_phrase: bool = False,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Decision:
        """Is `audio` that person saying their phrase? A failure counts towards their lockout.

        Only the default label is accepted, unless `phrase` gives others or `any_phrase` is set.
        """
        scoring.check_false_accept(false_accept)
        selection = self.select([name], phrase, any_phrase)
        sound = self._load(audio, sample_rate, selection)
        return self.guard.attempt("verify", selection, sound, false_accept).decision

    def identify(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        phrase: OneOrMore | None = None,
        any_phrase: bool = False,
        free_speech: bool = False,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Decision:
        """Who said their phrase? With `free_speech`, who is talking: ranked, and no password."""
        scoring.check_false_accept(false_accept)
        if not free_speech:
            selection = select((), phrase, any_phrase)
            sound = self._load(audio, sample_rate, selection)
            return self.guard.attempt("identify", selection, sound, false_accept).decision
        if phrase or any_phrase:
            raise UsageError("free speech has no phrase: leave out --phrase and --any-phrase")
        return self.guard.name_speaker(files.load(audio, sample_rate), false_accept)

    def stretches(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Sequence[Stretch]:
        """Which stretches of `audio` are whose, by free speech. It is no password."""
        scoring.check_false_accept(false_accept)
        return self.guard.name_stretches(files.load(audio, sample_rate), false_accept)

    def convert(self, names: OneOrMore = (), *, recipe: "str | Recipe[Any]") -> Sequence[Entry]:
        """Rebuild those named, or everyone, from their takes: all or none. Gives what changed.

        What the recipe cannot take, such as free speech for `siohan`, stays as it is.
        """
        with self.database.reading() as repository:
            known = [self._known(repository, name) for name in listed(names)]
            stored = repository.voiceprints.summaries()
        stored = [each for each in stored if each.key.name in known or not known]
        if not stored:
            raise UnknownNameError(f"nobody is enrolled in {self.path}: enrol them with --recipe")
        profile, plan = self.profile, conversion.plan(stored, recipe)
        rebuilt = [conversion.rebuild(self.database, *each, profile) for each in plan.items()]
        with self.database.writing() as repository:
            for key, takes_data, made in rebuilt:
                if repository.voiceprints.takes(key) != takes_data:
                    raise conversion.changed_meanwhile(key)
                voiceprints.save(repository, key, made)
            for key, _, made in rebuilt:
                self._check_distinct(repository, key, made)
                wake_phrases.check_apart(repository, self._voiceprints, key, made)
            if profile:
                admission.check_store(profile, repository)
        return [entry for entry in self.list() if entry.key in plan]

    def score(
        self, name: str, audio: Audio, sample_rate: int | None = None, *, phrase: str | None = None
    ) -> scoring.Scored:
        """Every term of the score. It decides nothing and changes nothing."""
        with self.database.reading() as repository:
            model = self._voiceprints.model(repository, self._enrolled(repository, name, phrase))
        assert model is not None
        return scoring.score(model, scoring.load(audio, sample_rate, lambda: [model]))

    def advice(self, name: str, *, phrase: str | None = None) -> advice.Advice:
        """How strong that phrase is, what would improve it, and who else has it."""
        with self.database.reading() as repository:
            key = self._enrolled(repository, name, phrase)
            made = self._voiceprints.whole(repository, key)
            everyone = self._voiceprints.members(repository, select((), None, any_phrase=True))
        return advice.on(made, [member for member in everyone if member.name != key.name])

    def voiceprint(
        self,
        name: str,
        *,
        phrase: str | None = None,
        free_speech: bool = False,
        wake: bool = False,
        words: bool = False,
    ) -> Voiceprint:
        """One voiceprint, with its takes."""
        with self.database.reading() as repository:
            key = self._enrolled(repository, name, phrase, free_speech, wake, words)
            return self._voiceprints.whole(repository, key)

    def select(self, names: OneOrMore, phrase: OneOrMore | None, any_phrase: bool) -> Selection:
        """Raises unless each of `names` has one of those phrases."""
        selection = select(names, phrase, any_phrase)
        with self.database.reading() as repository:
            for name in sorted(selection.names):
                own = repository.voiceprints.find(self._known(repository, name), PASSWORD)
                if not own and repository.voiceprints.find(name, VOCABULARY):
                    raise UsageError(
                        f"{name!r} has a vocabulary and no password: use `verify --challenge`"
                    )
                if not own and repository.voiceprints.find(name, WAKE):
                    raise UsageError(
                        f"{name!r} has a wake phrase, which never lets anyone in, and no password:"
                        " enrol one without --wake"
                    )
                if not own:
                    raise scoring.no_password(f"the voiceprint of {name!r}")
                if not any(map(selection.wants, own)):
                    raise UnknownNameError(
                        f"{name!r} has no phrase labelled {min(selection.labels)!r}: give --phrase"
                        f" with one of {', '.join(repr(key.label) for key in own)}"
                    )
        return selection

    def members(self, selection: Selection) -> Sequence[Member]:
        with self.database.reading() as repository:
            return self._voiceprints.members(repository, selection)

    def export(
        self, path: "str | os.PathLike[str]", names: OneOrMore = (), *, replace: bool = False
    ) -> Sequence[str]:
        """Write those named, or everyone, to a private file. Gives the names."""
        if os.path.realpath(path).startswith(os.path.realpath(self.database.file)):
            raise UsageError(f"{path} is the store itself: export to another file")
        if os.path.isfile(path) and os.path.getsize(path) and not replace:
            raise UsageError(f"{path} exists already: name another file, or use --replace")
        chosen = listed(names) or listed(entry.name for entry in self.list())
        if not chosen:
            raise UnknownNameError(
                f"nobody is enrolled in {self.path}, so there is nothing to export"
            )
        private_files.write(path, self.export_bytes(chosen))
        return tuple(chosen)

    def export_bytes(self, names: OneOrMore) -> bytes:
        with self.database.reading() as repository:
            known = [self._known(repository, name) for name in listed(names)]
            return transfer.export(repository, self._voiceprints, known)

    def import_(
        self, path: "str | os.PathLike[str]", names: OneOrMore = (), *, replace: bool = False
    ) -> Sequence[str]:
        """Take in those named, or everyone, from an export: all or none. Gives the names."""
        self._check_lasting()
        people = transfer.read(path, listed(names))
        transfer.take_in(self.database, people, self.profile, replace)
        return tuple(person.name for person in people)

    def _load(self, audio: Audio, sample_rate: int | None, selection: Selection) -> Sound:
        return scoring.load(
            audio, sample_rate, lambda: [member.voiceprint for member in self.members(selection)]
        )

    def _check_distinct(self, repository: Repository, key: Key, made: Voiceprint) -> None:
        if key.kind != PASSWORD:
            return
        for other in repository.voiceprints.find(key.name, PASSWORD):
            if other != key and confusion.are_confusable(
                made, self._voiceprints.whole(repository, other)
            ):
                raise ConfusablePhraseError(
                    f"the phrases {key.label!r} and {other.label!r} of {key.name!r} cannot be told"
                    " apart, so nothing was enrolled: choose words that differ more"
                )

    def _check_lasting(self) -> None:
        if not self._volatile and volatile.is_volatile(self.path):
            raise StoreError(
                f"the store {self.path} is in RAM and a reboot would wipe it: turn the overlay file"
                " system off (raspi-config), use --store on a disk, or accept that with --volatile"
            )


def _check_free(repository: Repository, key: Key) -> None:
    if key in repository.voiceprints.find(key.name):
        raise NameTakenError(
            f"{key} is already enrolled: use --replace, `enroll --add` for more takes, or"
            " --phrase LABEL for another phrase"
        )
