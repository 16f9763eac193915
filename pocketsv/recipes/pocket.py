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
from pocketsv.features.voice_encoder import VOICE_LENGTH
from pocketsv.recipes import calibration, colouring, phrase_check, phrase_spotting, voice_check
from pocketsv.recipes.base import Match, PasswordRecipe, Spot, Take
from pocketsv.recipes.encoded import Encoded

SCORED_CHECKS = ("voice_check", "both_checks", "likeness_check")
_MARGIN_FRAMES = 12  # searched either side of the detected speech
_FAINT_END_FRAMES = 10
_CLEAN_DB = 40
# Calibration saw no cleaner recordings by strangers on one microphone, so more earns no credit.
_MOST_CREDITED_DB = 25
_CHANCE_DAMAGE_Q8 = 6  # takes in one place differ by this much
_USUAL_COLOUR_Q8 = 28
_WIDE_BAND_RATE = 12000


class PocketModel(NamedTuple):
    phrase: phrase_check.PhraseModel
    voice: voice_check.VoiceModel
    contrast_q8: int
    damage_q8: int
    narrow_band_q8: int
    channel_q8: int  # how like the owner the room and microphone alone make a stranger
    colour_q8: int  # the share of the voice that rests on peaks and notches of the mean spectrum
    agreement_q8: int  # among the takes


