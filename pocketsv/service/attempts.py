"""A guarded attempt: the one way in which audio lets anybody in."""

import logging
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.decision import Decision, Reason
from pocketsv.engine import diarisation, household
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.diarisation import Stretch
from pocketsv.engine.household import Member, Verdict
from pocketsv.engine.vocabulary import Vocabulary
from pocketsv.guards import lockout, prompts, replay, suspension
from pocketsv.service.selection import Selection
from pocketsv.service.voiceprints import Voiceprints
from pocketsv.storage.challenges import Open
from pocketsv.storage.database import Database
from pocketsv.storage.history import Attempt
from pocketsv.storage.names import FREE_SPEECH, Key, key_for, vocabulary_of
from pocketsv.storage.replay_memory import ACCEPTED, REFUSED
from pocketsv.storage.repository import Repository

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    decision: Decision
    history_id: int | None = None


@dataclass(frozen=True)
class Challenge:
    """The store keeps its own copy of the words, which the token finds."""

    name: str
    words: tuple[str, ...]
    token: str = field(default="", repr=False)
    refusal: Decision | None = None  # why there are no words


class Guard:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.voiceprints = Voiceprints(database)

    def challenge(self, key: Key) -> Challenge:
        """It is charged before its words are seen, so waiting for recorded ones ends in a lock."""
        with self._database.writing() as repository:
            if (voiceprint := self.voiceprints.model(repository, key, save_rebuilt=True)) is None:
                return Challenge(key.name, (), refusal=Decision(Reason.NOBODY_ENROLLED))
            if (refusal := _barred(repository, [key.name]).get(key.name)) is not None:
                _record(repository, "challenge", refusal, key.name)
                return Challenge(key.name, (), refusal=refusal)
            voiceprint.recipe.make_ready()
            vocabulary = Vocabulary(voiceprint)
            vocabulary.require_words(limits.LEAST_PROMPTED_WORDS)
            lockout.charge(repository.failures, [key.name])
            line = _record(repository, "challenge", Decision(Reason.UNANSWERED), key.name)
            assert line.history_id is not None
            issued = prompts.issue(repository.challenges, key, vocabulary.prompted, line.history_id)
        return Challenge(key.name, *issued)

    def attempt(
        self,
        command: str,
        selection: Selection,
        sound: Sound,
        false_accept: float,
        analyses: Mapping[str, Analysis] | None = None,
        token: str | None = None,
    ) -> Outcome:
        """Nothing is returned until it is on disk, so what cannot be recorded opens nothing.

        With a `token`, it answers the challenge of the one vocabulary that is selected.
        """
        asked = None
        with self._database.writing() as repository:
            members = self.voiceprints.members(repository, selection, save_rebuilt=True)
            if not members:
                return Outcome(Decision(Reason.NOBODY_ENROLLED))
            people = dict.fromkeys(member.name for member in members)
            barred = _barred(repository, people)
            if token is not None:
                if (asked := _redeem(repository, members[0], token)) is None:
                    return Outcome(Decision(Reason.EXPIRED))
                asking = Vocabulary(members[0].voiceprint).asking(asked.words)
                members = [replace(members[0], voiceprint=asking)]
                # The try was paid for when it was asked, even if that charge began a lock.
                barred = {n: why for n, why in barred.items() if why.reason is not Reason.LOCKED}
            if len(barred) == len(people):
                threshold = members[0].voiceprint.recipe.threshold_q8(false_accept) / 256
                decision = replace(_soonest(barred.values()), threshold=threshold)
                for name, own in barred.items():
                    _record(repository, command, replace(own, threshold=threshold), name)
                return Outcome(decision)
            tried = [name for name in people if name not in barred]
            charges = lockout.charge(repository.failures, tried) if token is None else []

        # Barred people are scored too, so that their phrase is not taken for somebody else's.
        verdict = household.identify(members, sound, false_accept, analyses)
        closest, decision = verdict.closest, verdict.decision
        trace = None
        if closest and closest.wanted and verdict.phrase:
            trace = replay.trace_of(verdict.phrase, sound)

        with self._database.writing() as repository:
            if closest and (refusal := self._refusal(repository, closest, barred)) is not None:
                decision = replace(refusal, threshold=decision.threshold)
            elif closest and trace and _is_replay(repository, closest, trace, decision.accepted):
                decision = Decision(Reason.REPLAY, decision.score, decision.threshold)
            _settle(repository, charges, tried, verdict, decision)
            if asked and decision.accepted:
                prompts.note_accepted(repository.challenges, _key_of(members[0]), asked.words)
            if closest:
                return _record(repository, command, decision, closest.name, closest.label)
            if command in ("verify", "challenge"):
                return _record(repository, command, decision, tried[0], _sole_label(members))
            return _record(repository, command, decision)

    def name_speaker(self, sound: Sound, false_accept: float) -> Decision:
        """By free speech, which has no secret to guess, so it is neither charged nor remembered."""
        members, barred = self._voices()
        verdict = household.identify(members, sound, false_accept)
        if verdict.closest and (refusal := barred.get(verdict.closest.name)) is not None:
            return replace(refusal, threshold=verdict.decision.threshold)
        return verdict.decision

    def name_stretches(self, sound: Sound, false_accept: float) -> list[Stretch]:
        members, barred = self._voices()
        return [
            stretch._replace(name=None) if stretch.name in barred else stretch
            for stretch in diarisation.stretches(members, sound, false_accept)
        ]

    def bars_everyone(self, selection: Selection) -> bool:
        """Whether an attempt would be refused unheard."""
        with self._database.reading() as repository:
            people = {key.name for key in repository.voiceprints.find() if selection.wants(key)}
            return len(_barred(repository, people)) == len(people)

    def mark_undelivered(self, history_id: int) -> None:
        with self._database.writing() as repository:
            repository.history.set_reason(history_id, Reason.UNDELIVERED)

    def _voices(self) -> tuple[list[Member], dict[str, Decision]]:
        """The free-speech voiceprints, and the refusals of those who are barred."""
        with self._database.reading() as repository:
            members = self.voiceprints.members(repository, Selection(kind=FREE_SPEECH))
            return members, _barred(repository, [member.name for member in members])

    def _refusal(
        self, repository: Repository, closest: Member, barred: Mapping[str, Decision]
    ) -> Decision | None:
        """Also for what was changed while the attempt was being scored."""
        now = self.voiceprints.model(repository, _key_of(closest))
        if now is None or now.to_bytes(takes=False) != closest.voiceprint.to_bytes(takes=False):
            return Decision(Reason.NO_MATCH)
        if suspension.is_in_force(repository.people.suspended_from(closest.name)):
            return Decision(Reason.SUSPENDED)
        return barred.get(closest.name)


