"""One utterance from a microphone or a pipe, ending when the speaker stops."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats, Int16
from pocketsv.audio.muting import MUTED
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import BLOCK_MS, MultichannelSource, OverflowedError, Source
from pocketsv.engine import scoring
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.errors import MicrophoneError, UsageError
from pocketsv.features import speech
from pocketsv.recipes import registry
from pocketsv.recipes.base import Recipe

Meter = Callable[[Floats], None]
_LEAD_BLOCKS = 1500 // BLOCK_MS  # kept from before the speech
_MOST_BLOCKS = _LEAD_BLOCKS + (limits.PHRASE_SECONDS + 1) * 1000 // BLOCK_MS


def record(
    device: str | None = None, timeout: float = limits.WAIT_SECONDS, *, channel: int | None = None
) -> Sound:
    """One utterance from the microphone, as `(samples, rate)`: `verify` and `enroll` take it whole.

    `device` is part of a microphone's name, and `channel` counts from 1. If nobody speaks for
    `timeout` seconds, the silence is returned, and verifying it gives Reason.NO_SPEECH.
    """
    from pocketsv.audio.microphone import Microphone

    if not timeout > 0:
        raise UsageError(f"timeout cannot be {timeout!r}: give seconds, over 0")
    recipe = registry.choose(None)
    recipe.identity()  # loads the model now, while no audio can be lost
    with Microphone(device, channel) as microphone:
        return unmuted(capture(microphone, recipe, timeout))


def capture(
    source: Source,
    recipe: Recipe[Any],
    timeout: float,
    meter: Meter | None = None,
    voiceprints: Sequence[Voiceprint] = (),
    pause_ms: int = speech.PAUSE_MS,
) -> Sound:
    """`timeout` counts seconds of audio without speech. `voiceprints` help to choose a channel."""
    front_end = recipe.front_end(source.rate)
    blocks: deque[Floats] = deque()
    rows: deque[Int16] = deque()
    waited_ms = 0
    while len(blocks) < _MOST_BLOCKS and len(block := _read(source, first=not blocks, meter=meter)):
        blocks.append(block)
        rows.append(front_end.feed(block))
        flags = recipe.speech(np.concatenate(rows))
        if spoken := speech.utterances(flags, recipe.frame_ms):
            if (len(flags) - spoken[-1].stop) * recipe.frame_ms >= pause_ms:
                break
            continue
        waited_ms += BLOCK_MS
        if waited_ms >= 1000 * timeout and not flags[-3:].any():
            break
        if len(blocks) > _LEAD_BLOCKS:
            blocks.popleft()
            rows.popleft()
    heard = Sound(np.concatenate([np.empty(0, np.float32), *blocks]), source.rate)
    if isinstance(source, MultichannelSource):
        return scoring.load(source.in_hindsight(heard), None, lambda: voiceprints)
    return heard


def capture_for(source: Source, seconds: float, meter: Meter | None = None) -> Sound:
    blocks = [
        _read(source, first=n == 0, meter=meter) for n in range(round(1000 * seconds / BLOCK_MS))
    ]
    return Sound(np.concatenate(blocks), source.rate)


def unmuted(sound: Sound) -> Sound:
    if np.ptp(sound.samples) == 0:
        raise MicrophoneError(MUTED)
    return sound


def _read(source: Source, first: bool, meter: Meter | None) -> Floats:
    try:
        block = source.read()
    except OverflowedError:
        if not first:
            raise
        block = source.read()  # what was lost came before anyone was asked to speak
    if meter:
        meter(block)
    return block
