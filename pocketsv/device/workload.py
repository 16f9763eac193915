"""A profile's worst case: its longest phrase, at 48 kHz, with its most voiceprints."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import BLOCK_MS
from pocketsv.engine import enrolment, household
from pocketsv.engine.spotter import Spotter
from pocketsv.engine.vocabulary import Vocabulary, WordEnrolment
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.guards import replay
from pocketsv.profiles import Profile
from pocketsv.recipes import registry
from pocketsv.shipped import examples
from pocketsv.storage.replay_memory import ACCEPTED, Remembered

RATE = 48000
_MARGIN_SECONDS = 0.5
_WAVER_SECONDS, _WAVER_HZ = 0.002, 5

_DETECTION_SECONDS = 0.15  # that the end-pointer adds to a phrase
_UNSKIPPED_SECONDS = 1.55  # the longest phrase that is sought in every frame
_EXAMPLE_MARGIN_MS = 300  # of silence, either side of each example


def stretched(path: str, seconds: float, rate: int) -> Sound:
    """An example's phrase, said over and over for `seconds`, between quiet margins."""
    example = files.read(path)
    phrase = example.between(_EXAMPLE_MARGIN_MS, round(1000 * example.seconds) - _EXAMPLE_MARGIN_MS)
    quiet = np.resize(
        example.between(0, _EXAMPLE_MARGIN_MS // 2).samples, int(_MARGIN_SECONDS * example.rate)
    )
    samples = np.concatenate((quiet, np.resize(phrase.samples, int(seconds * example.rate)), quiet))
    return Sound(samples, example.rate).resampled(rate)


def wavering(take: Sound, number: float = 0) -> Sound:
    """Its pace wavers, so that enrolment does not take it for a copy."""
    times = np.arange(len(take.samples))
    lag = _WAVER_SECONDS * take.rate * np.sin(2 * np.pi * (_WAVER_HZ + number) / take.rate * times)
    return Sound(np.interp(times + lag, times, take.samples).astype(np.float32), take.rate)


class WordsWorkload:
    """A vocabulary's worst case: the most words, each as long as may be, in three takes."""

    def __init__(self, recipe: str) -> None:
        self._recipe = recipe
        seconds = limits.WORD_SECONDS - _DETECTION_SECONDS
        self._takes = [stretched(path, seconds, RATE) for path in examples.TAKES]
        word = stretched(examples.OWNER, seconds, RATE).samples[RATE // 4 : -RATE // 4]
        self._answer = Sound(np.tile(word, limits.PROMPT_WORDS), RATE)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.enroll()

    def enroll(self) -> Vocabulary:
        words = [f"word number {number}" for number in range(limits.WORDS[-1])]
        gathered = WordEnrolment(registry.choose(self._recipe), words)
        gathered.add_all(dict.fromkeys(words, self._takes[: limits.WORD_TAKES[0]]), None)
        return gathered.finish()

    def jobs(self) -> dict[str, Callable[[], object]]:
        words, voiceprint = self.vocabulary.words, self.vocabulary.voiceprint
        asked = self.vocabulary.asking(words[: limits.PROMPT_WORDS])
        # These words are all alike, so every one is made a rival here.
        asked.model = asked.model._replace(prompted=range(len(words)))
        sounds = [
            *voiceprint.phrases(),
            *[self._answer] * (sum(replay.KEPT.values()) - limits.TAKES),
        ]
        parts = (sound.between(n, 1 << 20) for n, sound in enumerate(sounds))
        memory = [replay.trace_of(part, part).as_entry(ACCEPTED) for part in parts]
        other = stretched(examples.WRONG_PHRASE, 2, RATE)

        def answer() -> None:
            member = household.Member("", asked)
            household.identify([member], self._answer, limits.DEFAULT_FALSE_ACCEPT)
            replay.is_copy(replay.trace_of(other, self._answer), memory, memory)

        return {"answer": answer, "enroll_words": self.enroll}


class Workload:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        seconds = min(profile.longest_phrase, limits.PHRASE_SECONDS) - _DETECTION_SECONDS
        takes = [stretched(path, seconds, RATE) for path in examples.TAKES]
        self.takes = [*takes, *map(wavering, takes)][: limits.KEPT_TAKES]
        self.attempt = stretched(examples.OWNER, seconds, RATE)

    @cached_property
    def voiceprint(self) -> Voiceprint:
        return self.enroll()

    def jobs(self) -> dict[str, tuple[Callable[[], object], float]]:
        """Each of `profiles.JOBS`, ready to run, and the number of its units that one run is."""
        model = self.voiceprint.to_bytes(takes=False)
        voiceprints = {
            str(n): Voiceprint.from_bytes(model) for n in range(self.profile.most_voiceprints)
        }
        members = household.members_of(voiceprints)
        memory = self.replay_memory()

        def verify() -> None:
            household.identify(members, self.attempt, limits.DEFAULT_FALSE_ACCEPT)
            trace = replay.trace_of(self.attempt, self.attempt)
            replay.is_copy(trace, memory, memory * len(members))

        # Speech that is nobody's phrase keeps every stage busy for the longest.
        chatter = stretched(examples.WRONG_PHRASE, 2 * self.profile.longest_phrase, RATE)
        sought = self._dearest_to_seek(list(voiceprints.values()))

        def listen() -> None:
            spotter, size = Spotter(RATE, lambda: sought), RATE * BLOCK_MS // 1000
            for first in range(0, len(chatter.samples) - size + 1, size):
                spotter.feed(chatter.samples[first : first + size].copy())

        return {
            "verify": (verify, 1),
            "enroll": (self.enroll, 1),
            "listen_second": (listen, chatter.seconds),
        }

    def _dearest_to_seek(self, longest: list[Voiceprint]) -> list[Voiceprint]:
        """`pocket` skips frames for a long phrase, which also makes it search back further."""
        if self.profile.recipe == "siohan":
            return longest
        takes = [stretched(path, _UNSKIPPED_SECONDS, 16000) for path in examples.TAKES[:3]]
        model = enrolment.enroll(takes, recipe=self.profile.recipe).to_bytes(takes=False)
        return [longest[0], *(Voiceprint.from_bytes(model) for _ in longest[1:])]

    def replay_memory(self) -> list[Remembered]:
        """One voiceprint's, full, of other words: an attempt that is no replay costs the most."""
        other = stretched(examples.WRONG_PHRASE, self.profile.longest_phrase, RATE)
        parts = (other.between(10 * n, 1 << 20) for n in range(replay.USUAL_ENTRIES))
        return [replay.trace_of(part, part).as_entry(ACCEPTED) for part in parts]

    def enroll(self) -> Voiceprint:
        return enrolment.enroll(self.takes, recipe=self.profile.recipe)
