"""The challenge's rules: a prompt is random, fresh, brief, and good for one answer."""

import json
import math
import zlib
from collections.abc import Sequence

from pocketsv import limits
from pocketsv.guards import clocks
from pocketsv.storage.challenges import Asked, ChallengeTable, Open
from pocketsv.storage.names import Key

# Prompts that are not asked again: those accepted, and the rest, whose answers may have been
# recorded too. Each kind has room of its own, so that asking cannot push accepted ones out.
KEPT = {True: 512, False: 256}
_SHARE_OF_ORDERS = {True: 2, False: 4}  # one in so many, at most: a quarter is always left


def issue(
    table: ChallengeTable, key: Key, vocabulary: Sequence[str], attempt: int
) -> tuple[tuple[str, ...], str]:
    """The words, and the token that answers them."""
    import secrets  # only here: it loads OpenSSL, which adds 4 MiB to the process

    orders = math.perm(len(vocabulary), limits.PROMPT_WORDS)
    for accepted, room in KEPT.items():
        table.keep_newest(key, accepted, min(room, orders // _SHARE_OF_ORDERS[accepted]))
    lately, random = {asked.digest for asked in table.asked(key)}, secrets.SystemRandom()
    while _digest(words := tuple(random.sample(vocabulary, limits.PROMPT_WORDS))) in lately:
        pass
    token = secrets.token_hex()
    table.add_asked(key, [Asked(_digest(words), accepted=False)])
    table.open(key, token, Open(words, *clocks.boot_clock(), attempt))
    return words, token


def is_current(challenge: Open) -> bool:
    """A restart ends it: nobody knows for how long the power was off."""
    boot, age = clocks.boot_clock()
    return boot == challenge.boot and 0 <= age - challenge.issued <= limits.CHALLENGE_SECONDS


def note_accepted(table: ChallengeTable, key: Key, words: Sequence[str]) -> None:
    table.add_asked(key, [Asked(_digest(words), accepted=True)])


def take_in(table: ChallengeTable, key: Key, imported: Sequence[Asked]) -> None:
    """An old export must not push out what was asked since, or undo an accept."""
    both = [*imported, *table.asked(key)]
    table.add_asked(key, sorted(both, key=lambda asked: asked.accepted))
    for accepted, room in KEPT.items():
        table.keep_newest(key, accepted, room)


def _digest(words: Sequence[str]) -> int:
    return zlib.crc32(json.dumps(list(words)).encode())
