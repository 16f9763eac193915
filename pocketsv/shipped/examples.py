"""Synthetic recordings: one voice saying a phrase, another voice, and another phrase."""

from pocketsv import shipped

TAKES = tuple(shipped.path(f"examples/take-{number}.flac") for number in range(1, 6))
OWNER = shipped.path("examples/owner.flac")
OWNER_AGAIN = shipped.path("examples/owner-again.flac")
IMPOSTOR = shipped.path("examples/impostor.flac")
WRONG_PHRASE = shipped.path("examples/wrong-phrase.flac")
