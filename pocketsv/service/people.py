"""The part of `Store` that needs no audio, so that commands such as `list` start without numpy."""

import logging
import os
import time
from dataclasses import dataclass
from datetime import datetime

from pocketsv.errors import NameTakenError, UnknownNameError, UsageError
from pocketsv.guards import lockout, suspension
from pocketsv.service import trends
from pocketsv.storage import names
from pocketsv.storage.database import Database, default_folder
from pocketsv.storage.history import Attempt
from pocketsv.storage.names import FREE_SPEECH, PASSWORD, VOCABULARY, WAKE, Key
from pocketsv.storage.repository import Repository

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """One voiceprint, and how its owner stands."""

    name: str
    phrase: str | None  # its label; None for free speech, and for a vocabulary
    recipe: str
    free_speech: bool
    takes: int
    enrolled: float  # seconds since 1970
    drifted: bool  # scores have fallen enough for `enroll --add`
    retry_after: float  # 0 unless the person is locked
    refusals: int  # that were closest to the person, since their last accept
    suspended: bool
    suspended_from: float | None  # seconds since 1970, if a time was set
    wake: bool  # a wake phrase, which lets nobody in
    words: bool  # a vocabulary, which answers only a challenge

    @property
    def key(self) -> Key:
        if self.words:
            return names.vocabulary_of(self.name)
        return names.key_for(self.name, self.phrase, self.free_speech, self.wake)

    def standing(self) -> str:
        """The person's suspension, lock and refusals in words. Empty when all is well."""
        parts = []
        if self.suspended_from:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.suspended_from))
            early = self.suspended and time.time() < self.suspended_from
            doubt = ", and refused until the clock is known to be right" * early
            parts.append(f"suspended from {when}{doubt}")
        elif self.suspended:
            parts.append("suspended")
        if self.retry_after:
            parts.append(f"locked for {self.retry_after:.0f} s")
        if self.refusals:
            parts.append(f"{self.refusals} refused since the last accept")
        return "; ".join(parts)


Entries = list[Entry]
Attempts = list[Attempt]


