"""From a voiceprint and audio to a decision. Nothing here keeps state or guards anything."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.audio.sound import Sound
from pocketsv.decision import LOWEST_SCORE, Decision, Reason
from pocketsv.engine import analysis, reasons
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import UsageError
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Match, Recipe

_LEAST_TRY_SHARE = 0.5  # of the length of another try, in frames of speech


@dataclass(frozen=True)
class Scored:
    score: float
    threshold: float  # at the default false-accept share
    terms: dict[str, float]  # empty when there is no speech
    state_edges: list[float]  # seconds at which the phrase's states begin, then where it ends


def verify(
    voiceprint: Voiceprint,
    audio: Audio,
    sample_rate: int | None = None,
    *,
    false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
) -> Decision:
    """Is `audio` that person saying that phrase? It has no lockout or replay guard: `Store` does.

    `false_accept` is the share of tries that may get in when a stranger of the same sex knows the
    phrase and uses the same microphone.
    """
    check_false_accept(false_accept)
    if not isinstance(voiceprint, Voiceprint):
        raise UsageError("verify needs a Voiceprint: make one with enroll or Voiceprint.from_bytes")
    if voiceprint.free_speech:
        raise no_password("this voiceprint")
    analysed = analysis.analyse(voiceprint.recipe, load(audio, sample_rate, lambda: [voiceprint]))
    (match,) = matches([voiceprint], analysed)
    return decide(voiceprint, analysed, match, false_accept)


def load(
    audio: Audio, sample_rate: int | None, voiceprints: Callable[[], Sequence[Voiceprint]]
) -> Sound:
    """One channel. `voiceprints` is called only if the channels hold different talkers."""

    def phrase_score(sound: Sound) -> int | None:
        scores, known = [], voiceprints()
        for recipe in {voiceprint.recipe for voiceprint in known}:
            if not recipe.free_speech:
                own = [voiceprint for voiceprint in known if voiceprint.recipe == recipe]
                found = filter(None, matches(own, analysis.analyse(recipe, sound)))
                scores += [match.score_q8 for match in found if _is_surely_said(recipe, match)]
        return max(scores, default=None)

    return files.load(audio, sample_rate, phrase_score)


def score(voiceprint: Voiceprint, sound: Sound) -> Scored:
    analysed = analysis.analyse(voiceprint.recipe, sound)
    (match,) = matches([voiceprint], analysed)
    threshold = voiceprint.recipe.threshold_q8(limits.DEFAULT_FALSE_ACCEPT) / 256
    if match is None:
        return Scored(LOWEST_SCORE, threshold, {}, [])
    terms = {name: value_q8 / 256 for name, value_q8 in match.terms_q8.items()}
    edges_ms = analysed.times_ms(match.edges, voiceprint.recipe.frame_ms)
    return Scored(score_of(match), threshold, terms, [edge_ms / 1000 for edge_ms in edges_ms])


def check_false_accept(share: float) -> None:
    least, most = limits.LEAST_FALSE_ACCEPT, limits.MOST_FALSE_ACCEPT
    if not isinstance(share, int | float) or not least <= share <= most:
        raise UsageError(f"false_accept cannot be {share!r}: use a fraction from {least} to {most}")


def no_password(what: str) -> UsageError:
    return UsageError(
        f"{what} is from free speech and never passes for a password:"
        " use `identify --free-speech`, or enrol a phrase"
    )


def matches(voiceprints: Sequence[Voiceprint], analysed: Analysis) -> Sequence[Match | None]:
    """For voiceprints of the one recipe that `analysed` is by. None where there is no speech."""
    if not analysed.utterances:
        return [None] * len(voiceprints)
    models = [voiceprint.model for voiceprint in voiceprints]
    best = voiceprints[0].recipe.match(models, analysed.rows, analysed.spoken)
    return [_one_try(own, analysed, match) for own, match in zip(voiceprints, best, strict=True)]


def is_phrase(match: Match) -> bool:
    """Whether the words may be right, in whatever voice."""
    return match.fault is not Reason.WRONG_PHRASE


def _is_surely_said(recipe: Recipe[Any], match: Match) -> bool:
    """Never, by a recipe that cannot tell a wrong voice from a wrong phrase."""
    return match.fault is Reason.WRONG_VOICE and recipe.is_surely_said(match)


def _one_try(voiceprint: Voiceprint, analysed: Analysis, best: Match) -> Match:
    """A recipe finds the best fit, which among many tries of a phrase is the luckiest.

    So the search goes back to the first try, and the worst that it meets on the way counts.
    """
    recipe, worst, earliest = voiceprint.recipe, best, best
    while is_phrase(earliest) and not recipe.free_speech:
        start, end = analysed.spoken.start, earliest.span.start
        least = max(_LEAST_TRY_SHARE * earliest.span.length, 1)
        if end - start < least:
            break
        (spoken,) = recipe.speech(analysed.rows)[start:end].nonzero()
        if len(spoken) < least:
            break
        before = Span(start, start + int(spoken[-1]) + 1)
        (earliest,) = recipe.match([voiceprint.model], analysed.rows[:end], before)
        if is_phrase(earliest) and earliest.score_q8 < worst.score_q8:
            worst = earliest
    return worst


def decide(
    voiceprint: Voiceprint, analysed: Analysis, match: Match | None, false_accept: float
) -> Decision:
    threshold_q8 = voiceprint.recipe.threshold_q8(false_accept)
    if match is None:
        return Decision(Reason.NO_SPEECH, threshold=threshold_q8 / 256)
    accepted = match.score_q8 >= threshold_q8
    reason = Reason.ACCEPTED if accepted else reasons.why_not(voiceprint, analysed, match)
    return Decision(reason, score_of(match), threshold_q8 / 256)


def score_of(match: Match | None) -> float:
    return LOWEST_SCORE if match is None else max(match.score_q8 / 256, LOWEST_SCORE)
