"""Speakers of the training corpus that the encoder never hears."""

from collections import Counter

import numpy as np

from pocketsv.arrays import Ints
from tools.training.corpus import Corpus

LEAST_REPEATS = 4  # three to enrol and one to test


def repeaters(corpus: Corpus) -> Ints:
    """Half of those who said one word often enough to stand in for a password's owner."""
    labelled = corpus.word > 0
    counts = Counter(zip(corpus.speaker[labelled], corpus.word[labelled], strict=True))
    often = [speaker for (speaker, _), count in counts.items() if count >= LEAST_REPEATS]
    return np.unique(np.array(often, int))[::2]


def children(corpus: Corpus) -> Ints:
    """Every third of the 90 highest voices in speechocean."""
    ocean = np.flatnonzero(np.char.startswith(corpus.speaker_name, "speechocean"))
    return ocean[np.argsort(-corpus.pitch_hz[ocean], kind="stable")][:90:3]


def readers(corpus: Corpus) -> Ints:
    """Every eighth LibriSpeech reader, for the free-speech thresholds."""
    return np.flatnonzero(np.char.startswith(corpus.speaker_name, "librispeech"))[::8]


def speakers(corpus: Corpus) -> Ints:
    return np.unique(np.concatenate((repeaters(corpus), children(corpus), readers(corpus))))
