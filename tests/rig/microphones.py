"""Microphones behind the real PortAudio and ALSA."""

import ctypes.util
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import RATE, hiss, need


class FakeMicrophone:
    """Plays its sound each time that it is opened, then zeros."""

    def __init__(self, folder, name, rate, channels, bits, speed):
        self.name, self.rate, self.channels, self.bits, self.speed = (
            name,
            rate,
            channels,
            bits,
            speed,
        )
        self.file, self.control = folder / f"{name}.raw", folder / f"{name}.cue"
        self.will_hear(hiss(1))

    def will_hear(self, sound, then_quiet=15):
        sound = sound.reshape(len(sound), -1)
        quiet = hiss(then_quiet, 3e-4 * np.abs(sound).max(), self.rate)[:, None]
        whole = np.concatenate((sound, sound[-100:].mean(axis=0) + quiet * sound.any(axis=0)))
        scaled = np.broadcast_to(whole, (len(whole), self.channels)).clip(-1, 1).astype(float)
        partial = self.file.with_suffix(".new")
        partial.write_bytes(
            (scaled * (2 ** (self.bits - 1) - 1)).round().astype(f"<i{self.bits // 8}").tobytes()
        )
        partial.replace(self.file)

    def cue(self, state):
        """ "Gone", "Busy", "Stalled", "Overflow", or "" for health."""
        self.control.write_text(state)

    def configuration(self):
        return (
            f"pcm.!{self.name}"
            f' {{ type fake file "{self.file}" control "{self.control}" rate {self.rate}'
            f" channels {self.channels} bits {self.bits} speed {self.speed} }}\n"
        )


@pytest.fixture(scope="session")
def alsa_plugin(tmp_path_factory):
    present = shutil.which("cc") and Path("/usr/include/alsa").exists()
    need(present and ctypes.util.find_library("portaudio"), "gcc, libasound2-dev and libportaudio2")
    library = tmp_path_factory.mktemp("alsa") / "fake.so"
    source = Path(__file__).with_name("fake_microphone.c")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-DPIC", "-w", "-o", library, source, "-lasound"], check=True
    )
    return library


@pytest.fixture
def plug_in(alsa_plugin, tmp_path, monkeypatch):
    """Adds a microphone, for the commands that the test then starts. The first is the default."""
    configuration = tmp_path / "asound.conf"
    configuration.write_text(f'pcm_type.fake {{ lib "{alsa_plugin}" }}\n')
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(configuration))

    def add(name="default", rate=RATE, channels=1, bits=16, speed=10):
        microphone = FakeMicrophone(tmp_path, name, rate, channels, bits, speed)
        configuration.write_text(configuration.read_text() + microphone.configuration())
        return microphone

    return add
