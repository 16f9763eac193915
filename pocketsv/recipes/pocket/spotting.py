"""Where `pocket` hears an enrolled phrase in running talk, by the phrase ratio alone."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from pocketsv.arrays import Int16
from pocketsv.features.speech import Span
from pocketsv.recipes.pocket import phrase_check, phrase_model
from pocketsv.recipes.pocket.back_end import BackEnd
from pocketsv.recipes.pocket.phrase_check import Phrase

_LEAST_WORD_FRAMES, _MOST_WORD_FRAMES = 12, 40
_SLACK_Q8 = 256  # what is spotted is analysed afresh, and may then fit a little better
_PAUSE_FRAMES, _FAINT_FRAMES = 12, 8  # around a phrase said alone; speech that its path may skip
_ROUGH_FRAMES = 40  # to a phrase, at least, in a first look at the talk
_ROUGH_FIT_Q8 = -2 << 8  # that look misses by a nat or two, and talk seldom reaches this


class Fit(NamedTuple):
    phrase: Phrase
    span: Span
    ratio_q8: int
    likely: bool  # other talk seldom fits this well


def best_fit(phrases: Sequence[Phrase], rows: Int16, spoken: Span, back_end: BackEnd) -> Fit | None:
    """One person's phrase may hold another's. Then both fit, and the longer was meant."""
    fits = _fits(_worth_a_close_look(phrases, rows), rows, spoken, back_end)
    longer = (fit for fit in fits if fit.likely and _holds(fit.span, fits[0].span))
    return next(longer, fits[0]) if fits else None


def frames_to_go_on(phrases: Sequence[Phrase], fit: Fit, back_end: BackEnd) -> int:
    """The most that may still come of a longer phrase which holds the one that fits.

    An outline has no melody, so any fit in it counts. To wait in vain costs only a moment.
    """
    shortest = fit.phrase.hmm.usual_frames + _LEAST_WORD_FRAMES
    left = [
        longer.hmm.usual_frames - inner.span.stop
        for longer in phrases
        if fit.likely and longer.hmm.usual_frames > shortest
        for inner in _fits([fit.phrase], longer.hmm.outline(), None, back_end)
    ]
    return 2 * max((count for count in left if count > _LEAST_WORD_FRAMES), default=0)


def _worth_a_close_look(phrases: Sequence[Phrase], rows: Int16) -> list[Phrase]:
    """A phrase twice as long costs four times as much to seek, unless frames are skipped."""
    by_stride = defaultdict(list)
    for phrase in phrases:
        by_stride[phrase.hmm.usual_frames // _ROUGH_FRAMES].append(phrase)
    unlike = {
        phrase
        for stride, group in by_stride.items()
        if stride > 1
        for phrase, fit_q8 in zip(
            group, phrase_model.rough_fits_q8([p.hmm for p in group], rows, stride), strict=True
        )
        if fit_q8 < _ROUGH_FIT_Q8
    }
    return [phrase for phrase in phrases if phrase not in unlike]


def _fits(
    phrases: Sequence[Phrase], rows: Int16, spoken: Span | None, back_end: BackEnd
) -> list[Fit]:
    """Those that could count as an attempt; the best first.

    Talk gives endless chances to fit, and an utterance on its own gives one. So that needs only
    not to be a wrong phrase, and most of a stranger's tries count.
    """
    fits, paths = [], phrase_check.find(phrases, rows) if phrases else []
    for phrase, found in zip(phrases, paths, strict=True):
        alone = spoken is not None and _is_all_of(found.span, spoken, len(rows))
        # Most talk fits the anti-model better, and is not weighed. So may a stranger's one word.
        if found.fit_q8 > 0 or (alone and phrase.hmm.usual_frames <= _MOST_WORD_FRAMES):
            ratio_q8 = back_end.phrase.of_q8(phrase_check.features_q8(phrase, found, rows))
            likely_q8 = back_end.wrong_phrase_q8 if alone else back_end.surely_said_q8
            if ratio_q8 >= min(likely_q8, back_end.thresholds_q8[-1]) - _SLACK_Q8:
                fits.append(Fit(phrase, found.span, ratio_q8, ratio_q8 >= likely_q8))
    return sorted(fits, key=lambda fit: -fit.ratio_q8)


def _is_all_of(path: Span, spoken: Span, frames: int) -> bool:
    covered = path.widened(_FAINT_FRAMES, frames).overlap(spoken) == spoken.length
    pause = min(spoken.start, frames - spoken.stop)
    return covered and path.nearly_is(spoken) and pause >= _PAUSE_FRAMES


def _holds(longer: Span, shorter: Span) -> bool:
    shared = longer.overlap(shorter)
    return 2 * shared > shorter.length and longer.length - shorter.length > _LEAST_WORD_FRAMES
