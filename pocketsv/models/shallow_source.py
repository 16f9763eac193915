"""Zamalloa's shallow source model: a small GMM of the very audio that is being scored."""

from pocketsv.arrays import Ints, Whole
from pocketsv.models import fitting
from pocketsv.models.gaussians import Mixtures

COMPONENTS = 4
_LEAST_FRAMES = 8  # for each component: the paper fits on seconds, and a password is brief


def fit(
    terms: Whole, variance_floor: "Ints | int", components: int, kmeans_passes: int, em_passes: int
) -> Mixtures:
    shape = fitting.Shape(1, components, variance_floor, _LEAST_FRAMES)
    return fitting.fit_gmm(terms, shape, kmeans_passes, em_passes)


def score_q8(terms: Whole, variance_floor: "Ints | int", components: int = COMPONENTS) -> int:
    """The mean log-likelihood of frames under the model fitted to them."""
    return fitting.mean_score_q8(fit(terms, variance_floor, components, 2, 3), terms)


def mix_q8(background_q8: int, source_q8: int, alpha: float) -> int:
    """The paper's equation 4: `alpha` of the background model and the rest of the source's."""
    alpha_q8 = round(alpha * 256)
    return (alpha_q8 * background_q8 + (256 - alpha_q8) * source_q8) >> 8