class Pocket(Encoded[PocketModel], PasswordRecipe[PocketModel]):
    least_likeness_q8 = 85
    settle_ms = 60

    def sounds(self, take: Take) -> Ints:
        return take.rows[:, encoder.PHRASE]

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        rows, spans = [take.rows for take in takes], [take.phrase for take in takes]
        echoes = self.echoes_of(takes)
        voices = list(map(voice_check.voice_in, rows, spans))
        near = np.array([voice.vectors for voice in voices])
        owner = near.sum(axis=0)[0]
        stranger_q8, plain_q8 = (
            voice_check.cosine_q8(owner, voice_check.vectors(change(takes), spans).sum(axis=0)[0])
            for change in (colouring.as_strangers, colouring.uncoloured)
        )
        quality_q8 = (
            sorted(map(_contrast_q8, rows, spans))[len(takes) // 2],
            sum(voice.damage_q8 for voice in voices) // len(takes),
            256 * any(take.recording.rate < _WIDE_BAND_RATE for take in takes),
            stranger_q8,
            256 - plain_q8,
            int(fixed.square_root(owner @ owner)) * 256 // (len(takes) * VOICE_LENGTH),
        )
        return {
            **phrase_check.train(takes, echoes),
            **voice_check.train(near, voice_check.vectors(echoes, spans)),
            "quality": np.array(quality_q8, np.int16),
        }

    def load(self, arrays: Mapping[str, Ints]) -> PocketModel:
        quality = arrays["quality"].reshape(6).tolist()
        return PocketModel(
            phrase_check.PhraseModel(arrays), voice_check.VoiceModel(arrays), *quality
        )

    def match(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[Match]:
        searched = spoken.widened(_MARGIN_FRAMES, len(rows))
        cut = spoken.start == 0, spoken.stop == len(rows)
        terms = phrase_check.terms_from(rows[searched.slice])
        found = phrase_check.find([model.phrase for model in models], terms, cut)
        # Everything is measured on the phrase, so that other talk cannot lend it credit.
        heard: dict[Span, tuple[voice_check.Heard, int]] = {}
        sources_q8: dict[Span, list[int]] = {}
        matches = []
        for model, phrase in zip(models, found, strict=True):
            edges = [searched.start + edge for edge in phrase.edges]
            path = Span(edges[0], edges[-1])
            said = _voiced(path, rows, spoken).within(searched)
            if said not in sources_q8:
                own_terms = terms[said.counted_from(searched).slice]
                sources_q8[said] = phrase_check.source_scores_q8(own_terms)
            source_q8 = sources_q8[said][path.within(said).counted_from(said).slice]
            span = said if phrase.terms_q8["hmm"] > 0 else spoken
            if span not in heard:
                heard[span] = voice_check.hear(rows, span), _contrast_q8(rows, span)
            voice, contrast_q8 = heard[span]
            voice_q8 = voice_check.compare(model.voice, voice)
            terms_q8 = {
                **phrase.terms_q8,
                "source_model": phrase.background_q8 - sum(source_q8) // len(source_q8),
                **voice_q8,
                **_quality_terms_q8(model, voice_q8, contrast_q8, voice.damage_q8),
            }
            matches.append(_combined(terms_q8, edges))
        return matches

    def longest_frames(self, model: PocketModel) -> int:
        return model.phrase.longest_frames

    def spot(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> Spot | None:
        first = spoken.widened(_MARGIN_FRAMES, len(rows)).start
        phrases = [model.phrase for model in models]
        if (fit := phrase_spotting.best_fit(phrases, rows[first:])) is None:
            return None
        path = Span(first + fit.span.start, first + fit.span.stop)
        return Spot(
            _completed(path, rows),
            fit.likely,
            phrase_spotting.frames_to_go_on(phrases, fit),
        )

    def is_surely_said(self, match: Match) -> bool:
        return _is_surely_said(match.score_q8, match.terms_q8)

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(calibration.load(self.name)["thresholds"], false_accept)


def _quality_terms_q8(
    model: PocketModel, voice_q8: Mapping[str, int], contrast_q8: int, damage_q8: int
) -> dict[str, int]:
    """Worse audio lowers every voice's cosine, and a coloured enrolment raises it."""
    contrast_drop_q8 = min(max(model.contrast_q8 - contrast_q8, 0) // _MOST_CREDITED_DB, 256)
    damage_q8 = min(max(damage_q8 - model.damage_q8 - _CHANCE_DAMAGE_Q8, 0) * 5, 256)
    drop_q8 = (contrast_drop_q8 + 3 * damage_q8) // 4
    return {
        "contrast": min(contrast_q8, _MOST_CREDITED_DB << 8),
        "contrast_drop": contrast_drop_q8,
        "damage": damage_q8,
        "voice_by_drop": voice_q8["voice_in_rooms"] * drop_q8 >> 8,
        "rooms_by_drop": (voice_q8["voice_in_rooms"] - voice_q8["voice"]) * drop_q8 >> 8,
        "narrow_band": model.narrow_band_q8,
        "channel": model.channel_q8,
        "colour": model.colour_q8,
        "strong_channel": max(model.colour_q8 - _USUAL_COLOUR_Q8, 0) * (256 - drop_q8) >> 8,
        "agreement": model.agreement_q8,
    }


def _voiced(path: Span, rows: Int16, spoken: Span) -> Span:
    """The frames whose voice counts. A path skimps on faint ends, which the voice network needs."""
    reach = min(max(path.length // 2, _FAINT_END_FRAMES), 2 * _FAINT_END_FRAMES)
    near = path.start - spoken.start <= reach, spoken.stop - path.stop <= reach
    if all(near):
        return spoken
    start, stop = _completed(path, rows)
    return Span(spoken.start if near[0] else start, spoken.stop if near[1] else stop)


def _completed(path: Span, rows: Int16) -> Span:
    return speech.completed(
        path, rows[:, encoder.SPEECH] > 0, rows[:, frames.LEVEL], _FAINT_END_FRAMES
    )


def _combined(terms_q8: dict[str, int], edges: list[int]) -> Match:
    """One score that is high only when every check passes, and what failed if it is not."""
    numbers = calibration.load(Pocket.name)
    for check in ("phrase_check", *SCORED_CHECKS):
        terms_q8[check] = calibration.weighed_q8(numbers[check], terms_q8)
    score_q8 = reduce(fixed.soft_minimum_q8, [terms_q8[check] for check in SCORED_CHECKS])
    attempt = _is_surely_said(score_q8, terms_q8) or all(
        calibration.weighed_q8(rule, terms_q8) >= 0 for rule in numbers["right_phrase"]
    )
    return Match(score_q8, Reason.WRONG_VOICE if attempt else Reason.WRONG_PHRASE, edges, terms_q8)


def _is_surely_said(score_q8: int, terms_q8: Mapping[str, int]) -> bool:
    """Whatever could get in counts too, so that the guards see it."""
    numbers = calibration.load(Pocket.name)
    return (
        score_q8 >= min(numbers["thresholds"])
        or calibration.weighed_q8(numbers["surely_said"], terms_q8) >= 0
    )


def _contrast_q8(rows: Int16, spoken: Span) -> int:
    return min(max(frames.contrast_db_q2(rows, spoken.slice) << 6, 0), _CLEAN_DB << 8)