class People:
    def __init__(self, path: "str | os.PathLike[str] | None" = None) -> None:
        """`path` is a folder: by default POCKETSV_STORE, or one in the user's data folder."""
        if path is not None and not os.fspath(path):
            raise UsageError("the store's path is empty: name a folder")
        self.database = Database(default_folder() if path is None else os.fspath(path))

    @property
    def path(self) -> str:
        return self.database.folder

    def list(self, name: str | None = None) -> Entries:
        """One person's voiceprints, or everyone's."""
        entries = []
        with self.database.reading() as repository:
            summaries = repository.voiceprints.summaries(name and self._known(repository, name))
            waits = lockout.waits(repository.failures, {s.key.name for s in summaries})
            for summary in summaries:
                key = summary.key
                attempts = repository.history.recent(key.name)
                since = repository.people.suspended_from(key.name)
                entry = Entry(
                    name=key.name,
                    phrase=key.label or None,
                    recipe=summary.recipe,
                    free_speech=key.kind == FREE_SPEECH,
                    takes=summary.takes,
                    enrolled=summary.enrolled,
                    drifted=trends.has_drifted(attempts, key.label, summary.enrolled),
                    retry_after=waits[key.name],
                    refusals=trends.refusals_since_accept(attempts),
                    suspended=suspension.is_in_force(since),
                    suspended_from=since or None,
                    wake=key.kind == WAKE,
                    words=key.kind == VOCABULARY,
                )
                entries.append(entry)
        return entries

    def remove(
        self,
        name: str,
        *,
        phrase: str | None = None,
        free_speech: bool = False,
        wake: bool = False,
        words: bool = False,
    ) -> None:
        """Erase a person's voiceprints, takes, attempts and replay memory; or one voiceprint."""
        with self.database.writing() as repository:
            if phrase is None and not (free_speech or wake or words):
                repository.people.remove(self._known(repository, name))
            else:
                key = self._enrolled(repository, name, phrase, free_speech, wake, words)
                repository.voiceprints.remove(key)
        # Moving rows between pages can leave copies that secure_delete does not reach.
        self.database.compact()
        _log.info("removed a voiceprint or more of %r", name)

    def rename(self, old: str, new: str) -> None:
        """Their phrases, history, replay memory, lock and suspension stay theirs."""
        with self.database.writing() as repository:
            old, new = self._known(repository, old), names.canonical(new)
            if new in repository.people:
                raise NameTakenError(f"{new!r} is already enrolled: choose another name")
            repository.people.rename(old, new)
        _log.info("renamed %r to %r", old, new)

    def suspend(self, name: str, *, from_time: datetime | None = None) -> None:
        """Refuse a person until `resume`: at once, or from a time (local, if it has no zone)."""
        if not isinstance(from_time, datetime | None):
            raise UsageError(f"from_time cannot be {from_time!r}: give a datetime")
        if from_time and not 1970 < from_time.year < 9999:
            raise UsageError(f"a suspension cannot begin in the year {from_time.year}: correct it")
        since = from_time.timestamp() if from_time else suspension.AT_ONCE
        with self.database.writing() as repository:
            name = self._known(repository, name)
            earlier = repository.people.suspended_from(name)
            if suspension.would_lift(earlier, since):
                raise UsageError(f"{name!r} is suspended already: `resume` them first")
            repository.people.set_suspended_from(name, since)
        _log.info("suspended %r", name)

    def resume(self, name: str) -> None:
        with self.database.writing() as repository:
            repository.people.set_suspended_from(self._known(repository, name), None)
        _log.info("resumed %r", name)

    def unlock(self, name: str | None = None) -> None:
        """Clear one person's failures, or with no name, everyone's."""
        with self.database.writing() as repository:
            if name is None:
                repository.failures.remove_all()
            else:
                repository.failures.remove_of(self._known(repository, name))
        _log.info("unlocked %s", "everyone" if name is None else repr(name))

    def retry_after(self, name: str | None = None) -> float:
        """Seconds until `name` may try again; with no name, until anyone may."""
        with self.database.reading() as repository:
            if name is None:
                chosen = {key.name for key in repository.voiceprints.find(kind=PASSWORD)}
            else:
                chosen = {self._known(repository, name)}
            return min(lockout.waits(repository.failures, chosen).values(), default=0)

    def history(self, name: str | None = None, limit: int = 20) -> Attempts:
        """The latest attempts, oldest first; with `name`, those that were closest to them."""
        if limit < 1:
            raise UsageError(f"limit cannot be {limit}: give 1 or more")
        with self.database.reading() as repository:
            return repository.history.recent(name and self._known(repository, name), limit)

    def saved_device(self) -> str | None:
        with self.database.reading() as repository:
            return repository.settings.get("device") or None

    def saved_channel(self) -> int | None:
        with self.database.reading() as repository:
            return int(channel) if (channel := repository.settings.get("channel")) else None

    def save_device(self, device: str, channel: int | None = None) -> None:
        """The microphone that commands use when none is named; "" for the system's default."""
        with self.database.writing(create=True) as repository:
            for key, value in (("device", device), ("channel", channel)):
                if value:
                    repository.settings.set(key, str(value))
                else:
                    repository.settings.remove(key)

    def _known(self, repository: Repository, name: str) -> str:
        """The stored spelling of a name that must be enrolled."""
        name = names.canonical(name)
        if name not in repository.people:
            raise UnknownNameError(
                f"nobody named {name!r} is enrolled in {self.path}: see `pocketsv list`, or"
                " enrol them"
            )
        return name

    def _words_of(self, repository: Repository, name: str) -> Key:
        """The key of a vocabulary that must exist."""
        key = names.vocabulary_of(self._known(repository, name))
        if key not in repository.voiceprints.find(key.name):
            raise UnknownNameError(f"{key.name!r} has no vocabulary: enrol one with --words")
        return key

    def _enrolled(
        self,
        repository: Repository,
        name: str,
        phrase: str | None,
        free_speech: bool = False,
        wake: bool = False,
        words: bool = False,
    ) -> Key:
        """The key of a voiceprint that must exist. A name alone may mean their free speech."""
        if words and (phrase is not None or free_speech or wake):
            raise UsageError("a vocabulary is a voiceprint of its own: give --words alone")
        if words:
            return self._words_of(repository, name)
        key = names.key_for(self._known(repository, name), phrase, free_speech, wake)
        own = repository.voiceprints.find(key.name)
        if key in own:
            return key
        if phrase is None and not wake and [other.kind for other in own] == [FREE_SPEECH]:
            return own[0]
        if [other.kind for other in own] == [VOCABULARY]:
            raise UnknownNameError(f"{key.name!r} has only a vocabulary: use `verify --challenge`")
        kind = "wake phrase" if wake else "phrase"
        missing = "free speech" if free_speech else f"{kind} labelled {key.label!r}"
        raise UnknownNameError(
            f"{key.name!r} has no {missing}: see `pocketsv list`, and choose with --phrase"
        )
