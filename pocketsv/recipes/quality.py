"""What the room and microphone do to `pocket`'s cosines.

Worse audio lowers every voice's, and a coloured enrolment raises it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Int16
from pocketsv.features import frames
from pocketsv.features.speech import Span
from pocketsv.features.voice_encoder import VOICE_LENGTH, Voice
from pocketsv.recipes import colouring, voice_check
from pocketsv.recipes.base import Take

_CLEAN_DB = 40
# Calibration saw no cleaner recordings by strangers on one microphone, so more earns no credit.
_MOST_CREDITED_DB = 25
_CHANCE_DAMAGE_Q8 = 6  # takes in one place differ by this much
_USUAL_COLOUR_Q8 = 28
_WIDE_BAND_RATE = 12000


class Enrolled(NamedTuple):
    contrast_q8: int
    damage_q8: int
    narrow_band_q8: int
    channel_q8: int  # how like the owner the room and microphone alone make a stranger
    colour_q8: int  # the share of the voice that rests on peaks and notches of the mean spectrum
    agreement_q8: int  # among the takes


def of_takes(takes: Sequence[Take], voices: Sequence[Voice]) -> Enrolled:
    spans = [take.phrase for take in takes]
    owner = np.sum([voice.vectors[0] for voice in voices], axis=0)
    stranger_q8, plain_q8 = (
        voice_check.cosine_q8(owner, voice_check.vectors(change(takes), spans).sum(axis=0)[0])
        for change in (colouring.as_strangers, colouring.uncoloured)
    )
    return Enrolled(
        sorted(contrast_of_q8(take.rows, take.phrase) for take in takes)[len(takes) // 2],
        sum(voice.damage_q8 for voice in voices) // len(takes),
        256 * any(take.recording.rate < _WIDE_BAND_RATE for take in takes),
        stranger_q8,
        256 - plain_q8,
        int(fixed.square_root(owner @ owner)) * 256 // (len(takes) * VOICE_LENGTH),
    )


def contrast_of_q8(rows: Int16, phrase: Span) -> int:
    return min(max(frames.contrast_db_q2(rows, phrase.slice) << 6, 0), _CLEAN_DB << 8)


def terms_q8(
    enrolled: Enrolled, voice_q8: Mapping[str, int], contrast_q8: int, damage_q8: int
) -> dict[str, int]:
    contrast_drop_q8 = min(max(enrolled.contrast_q8 - contrast_q8, 0) // _MOST_CREDITED_DB, 256)
    damage_q8 = min(max(damage_q8 - enrolled.damage_q8 - _CHANCE_DAMAGE_Q8, 0) * 5, 256)
    drop_q8 = (contrast_drop_q8 + 3 * damage_q8) // 4
    return {
        "contrast": min(contrast_q8, _MOST_CREDITED_DB << 8),
        "contrast_drop": contrast_drop_q8,
        "damage": damage_q8,
        "voice_by_drop": voice_q8["voice_in_rooms"] * drop_q8 >> 8,
        "rooms_by_drop": (voice_q8["voice_in_rooms"] - voice_q8["voice"]) * drop_q8 >> 8,
        "narrow_band": enrolled.narrow_band_q8,
        "channel": enrolled.channel_q8,
        "colour": enrolled.colour_q8,
        "strong_channel": max(enrolled.colour_q8 - _USUAL_COLOUR_Q8, 0) * (256 - drop_q8) >> 8,
        "agreement": enrolled.agreement_q8,
    }
