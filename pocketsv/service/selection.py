"""Whose phrases, and which of them, may let someone in."""

from collections.abc import Iterable
from dataclasses import dataclass

from pocketsv.errors import UsageError
from pocketsv.storage import names as naming
from pocketsv.storage.names import PASSWORD, Key

OneOrMore = str | Iterable[str]


@dataclass(frozen=True)
class Selection:
    names: frozenset[str] = frozenset()  # empty for everyone
    labels: frozenset[str] = frozenset()  # empty for any
    kind: str = PASSWORD

    def wants(self, key: Key) -> bool:
        return (
            key.kind == self.kind
            and (key.name in self.names or not self.names)
            and (key.label in self.labels or not self.labels)
        )


def select(names: OneOrMore, phrase: OneOrMore | None, any_phrase: bool) -> Selection:
    """With neither `phrase` nor `any_phrase`, only the default label."""
    labels = [] if phrase is None else listed(phrase, "label")
    if labels and any_phrase:
        raise UsageError("choose either --phrase or --any-phrase")
    if not (labels or any_phrase):
        labels = [naming.DEFAULT_LABEL]
    return Selection(frozenset(listed(names)), frozenset(labels))


def listed(given: OneOrMore, what: str = "name") -> list[str]:
    """In their stored spelling, each once."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(dict.fromkeys(naming.canonical(text, what) for text in several))
