"""`pocket` without the phrase check: who is talking, whatever they say."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.decision import Reason
from pocketsv.features.speech import Span
from pocketsv.models import fitting
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, Take
from pocketsv.recipes.pocket import front_end, model, voice_check
from pocketsv.recipes.pocket.base import PocketFrames
from pocketsv.recipes.pocket.by_length import ByLength
from pocketsv.recipes.pocket.voice_encoder import DOT_BOUND, VOICE_LENGTH, VOICE_SIZE

_PIECE_FRAMES = 150  # a long take is heard in pieces about as long as a test
_NEAR_SPEECH_FRAMES = 8  # the rest of a pause is left out
_CHANCE_DAMAGE_Q8 = 12  # talk in one place differs by this much


class Speaker(NamedTuple):
    vectors: Mapping[str, Whole]  # by the score feature that each one's cosine is
    cohort_q8: int
    damage_q8: int


class PocketFreeSpeech(PocketFrames[Speaker]):
    free_speech = True
    vector_sizes: ClassVar[Mapping[str, int]] = {"voice": VOICE_SIZE}

    def back_end(self) -> ByLength:
        return model.load().free_speech[self.name]

    def measured(self, rows: Int16) -> dict[str, Ints]:
        """The damage, and vectors of VOICE_LENGTH. Equalising would tie them to one sitting."""
        voice = model.load().voice.embed(rows[:, front_end.INPUTS])
        return {"voice": voice.vectors[0], "damage": np.array(voice.damage_q8)}

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        talks = [self._without_pauses(take.rows, take.phrase) for take in takes]
        found = [self.measured(piece) for talk in talks for piece in _pieces(talk)]
        totals = {name: np.sum([each[name] for each in found], 0) for name in self.vector_sizes}
        arrays = {name: fixed.rescale(total[None], VOICE_LENGTH) for name, total in totals.items()}
        arrays["damage"] = np.array(sum(each["damage"] for each in found) // len(found))
        return {name: array.astype(np.int16) for name, array in arrays.items()}

    def load(self, arrays: Mapping[str, Ints]) -> Speaker:
        sizes = self.vector_sizes.items()
        vectors = {n: voice_check.stored_vectors(arrays[n], 1, size)[0] for n, size in sizes}
        return _speaker({**vectors, "damage": arrays["damage"]})

    def match(self, models: Sequence[Speaker], rows: Int16, spoken: Span) -> list[Match]:
        talk, back_end = self._without_pauses(rows, spoken), self.back_end()
        heard, seconds_q8 = _speaker(self.measured(talk)), 256 * len(talk) * self.frame_ms // 1000
        found = [{**_features_q8(owner, heard), "seconds": seconds_q8} for owner in models]
        return [Match(back_end.score_q8(f), Reason.WRONG_VOICE, [*spoken], f) for f in found]

    def threshold_q8(self, false_accept: float) -> int:
        return calibration.threshold_q8(self.back_end().thresholds_q8, false_accept)

    def stranger_q8(self, match: Match) -> int:
        return self.back_end().stranger_q8(match.terms_q8)

    def _without_pauses(self, rows: Int16, span: Span) -> Int16:
        rows, reach = voice_check.with_margin(rows, span), _NEAR_SPEECH_FRAMES
        near = np.convolve(self.speech(rows), np.ones(2 * reach + 1, bool))[reach:-reach]
        return rows[near] if near.any() else rows


def _pieces(talk: Int16) -> list[Int16]:
    edges = fitting.even_edges(len(talk), max(round(len(talk) / _PIECE_FRAMES), 1))
    return [talk[start:stop] for start, stop in pairwise(edges)]


def _speaker(measured: Mapping[str, Whole]) -> Speaker:
    vectors = {name: vector for name, vector in measured.items() if name != "damage"}
    cohort_q8 = model.load().voice.closeness_to_cohort_q8(vectors["voice"])
    return Speaker(vectors, cohort_q8, int(measured["damage"].item()))


def _features_q8(owner: Speaker, heard: Speaker) -> dict[str, int]:
    cosines_q8 = {
        name: int(fixed.product(vector, heard.vectors[name], DOT_BOUND)) >> 12
        for name, vector in owner.vectors.items()
    }
    return {
        **cosines_q8,
        "cohort_of_test": heard.cohort_q8,
        "cohort_of_owner": owner.cohort_q8,
        "damage": max(heard.damage_q8 - owner.damage_q8 - _CHANCE_DAMAGE_Q8, 0),
    }
