"""`Store`: people's voiceprints on disk, behind the lockout and replay guards."""

import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pocketsv import cost, limits, private_files, profiles
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.decision import Decision
from pocketsv.engine import scoring
from pocketsv.engine.enrolment import Enrolment
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import NameTakenError, StoreError, UnknownNameError, UsageError
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe
from pocketsv.service import admission, gate
from pocketsv.service.records import Records
from pocketsv.service.roster import Roster
from pocketsv.storage import names as naming


class Store(Records):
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
        self.roster = Roster(self.database)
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
        add: bool = False,
        replace: bool = False,
        free_speech: bool = False,
    ) -> Voiceprint:
        """Enrol `name`, as `pocketsv.enroll` does. `add` or `replace` if they are enrolled."""
        name = naming.canonical(name)
        with cost.counting() as work:
            enrolment = self.prepare(
                name, recipe, add=add, replace=replace, free_speech=free_speech
            )
            person = enrolment.complete(takes, sample_rate)
        self._admit({name: person}, sum(work), replace, extends=enrolment.earlier)
        return person

    def prepare(
        self,
        name: str,
        recipe: "str | Recipe[Any] | None" = None,
        *,
        add: bool = False,
        replace: bool = False,
        free_speech: bool = False,
    ) -> Enrolment:
        """Refuse now what `enroll` would refuse whatever the takes, before anyone has to speak."""
        if add and replace:
            raise UsageError("choose either to add takes or to replace them")
        self._check_lasting()
        profile, earlier = self.profile, None
        with self.database.reading() as connection:
            enrolled = self.roster.names(connection, False) + self.roster.names(connection, True)
            if add:
                earlier = self.roster.whole(connection, self.known(connection, name))
            elif not replace:
                _check_free(connection, naming.canonical(name))
        if earlier is None:
            chosen = registry.choose(recipe or self.default_recipe(), free_speech)
        else:
            chosen = earlier.recipe
            asked = registry.choose(recipe or chosen, free_speech or chosen.free_speech)
            if (asked.name, asked.free_speech) != (chosen.name, chosen.free_speech):
                raise UsageError(
                    f"{name!r} was enrolled another way: replace the enrolment instead"
                )
        if profile:
            admission.check_recipe(profile, chosen)
            people = len({*enrolled, naming.canonical(name)})
            profile.require("most_voiceprints", people, "remove somebody first")
        return Enrolment(chosen, earlier)

    def verify(
        self,
        name: str,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Decision:
        """Is `audio` that person saying their phrase? Failures count towards the name's lockout."""
        scoring.check_false_accept(false_accept)
        sound = files.load(audio, sample_rate)
        return gate.attempt(
            self.database,
            self.roster,
            "verify",
            lambda c: [self.known(c, name)],
            sound,
            false_accept,
        )

    def identify(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        free_speech: bool = False,
        false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    ) -> Decision:
        """Who said their phrase? With `free_speech`, who is talking: ranked, and unguarded."""
        scoring.check_false_accept(false_accept)
        sound = files.load(audio, sample_rate)
        if free_speech:
            return scoring.judge(self.household(free_speech=True), sound, false_accept).decision
        return gate.attempt(
            self.database,
            self.roster,
            "identify",
            lambda c: self.roster.names(c, False),
            sound,
            false_accept,
        )

    def score(self, name: str, audio: Audio, sample_rate: int | None = None) -> scoring.Scored:
        """Every term of the score. It decides nothing and changes nothing."""
        return scoring.score(self.model(name), files.load(audio, sample_rate))

    def household(self, free_speech: bool = False) -> dict[str, Voiceprint]:
        """The password voiceprints, or the free-speech ones, without their takes."""
        with self.database.reading() as connection:
            return self.roster.models(connection, self.roster.names(connection, free_speech))

    def model(self, name: str) -> Voiceprint:
        """One voiceprint, without its takes."""
        with self.database.reading() as connection:
            (person,) = self.roster.models(connection, [self.known(connection, name)]).values()
        return person

    def voiceprint(self, name: str) -> Voiceprint:
        """One voiceprint, with its takes."""
        with self.database.reading() as connection:
            return self.roster.whole(connection, self.known(connection, name))

    def export(
        self, path: "str | os.PathLike[str]", names: Sequence[str] = (), *, replace: bool = False
    ) -> Sequence[str]:
        """Write those named, or everyone, to a private file. Gives the names."""
        from pocketsv.service import archive

        if os.path.realpath(path).startswith(os.path.realpath(self.database.file)):
            raise UsageError(f"{path} is the store itself: export to another file")
        if os.path.isfile(path) and os.path.getsize(path) and not replace:
            raise UsageError(f"{path} exists already: name another file, or use --replace")
        chosen = [names] if isinstance(names, str) else names or [e.name for e in self.list()]
        if not chosen:
            raise UnknownNameError(
                f"nobody is enrolled in {self.path}, so there is nothing to export"
            )
        people = {naming.canonical(name): self.voiceprint(name) for name in chosen}
        private_files.write(path, archive.to_bytes(people))
        return tuple(people)

    def import_(self, path: "str | os.PathLike[str]", *, replace: bool = False) -> Sequence[str]:
        """Take in everyone from an export, or nobody. Gives the names."""
        from pocketsv.service import archive

        self._check_lasting()
        people = archive.read(path)
        self._admit(people, 0, replace)
        return tuple(people)

    def _admit(
        self,
        people: Mapping[str, Voiceprint],
        work: int,
        replace: bool,
        extends: Voiceprint | None = None,
    ) -> None:
        profile = self.profile
        if profile:
            for person in people.values():
                admission.check_voiceprint(profile, person, work)
        with self.database.writing(create=True) as connection:
            for name, person in people.items():
                if extends is not None:
                    now = self.roster.whole(connection, self.known(connection, name))
                    if now.takes_to_bytes() != extends.takes_to_bytes():
                        raise StoreError(
                            f"{name!r} was enrolled again meanwhile: add the takes once more"
                        )
                elif not replace:
                    _check_free(connection, name)
                self.roster.save(connection, name, person)
            if profile:
                admission.check_store(profile, connection)

    def _check_lasting(self) -> None:
        from pocketsv.storage.volatile import is_volatile

        if not self._volatile and is_volatile(self.path):
            raise StoreError(
                f"the store {self.path} is in RAM and a reboot would wipe it: turn the overlay file"
                " system off (raspi-config), use --store on a disk, or accept that with --volatile"
            )


def _check_free(connection: sqlite3.Connection, name: str) -> None:
    if connection.execute("SELECT 1 FROM voiceprints WHERE name = ?", (name,)).fetchone():
        raise NameTakenError(
            f"{name!r} is already enrolled: use --replace, or `enroll --add` for more takes"
        )
