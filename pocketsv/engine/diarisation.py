"""Which stretches of a recording are whose, by free speech."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Flags, Ints
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis, household
from pocketsv.engine.analysis import Analysis
from pocketsv.engine.household import Member, Trial
from pocketsv.features import frames
from pocketsv.features.speech import Span
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe

_LEAST_SEGMENT_MS = 700  # less speech says little of a voice
_PAUSE_MS = 300  # cuts go where this much is quietest
_CHANGE_COST_Q8 = 128  # in the units of `_evidence_q8`


class Stretch(NamedTuple):
    """Named, surely nobody's, or in doubt, which is neither."""

    span_ms: Span
    name: str | None
    stranger: bool


def stretches(members: Sequence[Member], sound: Sound, false_accept: float) -> list[Stretch]:
    """In order, and covering the speech. At most `false_accept` of strangers' are named.

    Short segments say only where the voice changes. Each stretch is then scored whole.
    """
    recipe = members[0].voiceprint.recipe if members else registry.choose(None, free_speech=True)
    analyses = household.analyse(members, sound) or {recipe.name: analysis.analyse(recipe, sound)}
    if not (heard := analyses[recipe.name]).utterances:
        return []
    share = false_accept / max(len(members), 1)

    def trials(span_ms: Span) -> list[Trial]:
        return household.trials(members, sound, _within(members, analyses, span_ms))

    spans_ms = [Span(*heard.times_ms(span, recipe.frame_ms)) for span in _segments(recipe, heard)]
    voices = [0] * len(spans_ms)
    if members and len(spans_ms) > 1:
        evidence_q8 = [[0, *(_evidence_q8(t, share) for t in trials(ms))] for ms in spans_ms]
        voices = _best_path(np.array(evidence_q8))
    turns_ms = [span_ms for _, span_ms in _joined(voices, spans_ms)]
    verdicts = [_whose(trials(span_ms), share) for span_ms in turns_ms]
    return [Stretch(span_ms, *verdict) for verdict, span_ms in _joined(verdicts, turns_ms)]


def _segments(recipe: Recipe[Any], heard: Analysis) -> Iterator[Span]:
    """Halved at the longest pause, or else the quietest moment, until the parts are short."""
    speech: Flags = recipe.speech(heard.rows)
    level_db_q2 = np.where(speech, heard.rows[:, frames.LEVEL], frames.SILENT_DB_Q2)
    reach, least = _PAUSE_MS // recipe.frame_ms // 2, _LEAST_SEGMENT_MS // recipe.frame_ms
    loudness = np.convolve(level_db_q2, np.ones(2 * reach + 1, int))[reach:-reach]
    waiting = heard.utterances[::-1]
    while waiting:
        start, stop = span = waiting.pop()
        if span.length <= 2 * least:
            yield span
            continue
        cut = start + least + int(loudness[start + least : stop - least].argmin())
        waiting.append(Span(cut + int(speech[cut:stop].argmax()), stop))
        waiting.append(Span(start, cut - int(speech[start:cut][::-1].argmax())))


def _within(
    members: Sequence[Member], analyses: Mapping[str, Analysis], span_ms: Span
) -> dict[str, Analysis]:
    """Each recipe's analysis, as if that span were all the speech."""
    narrowed = {}
    for recipe in {member.voiceprint.recipe for member in members}:
        heard = analyses[recipe.name]
        start, stop = (round((ms + heard.lead_ms) / recipe.frame_ms) for ms in span_ms)
        stop = min(max(stop, 1), len(heard.rows))
        narrowed[recipe.name] = heard._replace(
            utterances=[Span(min(max(start, 0), stop - 1), stop)]
        )
    return narrowed


def _evidence_q8(trial: Trial, share: float) -> int:
    """For that member against nobody. One unit is the range of the recipe's thresholds."""
    threshold_q8 = trial.recipe.threshold_q8
    named_q8, stranger_q8 = threshold_q8(share), trial.recipe.stranger_q8(trial.match)
    even_q8 = named_q8 if stranger_q8 is None else (named_q8 + stranger_q8) // 2
    unit_q8 = threshold_q8(limits.LEAST_FALSE_ACCEPT) - threshold_q8(limits.MOST_FALSE_ACCEPT)
    return (trial.match.score_q8 - even_q8 << 8) // unit_q8


def _best_path(evidence_q8: Ints) -> list[int]:
    """Viterbi over (segments, voices), where each change of voice has a cost."""
    totals_q8 = [evidence_q8[0]]
    for row_q8 in evidence_q8[1:]:
        totals_q8.append(row_q8 + np.maximum(totals_q8[-1], totals_q8[-1].max() - _CHANGE_COST_Q8))
    path = [int(totals_q8.pop().argmax())]
    for total_q8 in reversed(totals_q8):
        stays = total_q8[path[-1]] >= total_q8.max() - _CHANGE_COST_Q8
        path.append(path[-1] if stays else int(total_q8.argmax()))
    return path[::-1]


def _whose(trials: Sequence[Trial], share: float) -> tuple[str | None, bool]:
    if passing := [trial for trial in trials if trial.margin_q8(share) >= 0]:
        return max(passing, key=lambda trial: trial.margin_q8(share)).member.name, False
    return None, all(map(_is_surely_another, trials))


def _is_surely_another(trial: Trial) -> bool:
    stranger_q8 = trial.recipe.stranger_q8(trial.match)
    return stranger_q8 is not None and trial.match.score_q8 < stranger_q8


def _joined(labels: Sequence[Any], spans: Sequence[Span]) -> Iterator[tuple[Any, Span]]:
    """Neighbours with one label, as one span."""
    for label, run in groupby(zip(labels, spans, strict=True), key=lambda pair: pair[0]):
        alike = [span for _, span in run]
        yield label, Span(alike[0].start, alike[-1].stop)
