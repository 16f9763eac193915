"""One attempt at a password, through the guards."""

import sqlite3
from collections.abc import Callable, Mapping, Sequence

from pocketsv.audio.sound import Sound
from pocketsv.decision import Decision, Reason
from pocketsv.engine import scoring
from pocketsv.engine.analysis import Analysis
from pocketsv.guards import lockout, replay
from pocketsv.service.roster import Roster
from pocketsv.storage import history
from pocketsv.storage.database import Database


def attempt(
    database: Database,
    roster: Roster,
    command: str,
    choose: Callable[[sqlite3.Connection], Sequence[str]],
    sound: Sound,
    false_accept: float,
    heard: Mapping[str, Analysis] | None = None,
) -> Decision:
    """`verify` charges the one name that `choose` gives; other commands charge the store.

    Nothing is returned until it is on disk, so an attempt that cannot be recorded opens nothing.
    """
    with database.writing() as connection:
        household = roster.models(connection, choose(connection), save_rebuilt=True)
        if not household:
            return Decision(Reason.NOBODY_ENROLLED)
        for name, person in household.items():
            scoring.check_password(person, f"the voiceprint of {name!r}")
        counter = next(iter(household)) if command == "verify" else None
        if wait := lockout.retry_after(connection, counter):
            threshold = next(iter(household.values())).recipe.threshold_q8(false_accept) / 256
            return Decision(Reason.LOCKED, threshold=threshold, retry_after=wait)
        charged = lockout.charge(connection, counter)

    verdict = scoring.judge(household, sound, false_accept, heard)
    decision = verdict.decision
    trace = verdict.phrase and replay.trace_of(verdict.phrase, sound)

    with database.writing() as connection:
        if trace and (closest := verdict.closest):
            now = roster.models(connection, [closest]).get(closest)
            if now is None or now.to_bytes(takes=False) != household[closest].to_bytes(takes=False):
                # Removed or enrolled afresh meanwhile: the score is of a voiceprint that is gone.
                return Decision(Reason.NO_MATCH, threshold=decision.threshold)
            if replay.check(connection, closest, trace, decision.accepted):
                decision = Decision(Reason.REPLAY, decision.score, decision.threshold)
        if decision.accepted:
            lockout.clear(connection, counter)
        elif decision.reason is Reason.NO_SPEECH:
            lockout.refund(connection, charged)
        history.add(connection, counter or decision.name, command, decision)
    return decision
