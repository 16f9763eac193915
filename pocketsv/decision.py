"""What a verification answers."""

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

LOWEST_SCORE = -999.0  # of audio that was not scored


class Reason(StrEnum):
    ACCEPTED = "accepted"
    NO_SPEECH = "no_speech"
    TOO_NOISY = "too_noisy"
    CUT_OFF = "cut_off"
    CLIPPED = "clipped"
    TALK_BEHIND = "talk_behind"
    OTHER_BANDWIDTH = "other_bandwidth"  # than was enrolled
    WRONG_PHRASE = "wrong_phrase"
    WRONG_VOICE = "wrong_voice"
    NO_MATCH = "no_match"  # from recipes that cannot tell the phrase from the voice
    REPLAY = "replay"
    EXPIRED = "expired"  # a challenge that is too old, answered already, or not the latest
    UNANSWERED = "unanswered"  # in the history: a challenge that has had no answer
    LOCKED = "locked"
    SUSPENDED = "suspended"
    NOBODY_ENROLLED = "nobody_enrolled"
    UNDELIVERED = "undelivered"  # in the history: an accept that `listen` could not act on at once


@dataclass(frozen=True)
class Candidate:
    name: str
    score: float


@dataclass(frozen=True)
class Decision:
    """True in an `if` only when accepted. A higher `score` is more alike."""

    reason: Reason
    score: float = LOWEST_SCORE
    threshold: float = 0.0
    name: str | None = None  # who got in
    phrase: str | None = None  # the label of the phrase that let them in
    retry_after: float | None = None  # seconds, when locked
    candidates: tuple[Candidate, ...] = ()  # best first, for free speech

    @property
    def accepted(self) -> bool:
        return self.reason is Reason.ACCEPTED

    def __bool__(self) -> bool:
        return self.accepted

    def as_dict(self) -> dict[str, Any]:
        fields = {
            "accepted": self.accepted,
            "score": self.score,
            "threshold": self.threshold,
            "reason": self.reason.value,
            "name": self.name,
            "phrase": self.phrase,
            "retry_after": self.retry_after,
        }
        if self.candidates:
            return {**fields, "candidates": [asdict(candidate) for candidate in self.candidates]}
        return fields
