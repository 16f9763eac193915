"""Every voiceprint of a manifest against every test that shares its speaker or its phrase."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pocketsv.audio import files
from pocketsv.audio.sound import Sound
from pocketsv.decision import Decision, Reason
from pocketsv.engine import analysis, enrolment, scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import AudioError, TakeError, UsageError
from pocketsv.evaluation.manifest import Row
from pocketsv.recipes.base import Match, Recipe

TARGET, IMPOSTOR, WRONG_PHRASE = "target", "impostor", "wrong_phrase"
Progress = Callable[[str, int, int], None]


class Trial(NamedTuple):
    owner: Row  # one of the voiceprint's enrol rows
    test: Row
    score: float
    reason: Reason
    terms_q8: dict[str, int] | None  # kept only on request

    @property
    def kind(self) -> str:
        if self.owner.speaker != self.test.speaker:
            return IMPOSTOR
        return TARGET if self.owner.phrase == self.test.phrase else WRONG_PHRASE


class Run:
    """A failed enrolment or take stays in: each of its trials is refused, with the lowest score."""

    def __init__(
        self,
        rows: Sequence[Row],
        recipe: Recipe[Any],
        false_accept: float,
        progress: Progress | None = None,
        load: Callable[[Row], Sound] = lambda row: files.read(row.path),
        keep_terms: bool = False,
    ) -> None:
        self.recipe, self.false_accept = recipe, false_accept
        self._load, self._keep_terms = load, keep_terms
        self._progress = progress or (lambda *_: None)
        self.failed_enrolments: list[str] = []
        self.failed_takes: list[str] = []
        self.voiceprints = self._enrol([row for row in rows if row.enrols])
        self.trials = list(self._test([row for row in rows if not row.enrols]))

    def _enrol(self, rows: Sequence[Row]) -> dict[Row, Voiceprint | None]:
        groups: dict[tuple[str, str], list[Row]] = {}
        for row in rows:
            groups.setdefault((row.speaker, row.phrase), []).append(row)
        voiceprints: dict[Row, Voiceprint | None] = {}
        for done, takes in enumerate(groups.values(), 1):
            voiceprints[takes[0]] = None
            try:
                made = enrolment.enroll(map(self._load, takes), recipe=self.recipe)
                voiceprints[takes[0]] = Voiceprint.from_bytes(made.to_bytes(takes=False))
            except (AudioError, TakeError, UsageError) as error:
                where = takes[error.index if isinstance(error, TakeError) else 0].path
                self.failed_enrolments.append(f"{where}: {error}")
            self._progress("enrolling", done, len(groups))
        return voiceprints

    def _test(self, rows: Sequence[Row]) -> Iterator[Trial]:
        by_phrase: dict[str, list[Row]] = {}
        by_speaker: dict[str, list[Row]] = {}
        for owner in self.voiceprints:
            by_phrase.setdefault(owner.phrase, []).append(owner)
            by_speaker.setdefault(owner.speaker, []).append(owner)
        # Free speech is identification, where the enrolled share one false-accept allowance.
        share = self.false_accept / (len(self.voiceprints) if self.recipe.free_speech else 1)
        for done, row in enumerate(rows, 1):
            owners = list(
                dict.fromkeys(by_phrase.get(row.phrase, []) + by_speaker.get(row.speaker, []))
            )
            decided = self._decide(row, owners, share)
            for owner in owners:
                decision, match = decided.get(owner, (Decision(Reason.NO_MATCH), None))
                terms_q8 = match.terms_q8 if match and self._keep_terms else None
                yield Trial(owner, row, decision.score, decision.reason, terms_q8)
            self._progress("testing", done, len(rows))

    def _decide(
        self, row: Row, owners: list[Row], share: float
    ) -> dict[Row, tuple[Decision, Match | None]]:
        try:
            heard = analysis.analyse(self.recipe, self._load(row))
        except AudioError as error:
            self.failed_takes.append(str(error))
            return {}
        enrolled = {owner: made for owner in owners if (made := self.voiceprints[owner])}
        matches = scoring.matches(list(enrolled.values()), heard) if enrolled else []
        return {
            owner: (scoring.decide(enrolled[owner], heard, match, share), match)
            for owner, match in zip(enrolled, matches, strict=True)
        }
