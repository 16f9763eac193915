"""The default: Siohan's structure, on frames that a small network has made robust to rooms."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints
from pocketsv.decision import Reason
from pocketsv.features import encoder, frames, speech
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration, phrase_check, phrase_spotting, quality, voice_check
from pocketsv.recipes.base import Match, PasswordRecipe, Spot, Take
from pocketsv.recipes.encoded import Encoded

SCORED_CHECKS = ("voice_check", "both_checks", "likeness_check", "channel_check")
_ESTIMATING_CHECKS = ("voice_check", "likeness_check")
# Searched either side of the detected speech. Noise can hide a word from the end-pointer.
_MARGIN_FRAMES = 20
_FAINT_END_FRAMES = 10
_ESTIMATE_SLACK_Q8 = 2 << 8


class PocketModel(NamedTuple):
    phrase: phrase_check.PhraseModel
    voice: voice_check.VoiceModel
    enrolled: quality.Enrolled


class _Measured(NamedTuple):
    voice: voice_check.HeardVoice
    contrast_q8: int
    source_q8: int


class Pocket(Encoded[PocketModel], PasswordRecipe[PocketModel]):
    least_likeness_q8 = 85
    settle_ms = 60

    def sounds(self, take: Take) -> Ints:
        return take.rows[:, encoder.PHRASE]

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        takes = phrase_check.located(takes)
        rows, spans = [take.rows for take in takes], [take.phrase for take in takes]
        echoes = self.echoes_of(takes)
        voices = list(map(voice_check.voice_in, rows, spans))
        near = np.array([voice.vectors for voice in voices])
        return {
            **phrase_check.train(takes, echoes),
            **voice_check.train(near, voice_check.vectors(echoes, spans)),
            "quality": np.array(quality.of_takes(takes, voices), np.int16),
        }

    def load(self, arrays: Mapping[str, Ints]) -> PocketModel:
        return PocketModel(
            phrase_check.PhraseModel(arrays),
            voice_check.VoiceModel(arrays),
            quality.Enrolled(*arrays["quality"].reshape(6).tolist()),
        )

    def match(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[Match]:
        found = _find(models, rows, spoken)
        paths = [phrase.span.paired() for phrase in found]
        measured = {path: _measure(rows, path) for path in set(paths)}
        return list(map(_match, models, found, map(measured.__getitem__, paths)))

    def shortlist(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[Match]:
        """The voice in the best-fitting path rules out most of a household."""
        found = _find(models, rows, spoken)
        paths = [phrase.span.paired() for phrase in found]
        fits_q8 = [phrase.terms_q8["hmm"] for phrase in found]
        best = paths[fits_q8.index(max(fits_q8))]
        measured = {best: _measure(rows, best)}
        hopeless_q8 = min(calibration.load(self.name)["thresholds"]) - _ESTIMATE_SLACK_Q8
        matches = []
        for model, phrase, path, fit_q8 in zip(models, found, paths, fits_q8, strict=True):
            if path not in measured and (fit_q8 <= 0 or path.nearly_is(best)):
                estimate = _match(model, phrase, measured[best], _ESTIMATING_CHECKS)
                if estimate.score_q8 <= hopeless_q8:
                    matches.append(estimate)
                    continue
            if path not in measured:
                measured[path] = _measure(rows, path)
            matches.append(_match(model, phrase, measured[path]))
        return matches

    def longest_frames(self, model: PocketModel) -> int:
        return model.phrase.longest_frames

    def spot(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> Spot | None:
        first = spoken.widened(_MARGIN_FRAMES, len(rows)).start
        phrases = [model.phrase for model in models]
        if (fit := phrase_spotting.best_fit(phrases, rows[first:])) is None:
            return None
        path = Span(first + fit.span.start, first + fit.span.stop)
        talking, level_db_q2 = rows[:, encoder.SPEECH] > 0, rows[:, frames.LEVEL]
        return Spot(
            speech.completed(path, talking, level_db_q2, _FAINT_END_FRAMES),
            fit.likely,
            phrase_spotting.frames_to_go_on(phrases, fit),
        )

    def is_surely_said(self, match: Match) -> bool:
        return _is_surely_said(match.score_q8, match.terms_q8)

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(calibration.load(self.name)["thresholds"], false_accept)


def _find(models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[phrase_check.Found]:
    searched = spoken.widened(_MARGIN_FRAMES, len(rows))
    cut = spoken.start == 0, spoken.stop == len(rows)
    terms = phrase_check.terms_from(rows[searched.slice])
    return [
        phrase_check.Found([searched.start + edge for edge in edges], terms_q8, background_q8)
        for edges, terms_q8, background_q8 in phrase_check.find(
            [model.phrase for model in models], terms, cut
        )
    ]


def _measure(rows: Int16, path: Span) -> _Measured:
    """On the phrase alone: noise beside it would blur the voice, and other talk lend it credit."""
    return _Measured(
        voice_check.hear(rows, path.widened(phrase_check.FAINT_FRAMES, len(rows))),
        quality.contrast_of_q8(rows, path),
        phrase_check.source_score_q8(rows[path.slice]),
    )


def _match(
    model: PocketModel,
    phrase: phrase_check.Found,
    measured: _Measured,
    checks: Sequence[str] = SCORED_CHECKS,
) -> Match:
    voice, contrast_q8, source_q8 = measured
    voice_q8 = voice_check.compare(model.voice, voice)
    terms_q8 = {
        **phrase.terms_q8,
        "source_model": phrase.background_q8 - source_q8,
        **voice_q8,
        **quality.terms_q8(model.enrolled, voice_q8, contrast_q8, voice.damage_q8),
    }
    return _combined(terms_q8, phrase.edges, checks)


def _combined(terms_q8: dict[str, int], edges: list[int], checks: Sequence[str]) -> Match:
    """One score that is high only when every check passes, and what failed if it is not."""
    numbers = calibration.load(Pocket.name)
    for check in ("phrase_check", *checks):
        terms_q8[check] = numbers[check].sum_q8(terms_q8)
    score_q8 = reduce(fixed.soft_minimum_q8, [terms_q8[check] for check in checks])
    attempt = _is_surely_said(score_q8, terms_q8) or all(
        rule.sum_q8(terms_q8) >= 0 for rule in numbers["right_phrase"]
    )
    return Match(score_q8, Reason.WRONG_VOICE if attempt else Reason.WRONG_PHRASE, edges, terms_q8)


def _is_surely_said(score_q8: int, terms_q8: Mapping[str, int]) -> bool:
    """Whatever could get in counts too, so that the guards see it."""
    numbers = calibration.load(Pocket.name)
    rule: calibration.Weights = numbers["surely_said"]
    return bool(score_q8 >= min(numbers["thresholds"]) or rule.sum_q8(terms_q8) >= 0)
