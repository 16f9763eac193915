"""Whose command a recording is, and which part of it to transcribe."""

from typing import NamedTuple

from pocketsv.audio.sound import Sound
from pocketsv.engine import household
from pocketsv.features.speech import Span
from pocketsv.server.enrolled import Enrolled


class Command(NamedTuple):
    span_ms: Span
    speaker: str | None


def find(enrolled: Enrolled, sound: Sound, false_accept: float) -> Command | None:
    """None if it is surely no member's."""
    whole = Span(0, int(1000 * sound.seconds) + 1)
    voices = [member for member in enrolled.voices if member.name not in enrolled.suspended]
    if not enrolled.voices:
        return Command(whole, None)
    return Command(whole, household.identify(voices, sound, false_accept).decision.name)
