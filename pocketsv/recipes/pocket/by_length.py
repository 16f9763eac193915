"""Free speech's back end: one ratio, normalised so that a threshold holds at every length."""

from collections.abc import Mapping, Sequence

from pocketsv.recipes import calibration
from pocketsv.recipes.pocket.back_end import Ratio


class ByLength:
    """A score counts the deviations by which the ratio exceeds a stranger's, on so much speech."""

    def __init__(
        self,
        voice_q12: Mapping[str, int],
        seconds_q8: Sequence[int],
        centres_q8: Sequence[int],
        deviations_q8: Sequence[int],
        strangers_q8: Sequence[int],
        thresholds_q8: Sequence[int],
    ) -> None:
        self.voice, self._seconds_q8 = Ratio(voice_q12), seconds_q8
        self._centres_q8, self._deviations_q8 = centres_q8, deviations_q8  # at those lengths
        self._strangers_q8 = strangers_q8  # scores that owners seldom fall under
        self.thresholds_q8 = thresholds_q8  # at `calibration.FALSE_ACCEPTS`

    def score_q8(self, features_q8: Mapping[str, int]) -> int:
        excess_q8 = self.voice.of_q8(features_q8) - self._at(self._centres_q8, features_q8)
        return (excess_q8 << 8) // self._at(self._deviations_q8, features_q8)

    def stranger_q8(self, features_q8: Mapping[str, int]) -> int:
        """Lower by what a room and its noise took from the voice, which leaves more in doubt."""
        undamaged_q8 = {**features_q8, "voice": features_q8["voice"] + features_q8["damage"]}
        lost_q8 = self.score_q8(undamaged_q8) - self.score_q8(features_q8)
        return self._at(self._strangers_q8, features_q8) - lost_q8

    def _at(self, measured: Sequence[int], features_q8: Mapping[str, int]) -> int:
        seconds_q8 = min(max(features_q8["seconds"], self._seconds_q8[0]), self._seconds_q8[-1])
        return calibration.interpolate(self._seconds_q8, measured, seconds_q8)
