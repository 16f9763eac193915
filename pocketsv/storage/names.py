"""People's names: any printable text, in one spelling."""

import unicodedata

from pocketsv import limits
from pocketsv.errors import UsageError


def canonical(name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise UsageError("a name must be text that is not blank")
    if len(name) > limits.NAME_CHARACTERS:
        raise UsageError(f"a name has at most {limits.NAME_CHARACTERS} characters: shorten it")
    if any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in name):
        raise UsageError(f"the name {name!r} holds a control character or broken text: remove it")
    return unicodedata.normalize("NFC", name)
