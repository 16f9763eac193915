"""Which of several voiceprints an utterance is, if any: open-set identification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from pocketsv.audio.sound import Sound
from pocketsv.decision import Candidate, Decision, Reason
from pocketsv.engine import analysis, scoring
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features.speech import Span
from pocketsv.recipes.base import Match, PasswordRecipe, Recipe

_SYLLABLE_MS = 100  # the least speech by which one phrase is longer than another that it holds


@dataclass(frozen=True)
class Member:
    name: str
    voiceprint: Voiceprint
    label: str | None = None
    # A phrase that is not wanted is scored only so that it is not taken for one that is.
    wanted: bool = True


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    closest: Member | None = None  # the best of those whose phrase was said, in whatever voice
    phrase: Sound | None = None  # where it was said
    in_play: frozenset[str] = frozenset()  # the people who have that phrase
    surely_said: bool = False  # a wanted phrase, and no chance likeness in other talk


@dataclass(frozen=True)
class Trial:
    """One voiceprint against one utterance."""

    member: Member
    analysis: Analysis
    match: Match

    @property
    def recipe(self) -> Recipe[Any]:
        return self.member.voiceprint.recipe

    @property
    def span_ms(self) -> Span:
        return Span(*self.analysis.times_ms(self.match.span, self.recipe.frame_ms))

    def margin_q8(self, false_accept: float) -> int:
        return self.match.score_q8 - self.recipe.threshold_q8(false_accept)

    def holds(self, other: "Trial") -> bool:
        """Whether this phrase covers most of the other, and more speech besides."""
        own, inner, frame_ms = self.span_ms, other.span_ms, self.recipe.frame_ms
        if 2 * own.overlap(inner) <= inner.length or own.length - inner.length < _SYLLABLE_MS:
            return False
        speech = self.recipe.speech(self.analysis.rows)
        spoken = [frame for frame in range(*self.match.span) if speech[frame]]
        times_ms = self.analysis.times_ms(spoken, frame_ms)
        return frame_ms * sum(not inner.start <= at < inner.stop for at in times_ms) >= _SYLLABLE_MS


def members_of(voiceprints: Mapping[str, Voiceprint]) -> list[Member]:
    return [Member(name, voiceprint) for name, voiceprint in voiceprints.items()]


def analyse(members: Sequence[Member], sound: Sound) -> dict[str, Analysis]:
    """By recipe name, so that each front end runs once."""
    recipes = {member.voiceprint.recipe.name: member.voiceprint.recipe for member in members}
    return {name: analysis.analyse(recipe, sound) for name, recipe in recipes.items()}


def trials(
    members: Sequence[Member], sound: Sound, analyses: Mapping[str, Analysis] | None = None
) -> list[Trial]:
    """Empty where there is no speech. `analyses`, by recipe name, are those already made."""
    made, found = analyses or {}, []
    unanalysed = [member for member in members if member.voiceprint.recipe.name not in made]
    analyses = {**made, **analyse(unanalysed, sound)}
    for recipe in dict.fromkeys(member.voiceprint.recipe for member in members):
        group = [member for member in members if member.voiceprint.recipe == recipe]
        matches = scoring.matches([member.voiceprint for member in group], analyses[recipe.name])
        found += [
            Trial(member, analyses[recipe.name], match)
            for member, match in zip(group, matches, strict=True)
            if match
        ]
    return found


def identify(
    members: Sequence[Member],
    sound: Sound,
    false_accept: float,
    analyses: Mapping[str, Analysis] | None = None,
) -> Verdict:
    if not members:
        return Verdict(Decision(Reason.NOBODY_ENROLLED))
    if not (tried := trials(members, sound, analyses)):
        threshold_q8 = members[0].voiceprint.recipe.threshold_q8(false_accept)
        return Verdict(Decision(Reason.NO_SPEECH, threshold=threshold_q8 / 256))
    in_play = [trial for trial in tried if scoring.is_phrase(trial.match)]
    share = false_accept / _chances([trial for trial in in_play if trial.member.wanted])
    people = dict.fromkeys(trial.member.name for trial in in_play)
    meant = [_meant([t for t in in_play if t.member.name == name], share) for name in people]
    ranked = sorted(meant or tried, key=lambda trial: trial.margin_q8(share), reverse=True)

    best = ranked[0]
    decision = scoring.decide(best.member.voiceprint, best.analysis, best.match, share)
    if not in_play:
        return Verdict(_wrong_phrase(decision) if decision.accepted else decision)
    if not best.member.wanted:
        decision = _wrong_phrase(decision)
    if decision.accepted:
        decision = replace(decision, name=best.member.name, phrase=best.member.label)
    if best.recipe.free_speech:
        candidates = (Candidate(t.member.name, scoring.score_of(t.match)) for t in ranked)
        decision = replace(decision, candidates=tuple(candidates))
    phrase = best.analysis.sound.between(*best.span_ms)
    return Verdict(
        decision, best.member, phrase, frozenset(people), any(map(_is_surely_wanted, meant))
    )


def _chances(wanted: Sequence[Trial]) -> int:
    """A stranger gets a chance at each voiceprint that has the phrase, so they split the share."""
    if len(wanted) < 2:
        return 1
    # A stranger's phrase is not recognised by all who share it, so allow for one more.
    return len(wanted) + (not wanted[0].recipe.free_speech)


def _meant(own: Sequence[Trial], share: float) -> Trial:
    """Which of one person's phrases was said. "Unlock the door" also fits "lock the door"."""
    best = max(own, key=lambda trial: trial.margin_q8(share))
    longer = [
        trial
        for trial in own
        if (trial.margin_q8(share) >= 0 or trial.match.fault is Reason.WRONG_VOICE)
        and trial.holds(best)
    ]
    return max(longer, key=lambda trial: trial.margin_q8(share), default=best)


def _is_surely_wanted(trial: Trial) -> bool:
    recipe = trial.recipe
    if not (trial.member.wanted and isinstance(recipe, PasswordRecipe)):
        return False
    return recipe.is_surely_said(trial.match)


def _wrong_phrase(decision: Decision) -> Decision:
    return Decision(Reason.WRONG_PHRASE, threshold=decision.threshold)
