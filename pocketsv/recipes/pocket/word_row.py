"""An answer: the prompted words' HMMs in a row find each word, and the back end weighs it."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from pocketsv.arrays import Int16, Ints
from pocketsv.features.speech import Span
from pocketsv.models import decoder
from pocketsv.recipes.base import Take
from pocketsv.recipes.pocket import front_end, phrase_check, phrase_model
from pocketsv.recipes.pocket.password import Pocket, PocketModel
from pocketsv.recipes.pocket.phrase_model import STATES, Found

_MARGIN_FRAMES = 20  # searched either side of the detected speech
_OVERLAP_FRAMES = 4  # words with no pause between them share a few
_WEIGHED_RIVALS = 2
_LEAST_WORD_FRAMES = 12
_NO_WORD_Q8 = -99 << 8


def segments(prompt: Sequence[PocketModel], rows: Int16, searched: Span) -> list[Span] | None:
    """The frames that each word has to itself. None if there are too few for all of them."""
    terms = phrase_model.terms_from(rows[searched.slice])
    pause_q8: Ints = np.zeros((1, len(terms)), np.int32)  # evidence counts from the background
    states_q8, pauses = [pause_q8], [0]
    for word in prompt:
        # Each state takes a frame, so a brief word has fewer: it can then be said twice as fast.
        count = min(STATES, word.phrase.hmm.usual_frames // 2 + 1)
        chosen = (2 * np.arange(count) + 1) * STATES // (2 * count)
        states_q8 += [phrase_model.evidence_of_q8(word.phrase.hmm, terms)[chosen], pause_q8]
        pauses.append(pauses[-1] + count + 1)
    if len(terms) <= pauses[-1]:
        return None
    edges = decoder.viterbi(np.concatenate(states_q8), optional=1).edges
    cuts = [0, *((edges[at] + edges[at + 1]) // 2 for at in pauses[1:-1]), len(terms)]
    return [
        Span(searched.start + start, searched.start + stop).widened(_OVERLAP_FRAMES, len(rows))
        for start, stop in pairwise(cuts)
    ]


def weighed(
    recipe: Pocket,
    prompt: Sequence[PocketModel],
    rivals: Sequence[PocketModel],
    rows: Int16,
    spoken: Span,
) -> tuple[Span, dict[str, int]] | None:
    """Where the words are; and terms that say whose voice it is, and that they alone were said."""
    searched = spoken.widened(_MARGIN_FRAMES, len(rows))
    if (parts := segments(prompt, rows, searched)) is None:
        return None
    words = [
        _word(recipe, own, [rival for rival in rivals if rival is not own], rows, part.paired())
        for own, part in zip(prompt, parts, strict=True)
    ]
    spans, voices_q8, phrases_q8, leads_q8 = zip(*words, strict=True)
    terms_q8 = {
        "voice_ratio": sum(voices_q8) // len(words),
        "phrase_ratio": sum(phrases_q8) // len(words),
        "worst_word": min(phrases_q8),
        "least_lead": min(leads_q8),
        "other_word": _other_word_q8(recipe, rivals, rows, searched, spans),
    }
    return Span(spans[0].start, spans[-1].stop), terms_q8


def likeness_q8(
    recipe: Pocket, models: Sequence[PocketModel], takes: Sequence[Sequence[Take]]
) -> Ints:
    """For each two words, the mean phrase ratio of either's takes as the other."""
    means_q8 = np.zeros((len(models), len(models)), np.int64)
    for word, own in enumerate(takes):
        for _, rows, phrase in own:
            near = rows[phrase.widened(_MARGIN_FRAMES, len(rows)).slice]
            found = phrase_check.find([model.phrase for model in models], near)
            means_q8[word] += [
                _phrase_ratio_q8(recipe, model, path, near)
                for model, path in zip(models, found, strict=True)
            ]
        means_q8[word] //= len(own)
    return (means_q8 + means_q8.T) // 2


class _Word(NamedTuple):
    span: Span
    voice_q8: int
    phrase_q8: int
    lead_q8: int  # of its phrase ratio, over that of any other word


def _word(
    recipe: Pocket, own: PocketModel, rivals: Sequence[PocketModel], rows: Int16, part: Span
) -> _Word:
    rows, back_end = rows[part.slice], recipe.back_end()
    found, *others = phrase_check.find([model.phrase for model in (own, *rivals)], rows)
    features_q8 = phrase_check.features_q8(own.phrase, found, rows)
    phrase_q8 = back_end.phrase.of_q8(features_q8)
    rival_q8 = _best_ratio_q8(recipe, rivals, others, rows)
    said = found.span.widened(phrase_model.FAINT_FRAMES, len(rows))
    voice_q8 = back_end.voice.of_q8(features_q8 | recipe.voice_features_q8(own, rows, said))
    span = Span(part.start + said.start, part.start + said.stop)
    return _Word(span, voice_q8, phrase_q8, phrase_q8 - rival_q8)


def _phrase_ratio_q8(recipe: Pocket, model: PocketModel, found: Found, rows: Int16) -> int:
    return recipe.back_end().phrase.of_q8(phrase_check.features_q8(model.phrase, found, rows))


def _best_ratio_q8(
    recipe: Pocket, models: Sequence[PocketModel], paths: Sequence[Found], rows: Int16
) -> int:
    closest = sorted(zip(models, paths, strict=True), key=lambda pair: -pair[1].fit_q8)
    return max(_phrase_ratio_q8(recipe, *pair, rows) for pair in closest[:_WEIGHED_RIVALS])


def _other_word_q8(
    recipe: Pocket,
    vocabulary: Sequence[PocketModel],
    rows: Int16,
    spoken: Span,
    said: Sequence[Span],
) -> int:
    """The best phrase ratio of any word outside those `said`.

    A recording of every word, four times over, holds any prompt.
    """
    edges, best_q8 = [spoken.start, *chain(*said), spoken.stop], _NO_WORD_Q8
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        gap = rows[start:stop]
        if np.count_nonzero(gap[:, front_end.SPEECH] > 0) >= _LEAST_WORD_FRAMES:
            paths = phrase_check.find([word.phrase for word in vocabulary], gap)
            best_q8 = max(best_q8, _best_ratio_q8(recipe, vocabulary, paths, gap))
    return best_q8
