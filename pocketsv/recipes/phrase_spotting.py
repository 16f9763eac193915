"""Where `pocket` hears an enrolled phrase in running talk, by the phrase check alone."""

from collections.abc import Sequence
from typing import NamedTuple

from pocketsv.arrays import Int16
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration, phrase_check
from pocketsv.recipes.phrase_check import PhraseModel

_LEAST_WORD_FRAMES = 12


class Fit(NamedTuple):
    model: PhraseModel
    span: Span
    likely: bool  # other talk seldom fits this well


def best_fit(models: Sequence[PhraseModel], rows: Int16) -> Fit | None:
    """One person's phrase may hold another's. Then both fit, and the longer was meant."""
    fits = _fits(models, rows)
    longer = (fit for fit in fits if fit.likely and _holds(fit.span, fits[0].span))
    return next(longer, fits[0]) if fits else None


def frames_to_go_on(models: Sequence[PhraseModel], fit: Fit) -> int:
    """The most that may still come of a longer phrase which holds the one that fits."""
    left = [
        model.usual_frames - inner.span.stop
        for model in models
        if fit.likely and model.usual_frames > fit.model.usual_frames + _LEAST_WORD_FRAMES
        for inner in _fits([fit.model], model.outline())
        if inner.likely
    ]
    return 2 * max((count for count in left if count > _LEAST_WORD_FRAMES), default=0)


def _fits(models: Sequence[PhraseModel], rows: Int16) -> list[Fit]:
    """Those that the right voice could carry over the threshold; the best first."""
    numbers, ranked = calibration.load("pocket"), []
    terms = phrase_check.terms_from(rows)
    for model, found in zip(models, phrase_check.find(models, terms), strict=True):
        margin_q8 = numbers["could_get_in"].sum_q8(found.terms_q8)
        sure = numbers["surely_said"].sum_q8(found.terms_q8) >= 0
        if margin_q8 >= 0 or sure:
            span = Span(found.edges[0], found.edges[-1])
            ranked.append((margin_q8, Fit(model, span, sure or margin_q8 >= numbers["likely_q8"])))
    return [fit for _, fit in sorted(ranked, key=lambda pair: -pair[0])]


def _holds(longer: Span, shorter: Span) -> bool:
    shared = longer.overlap(shorter)
    return 2 * shared > shorter.length and longer.length - shorter.length > _LEAST_WORD_FRAMES
