"""Zamalloa et al.: speaker GMMs over free speech, normalised by a UBM and the SSM."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from pocketsv import container, shipped
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.decision import Reason
from pocketsv.features import frames, mfcc
from pocketsv.features.speech import Span
from pocketsv.models import fitting, shallow_source
from pocketsv.models.gaussians import Mixtures, terms_of
from pocketsv.recipes import calibration
from pocketsv.recipes.base import Match, Recipe, Take, check_alpha, one_of

SPEAKER_COMPONENTS = 32
UBM_COMPONENTS = {"small": 128, "large": 1024}
SSM_SIZES = (1, 2, 4, 8, 16, 32)
UBM_FILE = "ubm.bin"
VARIANCE_FLOOR = 10


class Zamalloa(Recipe[Mixtures]):
    """`alpha` weighs the UBM against the SSM: 0 needs no UBM."""

    name = "zamalloa"
    free_speech = True

    def __init__(
        self, ubm: str = "small", alpha: float = 0.5, ssm_size: int = shallow_source.COMPONENTS
    ) -> None:
        one_of("ubm", ubm, tuple(UBM_COMPONENTS))
        one_of("ssm_size", ssm_size, SSM_SIZES)
        check_alpha(alpha)
        super().__init__(ubm=ubm, alpha=float(alpha), ssm_size=ssm_size)

    def identity(self) -> str:
        return "1"

    def shipped_models(self) -> tuple[str, ...]:
        return (UBM_FILE,) if self.options["alpha"] > 0 else ()

    def front_end(self, rate: int) -> frames.FrontEnd:
        return mfcc.MfccFrontEnd(rate)

    def train(self, takes: Sequence[Take]) -> dict[str, Ints]:
        terms = np.concatenate([utterance_terms(take.rows[take.phrase.slice]) for take in takes])
        shape = fitting.Shape(1, SPEAKER_COMPONENTS, VARIANCE_FLOOR, least_frames=10)
        return fitting.fit_gmm(terms, shape, kmeans_passes=3, em_passes=10).to_arrays("speaker")

    def load(self, arrays: Mapping[str, Ints]) -> Mixtures:
        return Mixtures.from_arrays(arrays, "speaker", mfcc.DIMENSIONS)

    def match(self, models: Sequence[Mixtures], rows: Int16, spoken: Span) -> list[Match]:
        terms, alpha = utterance_terms(rows[spoken.slice]), self.options["alpha"]
        shared_q8 = {}
        if alpha > 0:
            shared_q8["ubm"] = fitting.mean_score_q8(_ubm(self.options["ubm"]), terms)
        if alpha < 1:
            size = self.options["ssm_size"]
            shared_q8["source_model"] = shallow_source.score_q8(terms, VARIANCE_FLOOR, size)
        impostor_q8 = shallow_source.mix_q8(
            shared_q8.get("ubm", 0), shared_q8.get("source_model", 0), alpha
        )
        return [
            Match(
                own_q8 - impostor_q8,
                Reason.WRONG_VOICE,
                [*spoken],
                {"speaker": own_q8, **shared_q8},
            )
            for own_q8 in (fitting.mean_score_q8(model, terms) for model in models)
        ]

    def threshold_q8(self, false_accept: float) -> int:
        measured = calibration.load(self.name)[self.calibration_key()]
        return calibration.threshold_by_alpha_q8(measured, self.options["alpha"], false_accept)

    def calibration_key(self) -> str:
        return "{ubm} UBM, SSM of {ssm_size}".format(**self.options)


def utterance_terms(rows: Int16) -> Whole:
    return terms_of(mfcc.without_mean(rows))


@cache
def _ubm(size: str) -> Mixtures:
    with container.reading(f"the shipped {UBM_FILE}", "reinstall pocketsv"):
        arrays = container.unpack(shipped.read(UBM_FILE), "ubm")[1]
        return Mixtures.from_arrays(arrays, size, mfcc.DIMENSIONS)
