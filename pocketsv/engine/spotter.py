"""Finds enrolled phrases in endless audio, holding only the last few seconds of it."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pocketsv.arrays import Floats, Int16
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import BLOCK_MS
from pocketsv.engine.analysis import INNER_PAUSE_MS
from pocketsv.engine.energy_vad import EnergyVad
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features import speech
from pocketsv.features.speech import Span
from pocketsv.recipes.base import PasswordRecipe

_LEAD_BLOCKS = 5  # heard before whatever woke it
_MARGIN_MS = 500  # of audio before a phrase, for its noise floor and the encoder's context
_RECENT_MS = 500  # with no speech this recent, no phrase can have just ended
_GOING_ON_MS = 200  # after a briefer pause, a phrase may still become a longer one
_REST_PAUSE_MS, _MOST_REST_MS = 300, 3000


@dataclass(frozen=True)
class Spotted:
    sound: Sound  # the phrase and a margin
    phrase_ms: Span  # in the stream
    likely: bool  # by the words alone


class _Track:
    """One front end's recent frames. Times are milliseconds in the stream."""

    def __init__(
        self, recipe: PasswordRecipe[Any], rate: int, start_ms: int, samples: Floats
    ) -> None:
        self.recipe, self.start_ms = recipe, start_ms
        self._front_end = recipe.front_end(rate)
        self.rows: Int16 = self._front_end.feed(samples)
        self.utterance_ms: Span | None = None  # the latest, which may begin before the frames

    def feed(self, samples: Floats, last: bool) -> None:
        self.rows = np.concatenate((self.rows, self._front_end.feed(samples, last)))

    def forget_before(self, time_ms: int) -> None:
        frames = min(max(time_ms - self.start_ms, 0) // self.recipe.frame_ms, len(self.rows))
        self.rows = self.rows[frames:]
        self.start_ms += frames * self.recipe.frame_ms

    def whole(self, spoken: Span) -> Span:
        """From the first frame, if it goes on from speech that has been forgotten."""
        now, earlier = Span(*map(self.time_ms, spoken)), self.utterance_ms
        if earlier and earlier.start < self.start_ms and now.start - earlier.stop < INNER_PAUSE_MS:
            self.utterance_ms = Span(earlier.start, now.stop)
            return Span(0, spoken.stop)
        self.utterance_ms = now
        return spoken

    def time_ms(self, frame: int) -> int:
        return self.start_ms + frame * self.recipe.frame_ms


class Spotter:
    """Fed blocks of BLOCK_MS. `household` is asked afresh whenever there is something to hear."""

    def __init__(
        self, rate: int, household: Callable[[], Iterable[Voiceprint]], start_ms: int = 0
    ) -> None:
        self._rate, self._household = rate, household
        self._energy_vad = EnergyVad(rate)
        self._blocks: deque[Floats] = deque()
        self._now_ms = start_ms
        self._unanalysed = 0  # blocks
        self._tracks: dict[str, _Track] = {}
        self._ending = False  # a phrase is being said
        self._rest_until_ms = self._spotted_until_ms = 0
        self._was_likely = False  # what was last spotted

    def feed(self, block: Floats, last: bool = False) -> Spotted | None:
        self._blocks.append(block)
        self._now_ms += BLOCK_MS
        self._unanalysed += 1
        if not (last or self._energy_vad.feed(block)):
            self._tracks.clear()
            self._keep_blocks(_LEAD_BLOCKS)
            return None
        # Two blocks at a time halve the overhead. One at a time decides sooner.
        if self._unanalysed < 2 and not (self._ending or last):
            return None
        groups: dict[PasswordRecipe[Any], list[Any]] = {}
        for voiceprint in self._household():
            if isinstance(voiceprint.recipe, PasswordRecipe):
                groups.setdefault(voiceprint.recipe, []).append(voiceprint.model)
        self._analyse(groups, last)
        self._ending = False
        for recipe, models in groups.items():
            if spotted := self._spot(recipe, models, last):
                return spotted
        return None

    def use_up(self) -> None:
        """What was last spotted was an attempt, so it cannot be part of another."""
        for track in self._tracks.values():
            track.forget_before(self._spotted_until_ms)
            track.utterance_ms = None

    def rest(self) -> None:
        """Ignore what is left of this utterance."""
        self._rest_until_ms = self._now_ms + _MOST_REST_MS

    def _keep_blocks(self, count: int) -> None:
        while len(self._blocks) > count:
            self._blocks.popleft()
        self._unanalysed = min(self._unanalysed, count)

    def _samples(self, blocks: int) -> Floats:
        return np.concatenate([self._blocks[n] for n in range(-blocks, 0)])

    def _analyse(self, groups: Mapping[PasswordRecipe[Any], list[Any]], last: bool) -> None:
        new = self._samples(self._unanalysed)
        oldest_ms = self._now_ms - len(self._blocks) * BLOCK_MS
        tracks = {}
        for name, recipe in {recipe.name: recipe for recipe in groups}.items():
            if name in self._tracks:
                tracks[name] = self._tracks[name]
                tracks[name].feed(new, last)
            else:
                tracks[name] = _Track(
                    recipe, self._rate, oldest_ms, self._samples(len(self._blocks))
                )
                tracks[name].feed(new[:0], last)
        self._tracks, self._unanalysed = tracks, 0
        longest_ms = max(
            (r.longest_frames(m) * r.frame_ms for r, ms in groups.items() for m in ms), default=0
        )
        self._keep_blocks((longest_ms + _MARGIN_MS + _RECENT_MS) // BLOCK_MS)
        for track in tracks.values():
            track.forget_before(self._now_ms - len(self._blocks) * BLOCK_MS)

    def _spot(self, recipe: PasswordRecipe[Any], models: list[Any], last: bool) -> Spotted | None:
        track, frame_ms = self._tracks[recipe.name], recipe.frame_ms
        flags = recipe.speech(track.rows)
        if self._now_ms < self._rest_until_ms:
            paused = flags[-_REST_PAUSE_MS // frame_ms :]
            if len(paused) * frame_ms == _REST_PAUSE_MS and not paused.any():
                self._rest_until_ms = 0
            track.forget_before(track.time_ms(len(flags)) - _REST_PAUSE_MS)
            return None
        spoken = speech.utterances(flags, frame_ms, INNER_PAUSE_MS)
        if not spoken or (len(flags) - spoken[-1].stop) * frame_ms > _RECENT_MS:
            return None
        if (spot := recipe.spot(models, track.rows, track.whole(spoken[-1]))) is None:
            return None
        phrase, since = spot.span, len(flags) - spot.span.stop
        talking = (len(flags) - spoken[-1].stop) * frame_ms < _GOING_ON_MS
        if not last and (
            since * frame_ms < recipe.settle_ms or (talking and since < spot.frames_to_go_on)
        ):
            self._ending = True
            return None
        # A doubtful fit is offered once more if the pause after it makes it likely.
        again = track.time_ms(phrase.stop) <= self._spotted_until_ms
        if again and (self._was_likely or not spot.likely):
            return None
        self._spotted_until_ms, self._was_likely = track.time_ms(phrase.stop), spot.likely

        kept = phrase.widened(_MARGIN_MS // frame_ms, len(flags))
        oldest_ms = self._now_ms - len(self._blocks) * BLOCK_MS
        everything = Sound(self._samples(len(self._blocks)), self._rate)
        sound = everything.between(track.time_ms(kept.start) - oldest_ms, self._now_ms)
        return Spotted(sound, Span(*map(track.time_ms, phrase)), spot.likely)
