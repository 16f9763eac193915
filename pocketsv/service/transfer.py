"""People between a store and an export."""

import os
from collections.abc import Sequence

from pocketsv.errors import NameTakenError, UnknownNameError
from pocketsv.guards import prompts, suspension
from pocketsv.profiles import Profile
from pocketsv.service import admission, archive, voiceprints, wake_phrases
from pocketsv.service.archive import Person
from pocketsv.storage.database import Database
from pocketsv.storage.names import vocabulary_of
from pocketsv.storage.repository import Repository


def export(repository: Repository, loader: voiceprints.Voiceprints, names: Sequence[str]) -> bytes:
    people = []
    for name in names:
        keys, words = repository.voiceprints.find(name), vocabulary_of(name)
        person = Person(
            name,
            {key: loader.whole(repository, key) for key in keys},
            {key: repository.replay_memory.of(key) for key in keys},
            repository.replay_memory.digests_of(name),
            repository.people.suspended_from(name),
            repository.challenges.asked(words) if words in keys else (),
        )
        people.append(person)
    return archive.to_bytes(people)


def read(path: "str | os.PathLike[str]", names: Sequence[str]) -> list[Person]:
    """Those named, or with no names, everyone."""
    people = {person.name: person for person in archive.read(path)}
    for name in names:
        if name not in people:
            raise UnknownNameError(
                f"{path} holds nobody named {name!r}: choose from {', '.join(map(repr, people))}"
            )
    return [people[name] for name in names or people]


def take_in(
    database: Database, people: Sequence[Person], profile: Profile | None, replace: bool
) -> None:
    if profile:
        for made in (made for person in people for made in person.voiceprints.values()):
            admission.check_voiceprint(profile, made, 0)
    with database.writing(create=True) as repository:
        for person in people:
            if person.name in repository.people and not replace:
                raise NameTakenError(f"{person.name!r} is already enrolled: use --replace")
            _overwrite(repository, person)
        loader = voiceprints.Voiceprints(database)
        for key, made in (pair for person in people for pair in person.voiceprints.items()):
            wake_phrases.check_apart(repository, loader, key, made)
        if profile:
            admission.check_store(profile, repository)


def _overwrite(repository: Repository, person: Person) -> None:
    """Their phrases become the export's. An old export lifts no suspension, and no lock."""
    for key, made in person.voiceprints.items():
        voiceprints.save(repository, key, made, person.memory.get(key, ()))
    for key in set(repository.voiceprints.find(person.name)) - person.voiceprints.keys():
        repository.voiceprints.remove(key)
    if person.asked:
        prompts.take_in(repository.challenges, vocabulary_of(person.name), person.asked)
    repository.replay_memory.add_digests(person.name, person.digests)
    since = suspension.stricter(
        repository.people.suspended_from(person.name), person.suspended_from
    )
    repository.people.set_suspended_from(person.name, since)
