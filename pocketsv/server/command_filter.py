"""Whose command a recording is, and which part of it to transcribe."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pocketsv.audio.sound import Sound
from pocketsv.engine import diarisation
from pocketsv.engine.diarisation import Stretch
from pocketsv.features.speech import Span
from pocketsv.server.enrolled import Enrolled


class Command(NamedTuple):
    span_ms: Span
    speaker: str | None


def find(enrolled: Enrolled, sound: Sound, false_accept: float) -> Command | None:
    """None if all its speech is surely no member's. Whatever is in doubt is kept."""
    voices = [member for member in enrolled.voices if member.name not in enrolled.suspended]
    stretches = diarisation.stretches(voices, sound, false_accept) if enrolled.voices else []
    return command_in(stretches, math.ceil(1000 * sound.seconds))


def command_in(stretches: Sequence[Stretch], length_ms: int) -> Command | None:
    if not stretches:
        return Command(Span(0, length_ms), None)
    kept = [index for index, stretch in enumerate(stretches) if not stretch.stranger]
    if not kept:
        return None
    pauses_ms = [
        (one.span_ms.stop + other.span_ms.start) // 2 for one, other in pairwise(stretches)
    ]
    edges_ms, first, stop = [0, *pauses_ms, length_ms], kept[0], kept[-1] + 1
    return Command(Span(edges_ms[first], edges_ms[stop]), _speaker_of(stretches[first:stop]))


def _speaker_of(stretches: Sequence[Stretch]) -> str | None:
    """The one member who is named, if most of the speech is theirs."""
    named = [stretch for stretch in stretches if stretch.name is not None]
    named_ms, all_ms = (sum(s.span_ms.length for s in part) for part in (named, stretches))
    return named[0].name if len({s.name for s in named}) == 1 and 2 * named_ms > all_ms else None
