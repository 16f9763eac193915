"""From takes to a voiceprint."""

import os
from collections.abc import Iterable
from itertools import islice
from typing import Any

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.engine import analysis, take_checks, voiceprint
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import AudioError, TakeError, UsageError
from pocketsv.features.speech import Span
from pocketsv.recipes import registry
from pocketsv.recipes.base import PasswordRecipe, Recipe, Recording, Take

_KEPT_MARGIN_MS = 500


def enroll(
    takes: Iterable[Audio],
    sample_rate: int | None = None,
    recipe: "str | Recipe[Any] | None" = None,
    *,
    free_speech: bool = False,
) -> Voiceprint:
    """Make a voiceprint from three or more takes of one phrase: five is best.

    Each take is a path, or an int16 or float array at `sample_rate`. A take that is silent, badly
    clipped, cut off or another phrase raises TakeError, which holds its index.
    """
    return Enrolment(registry.choose(recipe, free_speech)).complete(takes, sample_rate)


class Enrolment:
    """Takes, gathered and checked one by one, on top of those of an `earlier` voiceprint."""

    def __init__(self, recipe: Recipe[Any], earlier: Voiceprint | None = None) -> None:
        self.recipe, self.earlier = recipe, earlier
        self._takes = [
            voiceprint.retake(recipe, recording)
            for recording in (earlier.recordings if earlier else ())
        ]
        self._first_new = len(self._takes)
        self._sources: list[str] = []

    def __len__(self) -> int:
        return len(self._sources)

    def complete(self, takes: Iterable[Audio], sample_rate: int | None) -> Voiceprint:
        if files.is_one_recording(takes):
            takes = [takes]  # type: ignore[list-item]
        takes = list(islice(takes, limits.TAKES + 1))
        least = 1 if self._first_new or self.recipe.free_speech else limits.LEAST_TAKES
        if not least <= len(takes) <= limits.TAKES:
            given = len(takes) if len(takes) < least else "more"
            raise UsageError(f"enrolment needs {least} to {limits.TAKES} takes, and got {given}")
        for take in takes:
            self.add(take, sample_rate)
        if (odd := self.odd_take()) is not None:
            raise odd
        return self._finish()

    def add(self, audio: Audio, sample_rate: int | None = None) -> None:
        source = os.fspath(audio) if isinstance(audio, str | os.PathLike) else ""
        try:
            sound = self.recipe.unpadded(files.load(audio, sample_rate))
            heard = analysis.analyse_take(self.recipe, sound)
        except AudioError as error:
            raise TakeError(len(self), f"cannot be used: {error}") from error
        phrase = analysis.phrase_in(self.recipe, heard)
        if problem := take_checks.problem_with(self.recipe, heard, phrase):
            raise TakeError(len(self), problem, source)
        assert phrase is not None
        frame_ms = self.recipe.frame_ms
        kept = phrase.widened(_KEPT_MARGIN_MS // frame_ms, len(heard.rows))
        sound = heard.sound.between(kept.start * frame_ms, (kept.stop + 2) * frame_ms)
        inside = phrase.counted_from(kept)
        phrase_ms = Span(inside.start * frame_ms, inside.stop * frame_ms)
        recording = Recording(sound.to_int16(), sound.rate, phrase_ms)
        self._takes.append(Take(recording, heard.rows[kept.slice].copy(), inside))
        self._sources.append(source)

    def odd_take(self) -> TakeError | None:
        """Names a take that is clearly another phrase than the rest, or only part of it."""
        if self._sources and (odd := take_checks.whispered_take(self._takes[self._first_new :])):
            return TakeError(*odd, self._sources[odd[0]])
        if not isinstance(self.recipe, PasswordRecipe) or len(self._takes) < limits.LEAST_TAKES:
            return None
        odd = take_checks.odd_take(self.recipe, self._takes, self._first_new)
        if odd is None:
            return None
        index = odd[0] - self._first_new
        return TakeError(index, odd[1], self._sources[index])

    def discard(self, index: int) -> None:
        del self._takes[self._first_new + index]
        del self._sources[index]

    def _finish(self) -> Voiceprint:
        newest = slice(-max(limits.KEPT_TAKES, self._first_new, len(self)), None)
        takes = self._takes[newest]
        if self.recipe.free_speech:
            seconds = sum(take.phrase.length for take in takes) * self.recipe.frame_ms // 1000
            if seconds not in (allowed := limits.FREE_SPEECH_SECONDS):
                raise UsageError(
                    f"free speech needs {allowed[0]} to {allowed[-1]} s of talk, and this is"
                    f" {seconds} s: about 30 s is best"
                )
        return Voiceprint.train(self.recipe, takes)
