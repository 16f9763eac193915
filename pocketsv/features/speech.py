"""The one end-pointer, and speech detection by energy for recipes that have no encoder."""

import re
from typing import NamedTuple

import numpy as np

from pocketsv.arrays import Flags, Ints
from pocketsv.features import frames

PAUSE_MS = 1000  # a longer silence ends an utterance
_CLICK_MS = 60  # anything briefer is no syllable
_LEAST_UTTERANCE_MS = 120
_LIKELY, _SURE = 8, 28  # log-odds, in sixteenths
_FAINT_DB_Q2 = 4 * 35
_RISE_DB_Q2 = 4 * 2
_STRAY_PAUSE_MS, _STRAY_MS, _STRAY_DB_Q2 = 200, 400, 4 * 22


class Span(NamedTuple):
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start

    @property
    def slice(self) -> slice:
        return slice(self.start, self.stop)

    def widened(self, margin: int, limit: int) -> "Span":
        return Span(max(self.start - margin, 0), min(self.stop + margin, limit))

    def paired(self) -> "Span":
        """Grown to whole pairs of frames."""
        return Span(self.start - self.start % 2, self.stop + self.stop % 2)

    def overlap(self, other: "Span") -> int:
        return min(self.stop, other.stop) - max(self.start, other.start)

    def nearly_is(self, other: "Span") -> bool:
        return 3 * self.overlap(other) >= 2 * max(self.length, other.length)

    def counted_from(self, other: "Span") -> "Span":
        return Span(self.start - other.start, self.stop - other.start)


def _runs(flags: Flags) -> list[tuple[int, int]]:
    return [run.span() for run in re.finditer(b"\x01+", flags.tobytes())]


def utterances(
    speech: Flags, frame_ms: int, pause_ms: int = PAUSE_MS, least_ms: int = _LEAST_UTTERANCE_MS
) -> list[Span]:
    """Runs of speech frames, without clicks, joined across pauses."""
    spans: list[Span] = []
    for start, stop in _runs(speech):
        if (stop - start) * frame_ms < _CLICK_MS:
            continue
        if spans and (start - spans[-1].stop) * frame_ms < pause_ms:
            start = spans.pop().start
        spans.append(Span(start, stop))
    return [span for span in spans if span.length * frame_ms >= least_ms]


def completed(span: Span, speech: Flags, level_db_q2: Ints, reach: int) -> Span:
    """`span`, with up to `reach` more frames at each end, while the speech there dies away."""

    def rest(onward: slice) -> int:
        levels_q2 = level_db_q2[onward][: reach + 1]
        fading = levels_q2 <= np.minimum.accumulate(levels_q2) + _RISE_DB_Q2
        return [*(fading & speech[onward][: reach + 1])[1:].tolist(), False].index(False)

    backwards, forwards = slice(span.start, None, -1), slice(max(span.stop - 1, 0), None)
    return Span(span.start - rest(backwards), span.stop + rest(forwards))


def without_strays(speech: Flags, level_db_q2: Ints, frame_ms: int) -> Flags:
    """Breaths and pops stand apart from the words, and are brief and faint."""
    groups = utterances(speech, frame_ms, _STRAY_PAUSE_MS, least_ms=0)
    if len(groups) < 2:
        return speech
    kept, faint_q2 = speech.copy(), level_db_q2[speech].max() - _STRAY_DB_Q2
    for group in groups:
        if group.length * frame_ms < _STRAY_MS and level_db_q2[group.slice].max() < faint_q2:
            kept[group.slice] = False
    return kept


def sure_frames(logits: Ints, level_db_q2: Ints) -> Flags:
    """Runs of frames that the encoder leans towards, and somewhere is sure of.

    It hears no loudness, so what is far fainter than the speech is dropped here.
    """
    sure = logits > max(_SURE, 2 * int(logits.max(initial=0)) // 5)
    if not len(sure_db_q2 := level_db_q2[sure]):
        return sure
    likely = (logits > _LIKELY) & (level_db_q2 > frames.percentile(sure_db_q2, 80) - _FAINT_DB_Q2)
    is_sure = sure.tolist()
    for start, stop in _runs(likely):
        if not any(is_sure[start:stop]):
            likely[start:stop] = False
    return likely


def loud_frames(level_db_q2: Ints) -> Flags:
    """Frames well over the noise floor, and not far under the loudest syllable."""
    live = level_db_q2[level_db_q2 > frames.SILENT_DB_Q2 + 40]  # digital zeros are no floor
    if len(live) < 10:
        return np.zeros(len(level_db_q2), bool)
    floor_q2 = frames.percentile(live, 5)
    peak_q2 = int(np.sort(live)[-8])  # past any click
    return level_db_q2 > max(floor_q2 + max((peak_q2 - floor_q2) // 4, 28), peak_q2 - 120)
