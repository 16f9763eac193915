"""Synthetic words from espeak-ng, and a store that holds them as a vocabulary."""

import io
import shutil
import subprocess
import zlib
from functools import cache

import numpy as np
import pytest

import pocketsv
from tests.helpers import RATE, hiss, need, samples, wavering

WORDS = ("apple", "window", "seven", "yellow", "music", "garden")
OWNER, STRANGER = "en-us+m3", "en-us+f4"


@cache
def _spoken(word, voice):
    need(shutil.which("espeak-ng"), "espeak-ng")
    wav = subprocess.check_output(["espeak-ng", "--stdout", "-z", "-s150", "-v", voice, word])
    return np.pad(samples(io.BytesIO(wav)) / 2, RATE // 20)


def said(word, take, voice=OWNER):
    """Another `take` is another waveform."""
    seed = zlib.crc32(f"{word}{take}".encode())
    sound = wavering(_spoken(word, voice), seed)
    return sound + hiss(2, seed=seed)[: len(sound)]


def _quiet(seconds, *which):
    """The same noise twice would be a replay."""
    return hiss(seconds, seed=zlib.crc32(repr(which).encode()))


def takes_of(word, first=0):
    return [
        np.concatenate((_quiet(0.3, word, n), said(word, n), _quiet(0.3, n, word)))
        for n in range(first, first + 3)
    ]


def saying(words, take=10, voice=OWNER, pause=0.3):
    spoken = [p for word in words for p in (said(word, take, voice), _quiet(pause, word, take))]
    return np.concatenate([_quiet(0.4, take), *spoken, hiss(0.2)])


@pytest.fixture(scope="session")
def vocabulary(tmp_path_factory):
    made = pocketsv.Store(tmp_path_factory.mktemp("words"), profile="none", volatile=True)
    return made.enroll_words("ada", {word: takes_of(word) for word in WORDS}, RATE)


@pytest.fixture
def words_store(vocabulary):
    """The store that commands use too, where ada has a vocabulary and nothing else."""
    made = pocketsv.Store()
    made.save_words("ada", vocabulary, replace=False)
    return made
