"""A voiceprint: one person's model, the takes that it came from, and their bytes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pocketsv import container, limits
from pocketsv.arrays import Ints
from pocketsv.audio import sound
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.errors import AudioError, FormatError, UsageError
from pocketsv.features.speech import Span
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe, Recording, Take

_MOST_MODEL_BYTES = 1 << 16


class Voiceprint:
    """Immutable, and as secret as a private key."""

    def __init__(
        self,
        recipe: Recipe[Any],
        arrays: Mapping[str, Ints],
        phrase_seconds: float,
        recordings: Sequence[Recording] = (),
    ) -> None:
        self.recipe, self.model = recipe, recipe.load(arrays)
        self.phrase_seconds = phrase_seconds  # of the longest take
        self.recordings = tuple(recordings)
        self._arrays = arrays

    def __repr__(self) -> str:
        return f"<Voiceprint by {self.recipe!r}, holding {len(self.recordings)} takes>"

    @property
    def free_speech(self) -> bool:
        return self.recipe.free_speech

    @classmethod
    def train(cls, recipe: Recipe[Any], takes: Sequence[Take]) -> "Voiceprint":
        seconds = max(take.phrase.length for take in takes) * recipe.frame_ms / 1000
        return cls(recipe, recipe.train(takes), seconds, [take.recording for take in takes])

    def phrases(self) -> Iterator[Sound]:
        return (recording.phrase() for recording in self.recordings)

    def to_bytes(self, takes: bool = True) -> bytes:
        """Without its takes it is small, but cannot be rebuilt for a release with other models."""
        fields = {
            "recipe": self.recipe.name,
            "free_speech": self.free_speech,
            "options": self.recipe.options,
            "identity": self.recipe.identity(),
            "phrase_seconds": self.phrase_seconds,
        }
        return b"".join(_parts("voiceprint", fields, self._arrays, self.recordings * takes))

    def __bytes__(self) -> bytes:
        return self.to_bytes()

    def takes_in_parts(self) -> list[bytes | memoryview]:
        """Their bytes, unjoined, since they are megabytes."""
        return _parts("takes", {}, {}, self.recordings)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Voiceprint":
        """One made with other models is rebuilt from its takes."""
        return read(data, "the voiceprint")


class StaleError(FormatError):
    """The voiceprint must be rebuilt, and its takes were not given."""


def read(data: bytes, what: str, takes_data: bytes | None = None) -> Voiceprint:
    """`takes_data` holds the takes where they are kept apart, as in the store."""
    with container.reading(what, "enrol again, or import a sound export"):
        fields, arrays = container.unpack(data, "voiceprint")
        holder = (fields, arrays) if takes_data is None else container.unpack(takes_data, "takes")
        try:
            recipe = registry.stored(fields["recipe"], fields["free_speech"], fields["options"])
            recordings = _take_recordings(*holder)
        except (UsageError, AudioError) as error:
            raise ValueError(str(error).partition(":")[0]) from error
        if fields["identity"] != recipe.identity():
            if not recordings:
                raise StaleError(
                    f"{what} was made with other models and holds no takes: enrol again"
                )
            return Voiceprint.train(recipe, [retake(recipe, r) for r in recordings])
        seconds = float(fields["phrase_seconds"])
        if sum(a.nbytes for a in arrays.values()) > _MOST_MODEL_BYTES or not 0 < seconds < 1000:
            raise ValueError("its model is too large")
        return Voiceprint(recipe, arrays, seconds, recordings)


def recordings_in(takes_data: bytes, what: str) -> list[Recording]:
    with container.reading(what, "enrol again, or import a sound export"):
        if not (recordings := _take_recordings(*container.unpack(takes_data, "takes"))):
            raise ValueError("it holds no takes")
        return recordings


def options_in(data: bytes, what: str) -> dict[str, Any]:
    with container.reading(what, "enrol again, or import a sound export"):
        return dict(container.unpack(data, "voiceprint")[0]["options"])


def retake(recipe: Recipe[Any], recording: Recording) -> Take:
    """A stored take, without the checks that a new one must pass."""
    heard = analysis.analyse_take(recipe, recording.sound())
    start, stop = (min(ms // recipe.frame_ms, len(heard.rows)) for ms in recording.phrase_ms)
    first_found = Span(min(start, stop - 1), stop)
    return Take(recording, heard.rows, analysis.phrase_in(recipe, heard) or first_found)


def _parts(
    kind: str,
    fields: Mapping[str, Any],
    arrays: Mapping[str, Ints],
    recordings: Sequence[Recording],
) -> list[bytes | memoryview]:
    samples = {f"take.{index}": recording.samples for index, recording in enumerate(recordings)}
    takes = [[recording.rate, *recording.phrase_ms] for recording in recordings]
    return container.in_parts(kind, {**fields, "takes": takes}, {**arrays, **samples})


def _take_recordings(fields: Mapping[str, Any], arrays: dict[str, Ints]) -> list[Recording]:
    """Moves the takes out of `arrays`."""
    if len(fields["takes"]) > max(limits.TAKES, limits.WORDS[-1] * limits.WORD_TAKES[-1]):
        raise ValueError("it has too many takes")
    recordings = []
    for index, (rate, start_ms, stop_ms) in enumerate(fields["takes"]):
        samples = arrays.pop(f"take.{index}")
        rate = sound.check_layout("a take", rate, 1, samples.size)
        phrase_ms = Span(int(start_ms), int(stop_ms))
        inside = 0 <= phrase_ms.start <= min(phrase_ms.stop, 1000 * samples.size // rate) - 80
        if samples.dtype != np.int16 or samples.ndim != 1 or not inside:
            raise ValueError("a take is malformed")
        recordings.append(Recording(samples.astype(np.int16, copy=False), rate, phrase_ms))
    return recordings
