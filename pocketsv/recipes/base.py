"""What every recipe provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from pocketsv import limits
from pocketsv.arrays import Flags, Int16, Ints
from pocketsv.audio.sound import Sound, to_floats
from pocketsv.decision import Reason
from pocketsv.errors import UsageError
from pocketsv.features import frames, speech
from pocketsv.features.speech import Span

Model = TypeVar("Model")


class Recording(NamedTuple):
    """A take as it is stored."""

    samples: Int16
    rate: int
    phrase_ms: Span

    def sound(self) -> Sound:
        return Sound(to_floats(self.samples, "a take"), self.rate)

    def phrase(self) -> Sound:
        return self.sound().between(*self.phrase_ms)


class Take(NamedTuple):
    recording: Recording
    rows: Int16
    phrase: Span


class Match(NamedTuple):
    score_q8: int
    fault: Reason  # why it is refused, if it is
    edges: list[int]  # the frames at which the phrase's states begin, then where it ends
    terms_q8: dict[str, int]

    @property
    def span(self) -> Span:
        return Span(self.edges[0], self.edges[-1])


class Spot(NamedTuple):
    span: Span
    likely: bool = True  # by the words alone; if not, only the right voice makes it an attempt
    frames_to_go_on: int = 0  # the most that may yet come of a longer phrase that holds this one


class Recipe(ABC, Generic[Model]):
    """An immutable choice of method and options."""

    name: str
    words: tuple[str, ...] = ()  # of a vocabulary
    frame_ms: ClassVar[int] = 10
    free_speech: ClassVar[bool] = False

    def __init__(self, **options: Any) -> None:
        self.options = options
        self._text = f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in options.items())})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __repr__(self) -> str:
        return self._text

    @abstractmethod
    def identity(self) -> str:
        """Changes whenever models made before must be rebuilt from their takes."""

    def shipped_models(self) -> tuple[str, ...]:
        """The paths of the files that it loads."""
        return ()

    def make_ready(self) -> None:
        """Raises ModelError if it needs something that was not installed with pocketsv."""
        return

    @abstractmethod
    def front_end(self, rate: int) -> frames.FrontEnd: ...

    def unpadded(self, sound: Sound) -> Sound:
        """The part of a take that is kept and analysed."""
        return sound

    def frames_of(self, sound: Sound) -> Int16:
        return self.front_end(sound.rate).feed(sound.samples, last=True)

    def frames_of_attempt(self, sound: Sound) -> tuple[Int16, int]:
        """Also how many milliseconds before the sound they count from; negative if after."""
        return self.frames_of(sound), 0

    def speech(self, rows: Int16) -> Flags:
        return speech.loud_frames(rows[:, frames.LEVEL])

    def is_speech(self, phrases: Sequence[Int16]) -> bool:
        """A closer look than `speech` takes, at the frames of one take's phrase or of several."""
        return True

    def take_in_another_voice(self, takes: Sequence[Take]) -> int | None:
        """Of three or more. None if they are one voice, or if the recipe cannot tell."""
        return None

    def faults_of_added(self, matches: Sequence[Match]) -> list[tuple[int, Reason]]:
        """From new takes' matches with a stored model: which should not join it, and why."""
        scores_q8 = [match.score_q8 for match in matches]
        if sum(scores_q8) >= len(matches) * self.threshold_q8(limits.MOST_FALSE_ACCEPT):
            return []
        worst = scores_q8.index(min(scores_q8))
        return [(worst, matches[worst].fault)]

    def fault_of(self, match: Match) -> Reason:
        """What to tell a person who was refused. `match.fault` errs towards the right words."""
        return match.fault

    @abstractmethod
    def train(self, takes: Sequence[Take]) -> dict[str, Ints]: ...

    @abstractmethod
    def load(self, arrays: Mapping[str, Ints]) -> Model:
        """Raises KeyError or ValueError unless the arrays are what `train` gives."""

    @abstractmethod
    def match(self, models: Sequence[Model], rows: Int16, spoken: Span) -> list[Match]:
        """Score the same frames against each model. `spoken` covers all their speech."""

    @abstractmethod
    def threshold_q8(self, false_accept: float) -> int: ...

    def stranger_q8(self, match: Match) -> int | None:
        """A score that owners seldom fall under on so much free speech; None if unmeasured."""
        return None

    def is_surely_said(self, match: Match, slack_q8: int = 0) -> bool:
        """Whether what was found is an attempt, and no chance likeness in other talk."""
        return True


class PasswordRecipe(Recipe[Model]):
    least_likeness_q8: ClassVar[int]  # between two takes of one phrase
    shared_likeness_q8: ClassVar[int]  # between the same syllable in two takes
    talk_tolerance: ClassVar[int] = 1  # times the usual, of what seems to be talk behind a take
    settle_ms: ClassVar[int]  # a spotted phrase has ended once this much more matches no better

    @abstractmethod
    def sounds(self, take: Take) -> Ints:
        """A vector for each frame, whose directions tell one speech sound from another."""

    @abstractmethod
    def longest_frames(self, model: Model) -> int:
        """The most that the model's phrase can last."""

    def usual_frames(self, model: Model) -> int:
        return self.longest_frames(model) // 2

    def agreement_q8(self, model: Model) -> int | None:
        """The mean cosine between the voices of its takes, if the recipe has such a thing."""
        return None

    def is_part_of_phrase(self, model: Model, spoken: Int16) -> bool:
        """Whether frames that are too few for the phrase are some of it, and lack the rest."""
        return 3 * len(spoken) < 2 * self.usual_frames(model)

    def is_other_bandwidth(self, model: Model, spoken: Int16) -> bool:
        """Whether the takes had treble that these frames lack, or the reverse, and it matters."""
        return False

    @abstractmethod
    def spot(self, models: Sequence[Model], rows: Int16, spoken: Span) -> Spot | None:
        """Where one of the phrases is said, in any voice that the recipe can follow."""


def one_of(option: str, value: object, choices: Sequence[object]) -> None:
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise UsageError(f"{option} cannot be {value!r}: use {', '.join(map(str, choices))}")


def check_alpha(alpha: object) -> None:
    if not isinstance(alpha, int | float) or not 0 <= alpha <= 1:
        raise UsageError(f"alpha cannot be {alpha!r}: use 0 (the SSM alone) to 1 (no SSM)")
