"""The default: Siohan's structure, on frames that a small network has made robust to rooms."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints
from pocketsv.decision import Reason
from pocketsv.features import encoder, frames
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration, phrase_check, voice_check
from pocketsv.recipes.base import Match, PasswordRecipe, Take
from pocketsv.recipes.encoded import Encoded

_MARGIN_FRAMES = 12  # searched either side of the detected speech
_CLEAN_DB = 40
# Calibration saw no cleaner recordings by strangers on one microphone, so more earns no credit.
_MOST_CREDITED_DB = 25
_USUAL_CHANNEL_Q8 = 170
_WIDE_BAND_RATE = 12000


class PocketModel(NamedTuple):
    phrase: phrase_check.PhraseModel
    voice: voice_check.VoiceModel
    contrast_q8: int
    narrow_band_q8: int
    channel_q8: int  # how like the owner the room and microphone alone make a stranger
    agreement_q8: int  # among the takes


class Pocket(Encoded[PocketModel], PasswordRecipe[PocketModel]):
    least_likeness_q8 = 95
    settle_ms = 60

    def sounds(self, take: Take) -> Ints:
        return take.rows[:, encoder.PHRASE]

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        echoes = self.echoes_of(takes)
        arrays, spans = phrase_check.train(takes, echoes)
        contrasts_q8 = sorted(_contrast_q8(take.rows, take.phrase) for take in takes)
        narrow = any(take.recording.rate < _WIDE_BAND_RATE for take in takes)
        versions = ([take.rows for take in takes], echoes, self.strangers_of(takes))
        near, far, strangers = (voice_check.summed(rows, spans) for rows in versions)
        agreement_q8 = (
            int(fixed.square_root(near @ near)) * 256 // (len(takes) * encoder.VOICE_LENGTH)
        )
        quality_q8 = (
            contrasts_q8[len(takes) // 2],
            256 * narrow,
            voice_check.cosine_q8(near, strangers),
            agreement_q8,
        )
        return {**arrays, **voice_check.train(near, far), "quality": np.array(quality_q8, np.int16)}

    def load(self, arrays: Mapping[str, Ints]) -> PocketModel:
        quality = arrays["quality"].reshape(4).tolist()
        return PocketModel(
            phrase_check.PhraseModel(arrays), voice_check.VoiceModel(arrays), *quality
        )

    def match(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[Match]:
        contrast_q8 = _contrast_q8(rows, spoken)
        searched = spoken.widened(_MARGIN_FRAMES, len(rows))
        cut = spoken.start == 0, spoken.stop == len(rows)
        rows = rows[searched.slice]
        found = phrase_check.find([model.phrase for model in models], rows, cut)
        source_q8 = phrase_check.source_q8(rows)
        heard = voice_check.vectors(rows, [Span(each.edges[0], each.edges[-1]) for each in found])
        voices = voice_check.compare([model.voice for model in models], heard)
        matches = []
        for model, phrase, voice_q8 in zip(models, found, voices, strict=True):
            drop_q8 = min(max(model.contrast_q8 - contrast_q8, 0) // _MOST_CREDITED_DB, 256)
            terms_q8 = {
                **phrase.terms_q8,
                "source_model": phrase.background_q8 - source_q8,
                **voice_q8,
                "contrast": min(contrast_q8, _MOST_CREDITED_DB << 8),
                "contrast_drop": drop_q8,
                # The worse the audio has become, the more the simulated rooms should count.
                "rooms_by_drop": (voice_q8["voice_in_rooms"] - voice_q8["voice"]) * drop_q8 >> 8,
                "narrow_band": model.narrow_band_q8,
                "channel": model.channel_q8,
                "strong_channel": max(model.channel_q8 - _USUAL_CHANNEL_Q8, 0) * (256 - drop_q8)
                >> 8,
                "agreement": model.agreement_q8,
            }
            matches.append(_combined(terms_q8, [searched.start + edge for edge in phrase.edges]))
        return matches

    def longest_frames(self, model: PocketModel) -> int:
        return model.phrase.longest_frames

    def spot(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> Span | None:
        first = spoken.widened(_MARGIN_FRAMES, len(rows)).start
        numbers = calibration.load(self.name)
        found = phrase_check.find([model.phrase for model in models], rows[first:])
        margin_q8, edges = max(
            (_weighed_q8(numbers[rule], each.terms_q8), each.edges)
            for each in found
            for rule in ("could_get_in", "surely_said")
        )
        return Span(first + edges[0], first + edges[-1]) if margin_q8 >= 0 else None

    def is_surely_said(self, match: Match) -> bool:
        return _is_surely_said(match.score_q8, match.terms_q8)

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(calibration.load(self.name)["thresholds"], false_accept)


def _combined(terms_q8: dict[str, int], edges: list[int]) -> Match:
    """One score that is high only when both checks pass, and which check failed if it is not."""
    numbers = calibration.load(Pocket.name)
    for check in ("phrase_check", "voice_check", "both_checks"):
        terms_q8[check] = _weighed_q8(numbers[check], terms_q8)
    score_q8 = fixed.soft_minimum_q8(terms_q8["voice_check"], terms_q8["both_checks"])
    attempt = _is_surely_said(score_q8, terms_q8) or all(
        _weighed_q8(rule, terms_q8) >= 0 for rule in numbers["right_phrase"]
    )
    return Match(score_q8, Reason.WRONG_VOICE if attempt else Reason.WRONG_PHRASE, edges, terms_q8)


def _is_surely_said(score_q8: int, terms_q8: Mapping[str, int]) -> bool:
    """Whatever could get in counts too, so that the guards see it."""
    numbers = calibration.load(Pocket.name)
    return (
        score_q8 >= min(numbers["thresholds"]) or _weighed_q8(numbers["surely_said"], terms_q8) >= 0
    )


def _weighed_q8(weights_q12: Mapping[str, int], terms_q8: Mapping[str, int]) -> int:
    values_q8 = {"bias": 256, **terms_q8}
    return sum(weight_q12 * values_q8[name] for name, weight_q12 in weights_q12.items()) >> 12


def _contrast_q8(rows: Int16, spoken: Span) -> int:
    return min(max(frames.contrast_db_q2(rows, spoken.slice) << 6, 0), _CLEAN_DB << 8)
