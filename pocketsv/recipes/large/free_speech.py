"""Free speech, with CAM++'s vector beside `pocket`'s."""

from collections.abc import Mapping
from typing import ClassVar

from pocketsv.arrays import Int16, Ints
from pocketsv.features.speech import Span
from pocketsv.recipes.large import network
from pocketsv.recipes.large.base import FEATURE, LargeFrames
from pocketsv.recipes.pocket.free_speech import PocketFreeSpeech, Speaker


class LargeFreeSpeech(LargeFrames[Speaker], PocketFreeSpeech):
    vector_sizes: ClassVar[Mapping[str, int]] = {
        **PocketFreeSpeech.vector_sizes,
        FEATURE: network.SIZE,
    }

    def measured(self, rows: Int16) -> dict[str, Ints]:
        return super().measured(rows) | {FEATURE: self.embed(rows, Span(0, len(rows)))}
