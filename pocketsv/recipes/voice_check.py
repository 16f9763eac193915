"""`pocket`'s voice check: pooled voice vectors, compared by cosine and set against a cohort."""

from collections.abc import Mapping, Sequence

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16, Ints, Whole
from pocketsv.features import encoder
from pocketsv.features.speech import Span

_AFTER = 6  # frames; a causal network still speaks of the phrase just after it
_NEAREST = 30  # of the cohort
_DOT_BOUND = 2 * encoder.VOICE_LENGTH**2


class VoiceModel:
    def __init__(self, arrays: Mapping[str, Ints]) -> None:
        centres = arrays["voice"]
        sound = centres.shape == (2, encoder.VOICE_SIZE) and centres.dtype == np.int16
        if not sound or np.square(centres, dtype=np.int64).sum(axis=1).max() > _DOT_BOUND:
            raise ValueError("its voice model is malformed")
        self.centres: Whole = centres.astype(np.float32)  # as enrolled, and with rooms too
        self.cohort_q8 = _closeness_to_cohort_q8(self.centres[1:])[0]


def summed(takes: Sequence[Int16], spans: Sequence[Span]) -> Ints:
    """The sum of the takes' voice vectors."""
    return np.asarray(
        sum(vectors(rows, [span])[0] for rows, span in zip(takes, spans, strict=True))
    )


def train(near: Ints, far: Ints) -> dict[str, Ints]:
    """From the takes, `summed`, and the same takes in simulated rooms."""
    centres = fixed.rescale(np.array((near, near + far)), encoder.VOICE_LENGTH)
    return {"voice": centres.astype(np.int16)}


def cosine_q8(first: Ints, second: Ints) -> int:
    one, other = fixed.rescale(np.array((first, second)), encoder.VOICE_LENGTH)
    return int(one @ other) >> 12


def vectors(rows: Int16, spans: Sequence[Span]) -> Ints:
    """A voice vector for each span: (spans, VOICE_SIZE)."""
    network = encoder.load()
    features, attention_q8 = network.voice_features(rows[: max(s.stop for s in spans) + _AFTER])
    weights_q8 = np.zeros((len(spans), len(features)), np.int32)
    for weights, span in zip(weights_q8, spans, strict=True):
        chosen = slice(min(span.start // 2, len(features) - 1), (span.stop + _AFTER) // 2)
        weights[chosen] = attention_q8[chosen]
    return network.embed(features, weights_q8)


def compare(models: Sequence[VoiceModel], heard: Ints) -> list[dict[str, int]]:
    """Each model's terms, against its own row of `heard`."""
    centres = np.array([model.centres for model in models])
    cosines_q8 = fixed.product(centres, heard[..., None], _DOT_BOUND)[..., 0].astype(np.int32) >> 12
    return [
        {
            "voice": near,
            "voice_in_rooms": anywhere,
            "cohort_of_test": common,
            "cohort_of_owner": model.cohort_q8,
        }
        for model, (near, anywhere), common in zip(
            models, cosines_q8.tolist(), _closeness_to_cohort_q8(heard), strict=True
        )
    ]


def _closeness_to_cohort_q8(voices: Whole) -> list[int]:
    """A voice that is close to many strangers proves less by being close to the owner."""
    cosines_q19 = fixed.product(voices, encoder.load().cohort, _DOT_BOUND)
    nearest_q19 = np.sort(cosines_q19, axis=1)[:, -_NEAREST:].astype(np.int32)
    return list((nearest_q19.sum(axis=1) // nearest_q19.shape[1] >> 11).tolist())
