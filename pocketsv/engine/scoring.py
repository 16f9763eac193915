"""From voiceprints and audio to a decision. Nothing here keeps state or guards anything."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pocketsv import limits
from pocketsv.audio import files
from pocketsv.audio.files import Audio
from pocketsv.audio.sound import Sound
from pocketsv.decision import LOWEST_SCORE, Candidate, Decision, Reason
from pocketsv.engine import analysis
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import UsageError
from pocketsv.features import frames
from pocketsv.recipes.base import Match, Recipe

_NOISY_CONTRAST_DB_Q2 = 4 * 10


class Verdict(NamedTuple):
    decision: Decision
    closest: str | None = None  # the name that scored best, accepted or not
    phrase: Sound | None = None  # where an enrolled phrase was said, in whatever voice


class Scored(NamedTuple):
    score: float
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
    check_password(voiceprint, "this voiceprint")
    heard = analysis.analyse(voiceprint.recipe, files.load(audio, sample_rate))
    (match,) = matches([voiceprint], heard)
    return decide(voiceprint.recipe, heard, match, false_accept)


def score(voiceprint: Voiceprint, sound: Sound) -> Scored:
    heard = analysis.analyse(voiceprint.recipe, sound)
    (match,) = matches([voiceprint], heard)
    if match is None:
        return Scored(LOWEST_SCORE, {}, [])
    terms = {name: value_q8 / 256 for name, value_q8 in match.terms_q8.items()}
    edges_ms = heard.times_ms(match.edges, voiceprint.recipe.frame_ms)
    return Scored(score_of(match), terms, [edge_ms / 1000 for edge_ms in edges_ms])


def check_false_accept(share: float) -> None:
    least, most = limits.LEAST_FALSE_ACCEPT, limits.MOST_FALSE_ACCEPT
    if not isinstance(share, int | float) or not least <= share <= most:
        raise UsageError(f"false_accept cannot be {share!r}: use a fraction from {least} to {most}")


def check_password(voiceprint: Voiceprint, what: str) -> None:
    if voiceprint.free_speech:
        raise UsageError(
            f"{what} is from free speech and never passes for a password:"
            " use `identify --free-speech`, or enrol a phrase"
        )


def matches(voiceprints: Sequence[Voiceprint], heard: Analysis) -> Sequence[Match | None]:
    """For voiceprints of the one recipe that `heard` is by. None where there is no speech."""
    if not heard.utterances:
        return [None] * len(voiceprints)
    models = [voiceprint.model for voiceprint in voiceprints]
    return voiceprints[0].recipe.match(models, heard.rows, heard.spoken)


def decide(
    recipe: Recipe[Any],
    heard: Analysis,
    match: Match | None,
    false_accept: float,
    name: str | None = None,
) -> Decision:
    threshold_q8 = recipe.threshold_q8(false_accept)
    if match is None:
        return Decision(Reason.NO_SPEECH, threshold=threshold_q8 / 256)
    reason = Reason.ACCEPTED if match.score_q8 >= threshold_q8 else _why_not(recipe, heard, match)
    return Decision(reason, score_of(match), threshold_q8 / 256, name)


def score_of(match: Match | None) -> float:
    return LOWEST_SCORE if match is None else max(match.score_q8 / 256, LOWEST_SCORE)


def _why_not(recipe: Recipe[Any], heard: Analysis, match: Match) -> Reason:
    if analysis.cut_end(heard.rows, heard.spoken, recipe.frame_ms, surely=False):
        return Reason.CUT_OFF
    if frames.contrast_db_q2(heard.rows, heard.spoken.slice) < _NOISY_CONTRAST_DB_Q2:
        return Reason.TOO_NOISY
    return match.fault


def by_recipe(household: Mapping[str, Voiceprint]) -> dict[Recipe[Any], list[str]]:
    groups: dict[Recipe[Any], list[str]] = {}
    for name, voiceprint in household.items():
        groups.setdefault(voiceprint.recipe, []).append(name)
    return groups


def judge(
    household: Mapping[str, Voiceprint],
    sound: Sound,
    false_accept: float,
    already_heard: Mapping[str, Analysis] | None = None,
) -> Verdict:
    """Who of `household` spoke, if anyone. Each front end runs once."""
    if not household:
        return Verdict(Decision(Reason.NOBODY_ENROLLED))
    heard = dict(already_heard or {})
    found: dict[str, Match | None] = dict.fromkeys(household)
    groups = by_recipe(household)
    for recipe, group in groups.items():
        if recipe.name not in heard:
            heard[recipe.name] = analysis.analyse(recipe, sound)
        if (own_analysis := heard[recipe.name]).utterances:
            models = [household[name].model for name in group]
            own = recipe.match(models, own_analysis.rows, own_analysis.spoken)
            found.update(zip(group, own, strict=True))

    # A stranger gets one chance at each voiceprint that shares the phrase, so they split the share.
    in_play = [name for name, m in found.items() if m and m.fault is not Reason.WRONG_PHRASE]
    chances = max(len(in_play), 1)
    if chances > 1 and not next(iter(household.values())).free_speech:
        chances += 1  # a stranger's phrase is not recognised by all who share it
    share = false_accept / chances

    thresholds = {recipe: recipe.threshold_q8(share) / 256 for recipe in groups}

    def margin(name: str) -> float:
        return score_of(found[name]) - thresholds[household[name].recipe]

    ranked = sorted(in_play or found, key=margin, reverse=True)
    recipe, match = household[ranked[0]].recipe, found[ranked[0]]
    own_analysis = heard[recipe.name]
    decision = decide(recipe, own_analysis, match, share, ranked[0])
    if match is None or not in_play:
        return Verdict(decision)
    if recipe.free_speech:
        decision.candidates = tuple(Candidate(name, score_of(found[name])) for name in ranked)
    phrase = own_analysis.sound.between(*own_analysis.times_ms(match.span, recipe.frame_ms))
    return Verdict(decision, ranked[0], phrase)
