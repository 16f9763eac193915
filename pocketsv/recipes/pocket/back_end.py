"""The score: a log-likelihood ratio for the voice, another for the phrase, and their thresholds."""

from collections.abc import Mapping, Sequence
from operator import mul


class Ratio:
    """A logistic regression's weighted sum of named score features, and its bias."""

    def __init__(self, weights_q12: Mapping[str, int]) -> None:
        self.weights_q12, named_q12 = weights_q12, dict(weights_q12)
        self._bias_q20 = named_q12.pop("bias") << 8
        self._names, self._weights_q12 = tuple(named_q12), tuple(named_q12.values())

    def of_q8(self, features_q8: Mapping[str, int]) -> int:
        values_q8 = map(features_q8.__getitem__, self._names)
        return int(sum(map(mul, self._weights_q12, values_q8), self._bias_q20)) >> 12


class BackEnd:
    def __init__(
        self,
        voice_q12: Mapping[str, int],
        phrase_q12: Mapping[str, int],
        thresholds_q8: Sequence[int],
        wrong_phrase_q8: int,
        surely_said_q8: int,
    ) -> None:
        self.voice, self.phrase = Ratio(voice_q12), Ratio(phrase_q12)
        self.thresholds_q8 = thresholds_q8  # of the score, at `calibration.FALSE_ACCEPTS`
        # Of the phrase ratio: under the first it is other words, and other talk seldom reaches
        # the second.
        self.wrong_phrase_q8, self.surely_said_q8 = wrong_phrase_q8, surely_said_q8
