"""Siohan, Lee, Surendran and Li: a whole-phrase HMM, and an anti-model from the same takes."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.decision import Reason
from pocketsv.features import frames, lpcc
from pocketsv.features.speech import Span
from pocketsv.models import decoder, fitting, hmm_training, shallow_source, silence
from pocketsv.models.gaussians import Mixtures, terms_of
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, PasswordRecipe, Spot, Take, check_alpha, one_of

STATES, COMPONENTS = 25, 4
ANTI_MODELS = ("1-state", "5-state", "reversed")
EM_PASSES = (0, 5)
_MARGIN_FRAMES = 30  # decoded either side of the detected speech
_SOURCE_FLOOR = 25
_SPOTTING_SHARE = limits.MOST_FALSE_ACCEPT


class SiohanModel(NamedTuple):
    customer: Mixtures
    anti: Mixtures
    silence: Mixtures
    frames: int  # of the longest take


class Siohan(PasswordRecipe[SiohanModel]):
    """`alpha` weighs the anti-model against the SSM: 1 is the paper. `raw` uses neither.

    Without the SSM, sounds that neither model covers sometimes get in, so the default has both.
    """

    name = "siohan"
    least_likeness_q8 = 82
    shared_likeness_q8 = 128
    talk_tolerance = 2  # it goes by loudness, so breaths and bumps seem to be talk too
    settle_ms = 150

    def __init__(
        self,
        anti_model: str = "1-state",
        customer_em: int = 5,
        anti_em: int = 5,
        alpha: float = 0.5,
        raw: bool = False,
    ) -> None:
        one_of("anti_model", anti_model, ANTI_MODELS)
        one_of("customer_em", customer_em, EM_PASSES)
        one_of("anti_em", anti_em, EM_PASSES)
        one_of("raw", raw, (False, True))
        check_alpha(alpha)
        super().__init__(
            anti_model=anti_model,
            customer_em=customer_em,
            anti_em=anti_em,
            alpha=float(alpha),
            raw=raw,
        )

    def identity(self) -> str:
        return "1"

    def front_end(self, rate: int) -> frames.FrontEnd:
        return lpcc.LpccFrontEnd(rate)

    def sounds(self, take: Take) -> Ints:
        cepstra = take.rows[:, 1:]
        return np.asarray(cepstra - cepstra[take.phrase.slice].sum(axis=0) // take.phrase.length)

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        terms = [_terms(take.rows) for take in takes]
        spans = [take.phrase for take in takes]
        floor = fitting.variance_floor(np.concatenate(terms), 20)
        customer_shape = fitting.Shape(STATES, COMPONENTS, floor, tied=True)
        # The end-pointer's spans start it off; then the models themselves part speech from silence.
        for em_passes in (None, self.options["customer_em"]):
            phrases = [_long_enough(t[span.slice]) for t, span in zip(terms, spans, strict=True)]
            silences = [
                stretch
                for take, own, span in zip(takes, terms, spans, strict=True)
                for stretch in silence.stretches(own, take.rows[:, frames.LEVEL], *span)
            ]
            customer = hmm_training.train(phrases, customer_shape, em_passes or 0)
            quiet = silence.train(silences, floor, em_passes or 0)
            if em_passes is None:
                edges = [_decode(customer, quiet, own)[0] for own in terms]
                spans = [Span(edge[0], edge[-1]) for edge in edges]

        anti_states = 1 if self.options["anti_model"] == "1-state" else 5
        anti_shape = fitting.Shape(anti_states, COMPONENTS, floor)
        anti = hmm_training.train(phrases, anti_shape, self.options["anti_em"])
        if self.options["anti_model"] == "reversed":
            anti = anti.reversed()
        return {
            **customer.to_arrays("customer"),
            **anti.to_arrays("anti"),
            **quiet.to_arrays("silence"),
            "frames": np.array(max(map(len, phrases)), np.int16),
        }

    def load(self, arrays: Mapping[str, Ints]) -> SiohanModel:
        customer, anti, quiet = (
            Mixtures.from_arrays(arrays, name, lpcc.DIMENSIONS)
            for name in ("customer", "anti", "silence")
        )
        if (customer.states, quiet.states) != (STATES, silence.STATES) or anti.states > 5:
            raise ValueError("its models have the wrong number of states")
        return SiohanModel(customer, anti, quiet, int(arrays["frames"]))

    def match(self, models: Sequence[SiohanModel], rows: Int16, spoken: Span) -> list[Match]:
        heard = spoken.widened(_MARGIN_FRAMES, len(rows))
        terms = _terms(rows[heard.slice])
        alpha, raw = self.options["alpha"], self.options["raw"]

        @cache
        def source_q8(start: int, stop: int) -> int:
            return shallow_source.score_q8(terms[start:stop], _SOURCE_FLOOR)

        matches = []
        for model in models:
            edges, raw_q8 = _decode(model.customer, model.silence, terms)
            start, stop = edges[0], edges[-1]
            terms_q8 = {"raw": raw_q8}
            if not raw and alpha > 0:
                path = decoder.viterbi(model.anti.scores_q8(terms[start:stop]))
                terms_q8["anti_model"] = path.score_q8 // (stop - start)
            if not raw and alpha < 1:
                terms_q8["source_model"] = source_q8(start, stop)
            background_q8 = shallow_source.mix_q8(
                terms_q8.get("anti_model", 0), terms_q8.get("source_model", 0), alpha
            )
            edges = [min(heard.start + edge, len(rows)) for edge in edges]
            matches.append(Match(raw_q8 - background_q8, Reason.NO_MATCH, edges, terms_q8))
        return matches

    def longest_frames(self, model: SiohanModel) -> int:
        return 2 * model.frames

    def spot(self, models: Sequence[SiohanModel], rows: Int16, spoken: Span) -> Spot | None:
        best = max(self.match(models, rows, spoken), key=lambda match: match.score_q8)
        if best.score_q8 < self.threshold_q8(_SPOTTING_SHARE):
            return None
        return Spot(Span(best.span.start, max(best.span.stop, spoken.stop)))

    def threshold_q8(self, false_accept: float) -> int:
        measured = calibration.load(self.name)[self.calibration_key()]
        if self.options["raw"]:
            return calibration.threshold_q8(measured, false_accept)
        return calibration.threshold_by_alpha_q8(measured, self.options["alpha"], false_accept)

    def calibration_key(self) -> str:
        form = "raw" if self.options["raw"] else "{anti_model}, anti EM {anti_em}"
        return ("customer EM {customer_em}, " + form).format(**self.options)


def _terms(rows: Int16) -> Whole:
    return _long_enough(terms_of(rows[:, 1:]))


def _long_enough(terms: Whole) -> Whole:
    """Every state needs a frame, so a word under 250 ms repeats its last."""
    missing = STATES - len(terms)
    return np.concatenate((terms, terms[-1:].repeat(missing, 0))) if missing > 0 else terms


def _decode(customer: Mixtures, quiet: Mixtures, terms: Whole) -> tuple[list[int], int]:
    """Silence, phrase, silence: the phrase's state edges, and its mean log-likelihood."""
    silence_q8 = quiet.scores_q8(terms)
    scores_q8 = np.concatenate((silence_q8, customer.scores_q8(terms), silence_q8))
    path = decoder.viterbi(scores_q8, optional=silence.STATES)
    phrase = slice(silence.STATES, -silence.STATES)
    edges = path.edges[phrase]
    return edges, sum(path.state_scores_q8[phrase]) // (edges[-1] - edges[0])
