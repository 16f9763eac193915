"""The microphone at a terminal: prompts and a level meter."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from pocketsv.arrays import Floats
from pocketsv.audio.microphone import Microphone, find, lasting_name
from pocketsv.audio.sound import Sound
from pocketsv.audio.source import Source
from pocketsv.cli import output
from pocketsv.engine import recorder
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.features import speech
from pocketsv.recipes.base import Recipe
from pocketsv.service.people import People
from pocketsv.storage import microphone_lease

_METER_WIDTH, _METER_RANGE_DB = 30, 75


@contextmanager
def microphone(args: Namespace, store: People) -> Iterator[Microphone]:
    with (
        microphone_lease.borrowed(store.path),
        chosen_microphone(args, store) as opened,
    ):
        yield opened


def chosen_microphone(args: Namespace, store: People) -> Microphone:
    """A saved channel belongs to the saved device, under whatever name that is asked for."""
    saved, channel = store.saved_device(), args.channel or store.saved_channel()
    if args.device and channel and not (saved and saved == lasting_name(find(args.device))):
        channel = args.channel
    return Microphone(args.device or saved, channel)


def take(
    source: Source,
    recipe: Recipe[Any],
    timeout: float,
    prompt: str,
    voiceprints: Sequence[Voiceprint] = (),
    pause_ms: int = speech.PAUSE_MS,
) -> Sound:
    with _metered(prompt) as meter:
        heard = recorder.capture(source, recipe, timeout, meter, voiceprints, pause_ms)
    return recorder.unmuted(heard)


def take_for(source: Source, seconds: float, prompt: str) -> Sound:
    with _metered(prompt) as meter:
        return recorder.unmuted(recorder.capture_for(source, seconds, meter))


@contextmanager
def _metered(prompt: str) -> Iterator[recorder.Meter | None]:
    output.note(prompt)
    if not sys.stderr.isatty():
        yield None
        return
    try:
        yield _draw_meter
    finally:
        output.redraw()


def _draw_meter(block: Floats) -> None:
    db = 20 * np.log10(block.std() + 1e-6)
    bar = "#" * round(_METER_WIDTH * min(max(1 + float(db) / _METER_RANGE_DB, 0), 1))
    warning = " too loud" if np.abs(block).max() > 0.99 else ""
    output.redraw(f"  [{bar:{_METER_WIDTH}}] {db:4.0f} dB{warning}")
