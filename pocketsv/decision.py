"""What a verification answers."""

from enum import StrEnum
from typing import Any, NamedTuple

LOWEST_SCORE = -999.0  # of audio that was not scored


class Reason(StrEnum):
    ACCEPTED = "accepted"
    NO_SPEECH = "no_speech"
    TOO_NOISY = "too_noisy"
    CUT_OFF = "cut_off"
    WRONG_PHRASE = "wrong_phrase"
    WRONG_VOICE = "wrong_voice"
    NO_MATCH = "no_match"  # from recipes that cannot tell the phrase from the voice
    REPLAY = "replay"
    LOCKED = "locked"
    NOBODY_ENROLLED = "nobody_enrolled"


class Candidate(NamedTuple):
    name: str
    score: float


class Decision:
    """True in an `if` only when accepted. A higher `score` is more alike."""

    __slots__ = ("candidates", "name", "reason", "retry_after", "score", "threshold")

    def __init__(
        self,
        reason: Reason,
        score: float = LOWEST_SCORE,
        threshold: float = 0.0,
        name: str | None = None,
        retry_after: float | None = None,
        candidates: tuple[Candidate, ...] = (),
    ) -> None:
        self.reason, self.score, self.threshold = reason, score, threshold
        self.name = name if reason is Reason.ACCEPTED else None  # who got in
        self.retry_after = retry_after  # seconds, when locked
        self.candidates = candidates  # best first, for free speech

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
            "retry_after": self.retry_after,
        }
        if self.candidates:
            return {**fields, "candidates": [candidate._asdict() for candidate in self.candidates]}
        return fields

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash((self.reason, self.score, self.name))

    def __repr__(self) -> str:
        return f"Decision({', '.join(f'{k}={v!r}' for k, v in self.as_dict().items())})"
