"""Voiceprints to and from the bytes that the repository holds."""

import logging
from collections.abc import Sequence

from pocketsv.engine import voiceprint
from pocketsv.engine.household import Member
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.guards import replay
from pocketsv.service.selection import Selection
from pocketsv.storage.database import Database
from pocketsv.storage.names import Key
from pocketsv.storage.replay_memory import TAKE, Remembered
from pocketsv.storage.repository import Repository

_log = logging.getLogger(__name__)


class Voiceprints:
    """Parses each stored model once. Those made with other shipped models are rebuilt."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._parsed: dict[Key, tuple[bytes, Voiceprint]] = {}

    def members(
        self, repository: Repository, selection: Selection, save_rebuilt: bool = False
    ) -> list[Member]:
        """The wanted voiceprints, and their owners' others of that kind."""
        stored = repository.voiceprints.find()
        for gone in self._parsed.keys() - stored:
            self._parsed.pop(gone, None)
        owners = {key.name for key in stored if selection.wants(key)}
        members = [
            Member(key.name, model, key.label or None, selection.wants(key))
            for key in stored
            if key.name in owners and key.kind == selection.kind
            if (model := self.model(repository, key, save_rebuilt))
        ]
        for recipe in {member.voiceprint.recipe for member in members}:
            recipe.make_ready()  # before an attempt is charged, and before a listener is ready
        return members

    def model(
        self, repository: Repository, key: Key, save_rebuilt: bool = False
    ) -> Voiceprint | None:
        """Without its takes. None if it is not enrolled."""
        if (data := repository.voiceprints.model(key)) is None:
            return None
        parsed_from, model = self._parsed.get(key, (None, None))
        if model is None or parsed_from != data:
            try:
                model = voiceprint.read(data, self._describe(key))
            except voiceprint.StaleError:
                _log.info("rebuilding a voiceprint of %r from its takes", key.name)
                model = self.whole(repository, key)
        if model.recordings and save_rebuilt:
            data = model.to_bytes(takes=False)
            repository.voiceprints.set_model(key, data)
            _remember_takes(repository, key, model)
            model = voiceprint.read(data, self._describe(key))
        self._parsed[key] = data, model
        return model

    def whole(self, repository: Repository, key: Key) -> Voiceprint:
        model, takes = repository.voiceprints.model(key), repository.voiceprints.takes(key)
        if model is None or takes is None:
            raise self._database.damaged(f"the takes of {key.name!r} are missing")
        return voiceprint.read(model, self._describe(key), takes_data=takes)

    def _describe(self, key: Key) -> str:
        return f"{key} in {self._database.file}"


def save(
    repository: Repository, key: Key, made: Voiceprint, imported: Sequence[Remembered] = ()
) -> None:
    """A key that is there already keeps its replay memory, ahead of any that is `imported`."""
    repository.voiceprints.save(
        key, made.recipe.name, made.to_bytes(takes=False), made.takes_in_parts(),
        len(made.recordings),
    )  # fmt: skip
    _remember_takes(repository, key, made, imported)


def _remember_takes(
    repository: Repository, key: Key, made: Voiceprint, imported: Sequence[Remembered] = ()
) -> None:
    if made.free_speech:
        return
    memory = repository.replay_memory
    takes = []
    for phrase in made.phrases():  # one at a time, since a trace holds its audio
        trace = replay.trace_of(phrase, phrase)
        takes.append(trace.as_entry(TAKE))
        memory.add_digests(key.name, trace.digests)
    memory.replace(key, replay.merged([*imported, *memory.of(key)], takes))
