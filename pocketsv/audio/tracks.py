"""A recording of any number of channels, of which only one is ever held in memory."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio import channels, sound
from pocketsv.audio.sound import Sound

PhraseScore = Callable[[Sound], int | None]  # None where the words are not the phrase
_MOST_BLOCK_SAMPLES = 1 << 17
_MOST_TALKERS = 3  # an array's processed channel, its bare microphones, and its playback
_INT16_IN_INT32 = 1 << 16


class Tracks(NamedTuple):
    source: str
    rate: int
    channels: int
    blocks: Callable[[int], Iterator[Floats]]  # from the start, about so many frames at a time
    array: "np.ndarray[Any, Any] | None" = None  # (frames, channels), if they are in memory

    def only(self, channel: int | None) -> "Tracks":
        """`channel` counts from 1; None keeps them all."""
        if channel is None:
            return self
        kept = sound.channel_slice(self.source, channel, self.channels)
        return Tracks(self.source, self.rate, 1, lambda n: (b[:, kept] for b in self.blocks(n)))


def of_array(samples: object, rate: int | None, source: str = "the array") -> Tracks:
    """Samples as (frames,), (frames, channels) or (channels, frames)."""
    array = sound.as_frames(samples, rate)
    rate = sound.check_layout(source, rate, array.shape[1], len(array))

    def blocks(frames: int) -> Iterator[Floats]:
        for start in range(0, len(array), frames):
            yield sound.to_floats(array[start : start + frames], source)

    return Tracks(source, rate, array.shape[1], blocks, array)


def choose(tracks: Tracks, phrase_score: PhraseScore | None = None) -> Sound:
    """The channel that holds the voice.

    Among distinct talkers it is the one who says the phrase. If several do, the lowest score
    counts: the highest would give a stranger a try on every channel.
    """
    if tracks.channels == 1:
        return _channel(tracks, 0)
    talkers = likely_channels(tracks)
    said = []
    if phrase_score and len(talkers) > 1:
        scores = [(phrase_score(_channel(tracks, talker)), talker) for talker in talkers]
        said = [(score, talker) for score, talker in scores if score is not None]
    return _channel(tracks, min(said)[1] if said else talkers[0])


def likely_channels(tracks: Tracks) -> list[int]:
    """One for each distinct talker, the likeliest voice first. They count from 0."""
    none = np.empty((0, tracks.channels), np.float32)
    power = np.concatenate([none, *(channels.powers(b, tracks.rate) for b in _blocks(tracks))])
    found = [group[0] for group in channels.talkers(power)]
    return found[:_MOST_TALKERS] or [channels.quietest(power)]


def _blocks(tracks: Tracks) -> Iterator[Floats]:
    step = tracks.rate * channels.STEP_MS // 1000
    frames = 0
    for block in tracks.blocks(_MOST_BLOCK_SAMPLES // (step * tracks.channels) * step):
        frames += len(block)
        sound.check_length(tracks.source, frames, tracks.rate, is_whole=False)
        yield block


def _channel(tracks: Tracks, index: int) -> Sound:
    if tracks.array is not None:
        samples = np.ascontiguousarray(sound.to_floats(tracks.array[:, index], tracks.source))
    else:
        kept = bytearray()  # it grows in place, where joining blocks would hold everything twice
        for block in _blocks(tracks):
            kept += block[:, index].tobytes()
        samples = np.frombuffer(kept, np.float32)
    if 0 < max(samples.max(initial=0), -samples.min(initial=0)) <= 1 / _INT16_IN_INT32:
        samples = samples * np.float32(_INT16_IN_INT32)
    return Sound(samples, tracks.rate)
