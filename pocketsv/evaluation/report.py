"""`evaluate`: a manifest in, error rates out."""

import csv
import io
import os
from collections.abc import Sequence
from typing import Any

from pocketsv import limits
from pocketsv.decision import Reason
from pocketsv.engine import scoring
from pocketsv.errors import FormatError, UsageError
from pocketsv.evaluation import manifest
from pocketsv.evaluation.figures import Condition
from pocketsv.evaluation.trials import Progress, Run, Trial
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe


class Report:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.conditions = by_condition(run.trials)

    def as_dict(self) -> dict[str, Any]:
        """Rates are fractions, each with a 95% interval."""
        return {
            "recipe": self.run.recipe.name,
            "options": self.run.recipe.options,
            "false_accept": self.run.false_accept,
            "voiceprints": len(self.run.voiceprints),
            "failed_enrolments": self.run.failed_enrolments,
            "failed_takes": self.run.failed_takes,
            "conditions": {
                name: {
                    "trials": c.counts,
                    **{k: figure._asdict() for k, figure in c.figures.items()},
                }
                for name, c in self.conditions.items()
            },
        }

    def scores_csv(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(
            ("speaker", "phrase", "path", "condition", "kind", "score", "accepted", "reason")
        )
        for trial in self.run.trials:
            labels = (
                trial.owner.speaker,
                trial.owner.phrase,
                trial.test.path,
                trial.test.condition,
            )
            accepted = int(trial.reason is Reason.ACCEPTED)
            writer.writerow((*map(_inert, labels), trial.kind, trial.score, accepted, trial.reason))
        return text.getvalue()


def evaluate(
    path: "str | os.PathLike[str]",
    recipe: "str | Recipe[Any] | None" = None,
    *,
    false_accept: float = limits.DEFAULT_FALSE_ACCEPT,
    progress: Progress | None = None,
) -> Report:
    """Enrol and test a manifest's recordings, with the code that `enroll` and `verify` run."""
    scoring.check_false_accept(false_accept)
    rows = manifest.read(path)
    chosen = registry.choose(recipe, free_speech=not rows[0].phrase)
    if chosen.free_speech and rows[0].phrase:
        raise UsageError(
            f"{chosen.name} is for free speech here, and {path} has phrases: empty that column"
        )
    run = Run(rows, chosen, false_accept, progress)
    if not any(run.voiceprints.values()):
        raise FormatError(f"nobody in {path} could be enrolled: {run.failed_enrolments[0]}")
    if not run.trials:
        raise FormatError(f"no test row of {path} shares a speaker or a phrase with an enroll row")
    return Report(run)


def by_condition(trials: Sequence[Trial], **options: int) -> dict[str, Condition]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.test.condition, []).append(trial)
    enrolled = {trial.owner.speaker for trial in trials}
    return {name: Condition(groups[name], enrolled, **options) for name in sorted(groups)}


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that begins like a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
