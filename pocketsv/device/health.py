"""`doctor`'s checks. Each finding says what is so, and for a fault, what to do."""

import os
import platform
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pocketsv import private_files, profiles
from pocketsv.arrays import Floats
from pocketsv.audio import tracks
from pocketsv.audio.muting import MIXER
from pocketsv.engine import analysis, enrolment, scoring
from pocketsv.errors import Error
from pocketsv.recipes import registry
from pocketsv.service.store import Store
from pocketsv.shipped import examples
from pocketsv.storage.volatile import is_volatile

OK, NOTE, FAULT = "ok", "note", "fault"
_NOISY_DB, _FAINT_DB = -35, -90
_CLIPPED_SHARE = 0.005


@dataclass(frozen=True)
class Finding:
    status: str
    topic: str
    text: str


def self_test(recipe: str) -> Finding:
    person = enrolment.enroll(examples.TAKES, recipe=recipe)
    attempts = (examples.OWNER, examples.IMPOSTOR, examples.WRONG_PHRASE)
    if [scoring.verify(person, path).accepted for path in attempts] == [True, False, False]:
        return Finding(
            OK, "self-test", f"recipe {recipe} accepts the example's owner, and nobody else"
        )
    return Finding(
        FAULT, "self-test", f"recipe {recipe} decides the examples wrongly: reinstall pocketsv"
    )


def of_store(store: Store) -> Iterator[Finding]:
    entries = store.list()
    store.database.check()
    faults = []
    for entry in entries:
        try:
            kind = {"free_speech": entry.free_speech, "wake": entry.wake, "words": entry.words}
            store.voiceprint(entry.name, phrase=entry.phrase, **kind).recipe.make_ready()
        except Error as error:
            faults.append(str(error))
    yield from (Finding(FAULT, "store", text) for text in dict.fromkeys(faults))
    sound = len(entries) - len(faults)
    text = f"{store.path} holds {sound} sound voiceprint{'s' * (sound != 1)}"
    yield Finding(NOTE if faults else OK, "store", text + f", of {len(entries)}" * bool(faults))
    for name, standing in {entry.name: entry.standing() for entry in entries}.items():
        if standing:
            yield Finding(NOTE, "people", f"{name}: {standing}")
    if os.path.exists(store.database.file) and private_files.is_exposed(store.database.file):
        yield Finding(FAULT, "store", f"others can read it: chmod 600 {store.database.file}")
    if is_volatile(store.path):
        text = "it is in RAM, so a reboot wipes new enrolments and lockouts: put it on a disk"
        yield Finding(NOTE, "store", text)


def of_profile(profile: profiles.Profile | None) -> Finding:
    if profile is None:
        return Finding(
            OK, "profile", "none: this is no known board, so only the general limits hold"
        )
    limits = f"{profile.most_voiceprints} phrases of up to {profile.longest_phrase:g} s"
    return Finding(OK, "profile", f"{profile.name}: recipe {profile.recipe}, {limits}")


def of_packages() -> Iterator[Finding]:
    if sys.platform == "linux" and platform.machine().startswith(("arm", "aarch")):
        from pocketsv.device import installer

        for package in installer.advised_packages():
            yield Finding(NOTE, "speed", f"it runs faster here after: sudo apt install {package}")


def no_microphone(board_model: str) -> Finding:
    text = "none was found: plug one in"
    if sys.platform == "linux":
        text += ", and check that you are in the audio group (`groups`)"
    if "Raspberry Pi" in board_model:
        text += (
            ". A Pi has none of its own; for an I2S one, add dtoverlay=googlevoicehat-soundcard to"
            " /boot/firmware/config.txt and reboot"
        )
    return Finding(FAULT, "microphone", text)


def of_speech(channels: Floats, rate: int, recipe: str) -> Finding:
    """`channels` is (frames, channels)."""
    found = tracks.of_array(channels, rate)
    for index in tracks.likely_channels(found):
        if analysis.analyse(
            registry.choose(recipe), tracks.choose(found.only(index + 1))
        ).utterances:
            where = f", on channel {index + 1}" * (found.channels > 1)
            return Finding(OK, "speech", f"it was heard{where}")
    text = "none was heard: run this again and speak; if you did, try another --device or --channel"
    return Finding(FAULT, "speech", text)


def of_recording(channels: Floats, rate: int, named: int | None = None) -> Iterator[Finding]:
    """`channels` is (frames, channels), or holds the `named` channel alone."""
    live = np.ptp(channels, axis=0) > 0
    if not live.any():
        yield Finding(FAULT, "level", f"only zeros: it is muted, or unwired; unmute it ({MIXER})")
        return
    for dead in np.flatnonzero(~live):
        yield Finding(
            NOTE,
            "channels",
            f"channel {dead + 1} is dead, as with one I2S microphone: it is not used",
        )
    step = rate // 20
    for channel in np.flatnonzero(live):
        samples = channels[:, channel]
        topic = f"channel {named or channel + 1}" if named or len(live) > 1 else "level"
        steps = samples[: len(samples) // step * step].reshape(-1, step)
        noise_db, peak_db = np.percentile(10 * np.log10(steps.var(axis=1) + 1e-14), (10, 100))
        clipped = float(np.mean(np.abs(samples) > 0.99))
        levels = f"loudest {peak_db:.0f} dB, noise {noise_db:.0f} dB, {clipped:.1%} clipped"
        if clipped > _CLIPPED_SHARE:
            yield Finding(FAULT, topic, f"{levels}: lower the gain ({MIXER}), or move back")
        elif noise_db > _NOISY_DB:
            yield Finding(
                NOTE, topic, f"{levels}: that is noisy; lower the gain, or move it from the noise"
            )
        elif peak_db < _FAINT_DB:
            yield Finding(
                FAULT, topic, f"{levels}: nearly nothing; raise the gain, and check the wiring"
            )
        else:
            yield Finding(OK, topic, levels)
        if abs(offset := float(samples.mean())) > 0.01:
            yield Finding(
                NOTE, topic, f"a DC offset of {offset:.0%}, which is removed: nothing to do"
            )
        if hum_hz := _hum_hz(samples, rate):
            yield Finding(
                NOTE, topic, f"{hum_hz} Hz mains hum: try another power supply, or a shorter cable"
            )


def _hum_hz(samples: Floats, rate: int) -> int | None:
    power = np.abs(np.fft.rfft((samples - samples.mean()) * np.hanning(len(samples)))) ** 2
    hz = np.fft.rfftfreq(len(samples), 1 / rate)
    return next((f for f in (50, 60) if power[np.abs(hz - f) < 2].sum() > power.sum() / 3), None)
