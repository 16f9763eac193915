"""What many tests share."""

import json
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from pocketsv.shipped import examples

REPOSITORY = Path(__file__).parents[1]
RATE = 16000
COMMAND = [sys.executable, "-m", "pocketsv"]


def need(present, what):
    """Skips a test that lacks something, except in CI, where every test must run."""
    if not present:
        (pytest.fail if os.environ.get("POCKETSV_RUN_EVERY_TEST") else pytest.skip)(f"needs {what}")


def samples(path, rate=RATE):
    read, own_rate = soundfile.read(path, dtype="float32")
    return resample_poly(read, rate, own_rate).astype(np.float32)


def wavering(sound, seed, rate=RATE):
    """Its pace wavers and each band comes a little late, so it is no copy at any speed."""
    rng, knots = np.random.default_rng(seed), np.arange(0, len(sound), 0.015 * rate)
    pace = rng.normal(1, 0.04, len(knots))
    times = np.interp(np.arange(len(sound)), knots, pace / pace.mean()).cumsum()
    fine = resample_poly(sound, 8, 1)
    spectrum = np.fft.rfft(np.interp(8 * times, np.arange(len(fine)), fine))
    hz = np.fft.rfftfreq(len(sound), 1 / rate)
    delays = np.interp(hz, np.arange(0, 8000, 200), rng.uniform(0, 0.012, 40))
    spectrum *= np.exp(-2j * np.pi * hz[1] * delays.cumsum())
    return np.fft.irfft(spectrum, len(sound)).astype(np.float32)


def afresh(path, number):
    """An example, changed in another way for each `number`, which stands in for a new take."""
    return wavering(samples(path), number)


def stranger(number, rate=RATE):
    """The owner's phrase in a like accent, from a smaller throat."""
    return wavering(resample_poly(samples(examples.OWNER_AGAIN, rate), 200, 230), 99 + number, rate)


def hiss(seconds, level=1e-4, rate=RATE, seed=0):
    return np.random.default_rng(seed).normal(0, level, int(seconds * rate)).astype(np.float32)


def in_turn(sounds, pause=1.5, rate=RATE):
    return np.concatenate([part for sound in sounds for part in (sound, hiss(pause, rate=rate))])


def pcm(sound):
    return (np.clip(sound, -1, 1) * 32767).astype("<i2").tobytes()


def save(path, sound, rate=RATE, **options):
    soundfile.write(path, sound, rate, **options)
    return str(path)


def run(*arguments, data=None, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=data or b"",
        capture_output=True,
        timeout=300,
        **options,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr
    return done


def refusal(*arguments, **options):
    """The one line of a command that could not run."""
    done = run(*arguments, **options)
    assert done.returncode == 2, done.stdout + done.stderr
    (line,) = [line for line in done.stderr.splitlines() if line.startswith("pocketsv: ")]
    assert "failed with" not in line
    return line


class Listening:
    """`pocketsv listen`, with its events as they come."""

    def __init__(self, *arguments, **options):
        command = [*COMMAND, "listen", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, **options)
        self._events = queue.Queue()
        threading.Thread(
            target=lambda: [self._events.put(json.loads(line)) for line in self.process.stdout],
            daemon=True,
        ).start()

    def next(self, skipping="microphone_muted"):
        """A fake microphone gives zeros once its sound is over."""
        while (event := self._events.get(timeout=60))["event"] == skipping:
            pass
        return event

    def send(self, sound):
        self.process.stdin.write(pcm(sound))
        self.process.stdin.flush()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