def _barred(repository: Repository, people: Iterable[str]) -> dict[str, Decision]:
    """The refusal of each person who is suspended or locked."""
    barred = {}
    for name, wait in lockout.waits(repository.failures, people).items():
        if suspension.is_in_force(repository.people.suspended_from(name)):
            barred[name] = Decision(Reason.SUSPENDED)
        elif wait:
            barred[name] = Decision(Reason.LOCKED, retry_after=wait)
    return barred


def _redeem(repository: Repository, owner: Member, token: str) -> Open | None:
    """Uses up the challenge. None unless it may be answered now."""
    if (asked := repository.challenges.take(_key_of(owner), token)) is None:
        return None
    if prompts.is_current(asked) and Vocabulary(owner.voiceprint).can_ask(asked.words):
        repository.history.remove(asked.attempt)
        return asked
    repository.history.set_reason(asked.attempt, Reason.EXPIRED)
    return None


def _soonest(refusals: Iterable[Decision]) -> Decision:
    return min(refusals, key=lambda refusal: refusal.retry_after or float("inf"))


def _is_replay(repository: Repository, owner: Member, trace: replay.Trace, accepted: bool) -> bool:
    """Anything else is remembered, in the same transaction, so that only one copy gets in."""
    memory, key = repository.replay_memory, _key_of(owner)
    if any(map(memory.has_digest, trace.digests)):
        return True
    if replay.is_copy(trace, memory.of(key), memory.everyones()):
        return True
    origin = ACCEPTED if accepted else REFUSED
    memory.add(key, trace.as_entry(origin))
    memory.keep_newest(key, origin, replay.KEPT[origin])
    if accepted:
        memory.add_digests(owner.name, trace.digests)
    return False


def _settle(
    repository: Repository,
    charges: Sequence[int],
    charged: Sequence[str],
    verdict: Verdict,
    decision: Decision,
) -> None:
    """Give back the charges for what was no failed try."""
    only_of_the_barred = bool(verdict.in_play) and verdict.in_play.isdisjoint(charged)
    if decision.accepted or decision.reason is Reason.NO_SPEECH or only_of_the_barred:
        repository.failures.remove(charges)
    elif verdict.closest and verdict.closest.name in repository.people:
        repository.failures.set_closest(charges, verdict.closest.name)
    if decision.name:
        repository.failures.remove_of(decision.name)


def _record(
    repository: Repository,
    command: str,
    decision: Decision,
    name: str | None = None,
    label: str | None = None,
) -> Outcome:
    _log.info("%s: %s, closest to %r", command, decision.reason.value, name)
    if decision.reason in (Reason.LOCKED, Reason.SUSPENDED):
        # These cost nothing, so a run of them is one line: it could flush the history otherwise.
        latest = repository.history.recent(name, 1)
        if latest and latest[0].reason is decision.reason:
            return Outcome(decision)
    attempt = Attempt(
        time.time(), name, label, command, decision.reason, decision.score, decision.threshold
    )
    return Outcome(decision, repository.history.add(attempt))


def _key_of(member: Member) -> Key:
    if member.voiceprint.recipe.words:
        return vocabulary_of(member.name)
    return key_for(member.name, member.label)


def _sole_label(members: Sequence[Member]) -> str | None:
    labels = [member.label for member in members if member.wanted]
    return labels[0] if len(labels) == 1 else None
