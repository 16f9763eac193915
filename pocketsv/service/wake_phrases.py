"""A wake phrase can be tried without the guards, so it must never be a password too."""

from pocketsv.engine import wake_word
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import ConfusablePhraseError
from pocketsv.service.voiceprints import Voiceprints
from pocketsv.storage.names import PASSWORD, WAKE, Key
from pocketsv.storage.repository import Repository

_RIVAL_KINDS = {WAKE: PASSWORD, PASSWORD: WAKE}


def check_apart(repository: Repository, loader: Voiceprints, key: Key, made: Voiceprint) -> None:
    """Raises if `made` has the words of anyone's phrase of the other kind."""
    if key.kind not in _RIVAL_KINDS:
        return
    for other in repository.voiceprints.find(kind=_RIVAL_KINDS[key.kind]):
        if wake_word.share_words(made, loader.whole(repository, other)):
            raise ConfusablePhraseError(
                f"{key} has the words of {other}, and a wake phrase cannot be a password too, so"
                " nothing was enrolled: choose other words"
            )
