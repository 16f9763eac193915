"""From takes to a voiceprint."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.engine import analysis, copies, take_agreement, take_checks, voiceprint
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import AudioError, TakeError, UsageError
from pocketsv.features.periodicity import periodicity
from pocketsv.features.speech import Span
from pocketsv.recipes import registry
from pocketsv.recipes.base import PasswordRecipe, Recipe, Recording, Take

_KEPT_MARGIN_MS = 500
_ENOUGH_TALK_MS = 30_000


def enroll(
    takes: Iterable[Audio],
    sample_rate: int | None = None,
    recipe: "str | Recipe[Any] | None" = None,
    *,
    free_speech: bool = False,
) -> Voiceprint:
    """Make a voiceprint from three or more takes of one phrase: five is best.

    Each take is a path, or an int16 or float array at `sample_rate`. A take that would make the
    voiceprint unsafe or useless raises TakeError, which holds its index.
    """
    return Enrolment(registry.choose(recipe, free_speech)).complete(takes, sample_rate)


class Enrolment:
    """Takes, gathered and checked one by one, on top of those of an `earlier` voiceprint."""

    def __init__(
        self, recipe: Recipe[Any], earlier: Voiceprint | None = None, anyway: bool = False
    ) -> None:
        """With `anyway`, the new takes' voice is not compared with the earlier one."""
        self.recipe, self.earlier, self._anyway = recipe, earlier, anyway
        self._stored = [
            voiceprint.retake(recipe, recording)
            for recording in (_newest(earlier.recordings, recipe) if earlier else ())
        ]
        self._takes: list[Take] = []
        self._sources: list[str] = []
        self._pauses_ms: list[int] = []
        self._periodicities: list[float] = []

    def __len__(self) -> int:
        return len(self._sources)

    def complete(self, takes: Iterable[Audio], sample_rate: int | None) -> Voiceprint:
        if files.is_one_recording(takes):
            takes = [takes]  # type: ignore[list-item]
        takes = list(islice(takes, limits.TAKES + 1))
        least = 1 if self._stored or self.recipe.free_speech else limits.LEAST_TAKES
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
        if (phrase := analysis.phrase_in(self.recipe, heard)) is None:
            raise TakeError(len(self), take_checks.why_no_phrase(heard), source)
        frame_ms = self.recipe.frame_ms
        voicing = periodicity(heard.between(phrase, frame_ms))
        if problem := take_checks.problem_with(self.recipe, heard, phrase, voicing):
            raise TakeError(len(self), problem, source)
        kept = phrase.widened(_KEPT_MARGIN_MS // frame_ms, len(heard.rows))
        sound = heard.sound.between(kept.start * frame_ms, (kept.stop + 2) * frame_ms)
        inside = phrase.counted_from(kept)
        phrase_ms = Span(inside.start * frame_ms, inside.stop * frame_ms)
        recording = Recording(sound.to_int16(), sound.rate, phrase_ms)
        self._takes.append(Take(recording, heard.rows[kept.slice].copy(), inside))
        self._sources.append(source)
        self._pauses_ms.append(take_checks.longest_pause_ms(self.recipe, heard))
        self._periodicities.append(voicing)

    def odd_take(self) -> TakeError | None:
        """Names a take that would make the voiceprint unsafe or useless, with the rest in view."""
        fault = next(filter(None, self._faults()), None) if self._takes else None
        return fault and TakeError(*fault, self._sources[fault.take])

    def _faults(self) -> Iterator[take_checks.Fault | None]:
        """A cause comes before its effects: talk behind also changes the words and the voice."""
        recipe, stored, takes = self.recipe, self._stored, self._takes
        yield take_checks.unvoiced(recipe, takes, self._periodicities)
        yield copies.first_copy(stored, takes)
        if isinstance(recipe, PasswordRecipe) and len(stored) + len(takes) >= limits.LEAST_TAKES:
            yield take_checks.paused(self._pauses_ms)
            yield take_agreement.cut_short(recipe, stored, takes)
            yield take_checks.fragments(recipe, takes)
            yield take_agreement.talked_over(recipe, stored, takes)
            yield take_agreement.other_words(recipe, stored, takes)
        if self.earlier:
            yield take_agreement.unlike_stored(self.earlier, takes, self._anyway)
        if self._anyway or not self.earlier:
            yield take_agreement.other_voice(recipe, takes)

    def discard(self, index: int) -> None:
        for each in (self._takes, self._sources, self._pauses_ms, self._periodicities):
            del each[index]

    def _finish(self) -> Voiceprint:
        takes = self._stored + self._takes
        if self.earlier:
            takes = takes[-len(_newest([take.recording for take in takes], self.recipe)) :]
        if self.recipe.free_speech:
            seconds = sum(take.phrase.length for take in takes) * self.recipe.frame_ms // 1000
            if seconds not in (allowed := limits.FREE_SPEECH_SECONDS):
                raise UsageError(
                    f"free speech needs {allowed[0]} to {allowed[-1]} s of talk, and this is"
                    f" {seconds} s: about 30 s is best"
                )
        return Voiceprint.train(self.recipe, takes)


def _newest(recordings: Sequence[Recording], recipe: Recipe[Any]) -> Sequence[Recording]:
    """Those that adding keeps. Free speech keeps more, where ten hold too little talk."""
    count = limits.KEPT_TAKES
    while recipe.free_speech and count < min(len(recordings), limits.TAKES):
        if sum(each.phrase_ms.length for each in recordings[-count:]) >= _ENOUGH_TALK_MS:
            break
        count += 1
    return recordings[-count:]
