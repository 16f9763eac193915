"""A password: find the phrase, weigh the words, weigh the voice, and take the weaker."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints
from pocketsv.decision import Reason
from pocketsv.features import frames, speech
from pocketsv.features.speech import Span
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, PasswordRecipe, Spot, Take
from pocketsv.recipes.pocket import (
    diagnosis,
    front_end,
    model,
    phrase_check,
    phrase_model,
    spotting,
    voice_check,
)
from pocketsv.recipes.pocket.back_end import BackEnd
from pocketsv.recipes.pocket.base import PocketFrames
from pocketsv.recipes.pocket.phrase_model import Found

# Searched either side of the detected speech. Noise can hide a word from the end-pointer.
_MARGIN_FRAMES = 20
_FAINT_END_FRAMES = 10


class PocketModel(NamedTuple):
    phrase: phrase_check.Phrase
    voice: voice_check.VoiceModel


def searched_for(spoken: Span, frames: int) -> tuple[Span, tuple[bool, bool]]:
    """Where the phrase may lie, and whether the recording begins, and ends, in speech."""
    start, stop = spoken.widened(_MARGIN_FRAMES, frames).paired()
    return Span(start, min(stop, frames)), (spoken.start == 0, spoken.stop == frames)


class Pocket(PocketFrames[PocketModel], PasswordRecipe[PocketModel]):
    least_likeness_q8 = 85
    shared_likeness_q8 = 128
    settle_ms = 60
    # No other feature makes up for so poor a fit, so it stands for the ratio. Most of a household's
    # phrases then cost only their paths.
    hopeless_fit_q8 = -5 << 8

    def back_end(self) -> BackEnd:
        return model.load().back_ends[self.name]

    def sounds(self, take: Take) -> Ints:
        return take.rows[:, front_end.PHRASE]

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        takes = phrase_model.located(takes)
        in_rooms = self.in_rooms(takes)
        return phrase_check.train(takes, in_rooms) | self.train_voice(takes, in_rooms)

    def train_voice(self, takes: Sequence[Take], in_rooms: Sequence[Int16]) -> dict[str, Ints]:
        return voice_check.train(takes, in_rooms)

    def load(self, arrays: Mapping[str, Ints]) -> PocketModel:
        return PocketModel(phrase_check.Phrase(arrays), voice_check.VoiceModel(arrays))

    def match(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> list[Match]:
        searched, cut = searched_for(spoken, len(rows))
        rows = rows[searched.slice]
        paths = phrase_check.find([owner.phrase for owner in models], rows, cut)
        return [
            self._weighed(owner, found, rows, searched.start)
            for owner, found in zip(models, paths, strict=True)
        ]

    def _weighed(self, owner: PocketModel, found: Found, rows: Int16, first: int) -> Match:
        back_end, edges = self.back_end(), [first + edge for edge in found.edges]
        if (fit_q8 := found.fit_q8) < self.hopeless_fit_q8:
            return Match(
                fit_q8, Reason.WRONG_PHRASE, edges, {"phrase_ratio": fit_q8, "hmm": fit_q8}
            )
        features_q8 = phrase_check.features_q8(owner.phrase, found, rows)
        phrase_q8 = back_end.phrase.of_q8(features_q8)
        if phrase_q8 < back_end.wrong_phrase_q8:
            ratios_q8 = {"phrase_ratio": phrase_q8}
            return Match(phrase_q8, Reason.WRONG_PHRASE, edges, ratios_q8 | features_q8)
        said = found.span.widened(phrase_model.FAINT_FRAMES, len(rows))
        features_q8 |= self.voice_features_q8(owner, rows, said)
        voice_q8 = back_end.voice.of_q8(features_q8)
        ratios_q8 = {"voice_ratio": voice_q8, "phrase_ratio": phrase_q8}
        score_q8 = fixed.soft_minimum_q8(voice_q8, phrase_q8)
        return Match(score_q8, Reason.WRONG_VOICE, edges, ratios_q8 | features_q8)

    def voice_features_q8(self, owner: PocketModel, rows: Int16, said: Span) -> dict[str, int]:
        return voice_check.features_q8(owner.voice, rows, said)

    def longest_frames(self, model: PocketModel) -> int:
        return model.phrase.hmm.longest_frames

    def spot(self, models: Sequence[PocketModel], rows: Int16, spoken: Span) -> Spot | None:
        searched = spoken.widened(_MARGIN_FRAMES, len(rows))
        first, spoken = searched.start, spoken.counted_from(searched)
        phrases, back_end = [owner.phrase for owner in models], self.back_end()
        if (fit := spotting.best_fit(phrases, rows[first:], spoken, back_end)) is None:
            return None
        path = Span(first + fit.span.start, first + fit.span.stop)
        talking, level_db_q2 = rows[:, front_end.SPEECH] > 0, rows[:, frames.LEVEL]
        return Spot(
            speech.completed(path, talking, level_db_q2, _FAINT_END_FRAMES),
            fit.likely,
            spotting.frames_to_go_on(phrases, fit, back_end),
        )

    def is_surely_said(self, match: Match, slack_q8: int = 0) -> bool:
        """Whatever could get in counts too, so that the guards see it."""
        back_end = self.back_end()
        return (
            match.terms_q8["phrase_ratio"] + slack_q8 >= back_end.surely_said_q8
            or match.score_q8 >= back_end.thresholds_q8[-1]
        )

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(self.back_end().thresholds_q8, false_accept)

    def usual_frames(self, model: PocketModel) -> int:
        return model.phrase.hmm.usual_frames

    def agreement_q8(self, model: PocketModel) -> int:
        return model.voice.agreement_q8

    def faults_of_added(self, matches: Sequence[Match]) -> list[tuple[int, Reason]]:
        return diagnosis.faults_of_added(matches)

    def fault_of(self, match: Match) -> Reason:
        return diagnosis.fault_of(match)

    def is_part_of_phrase(self, model: PocketModel, spoken: Int16) -> bool:
        return diagnosis.is_part_of_phrase(model.phrase, spoken)

    def is_other_bandwidth(self, model: PocketModel, spoken: Int16) -> bool:
        return diagnosis.is_other_bandwidth(model.voice, spoken)
