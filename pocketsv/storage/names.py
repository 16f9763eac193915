"""What a voiceprint is filed under: a name, a kind and a label."""

import unicodedata
from dataclasses import dataclass

from pocketsv import limits
from pocketsv.errors import UsageError

PASSWORD, FREE_SPEECH, WAKE, VOCABULARY = "password", "free_speech", "wake", "vocabulary"
DEFAULT_LABEL = "default"


@dataclass(frozen=True, order=True)
class Key:
    name: str
    kind: str = PASSWORD
    label: str = DEFAULT_LABEL  # empty for free speech, and for a vocabulary

    def __str__(self) -> str:
        if self.kind == FREE_SPEECH:
            return f"the free speech of {self.name!r}"
        if self.kind == VOCABULARY:
            return f"the vocabulary of {self.name!r}"
        if self.kind == WAKE:
            label = "" if self.label == DEFAULT_LABEL else f" {self.label!r}"
            return f"the wake phrase{label} of {self.name!r}"
        if self.label == DEFAULT_LABEL:
            return f"the voiceprint of {self.name!r}"
        return f"the phrase {self.label!r} of {self.name!r}"


def key_for(
    name: object, label: object = None, free_speech: bool = False, wake: bool = False
) -> Key:
    if not free_speech:
        return Key(canonical(name), WAKE if wake else PASSWORD, canonical_label(label))
    if label is not None or wake:
        raise UsageError(f"free speech has no phrase: leave out --{'wake' if wake else 'phrase'}")
    return Key(canonical(name), FREE_SPEECH, "")


def vocabulary_of(name: object) -> Key:
    return Key(canonical(name), VOCABULARY, "")


def canonical_label(label: object) -> str:
    return DEFAULT_LABEL if label is None else canonical(label, "label")


def canonical(text: object, what: str = "name") -> str:
    """Any printable text, in one spelling."""
    if not isinstance(text, str) or not text.strip():
        raise UsageError(f"a {what} must be text that is not blank")
    if len(text) > limits.NAME_CHARACTERS:
        raise UsageError(f"a {what} has at most {limits.NAME_CHARACTERS} characters: shorten it")
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in text):
        raise UsageError(f"the {what} {text!r} holds a control character or broken text: remove it")
    return unicodedata.normalize("NFC", text)
