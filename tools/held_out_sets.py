"""Trials among the training corpus's speakers whom no shipped model has heard."""

from collections.abc import Iterator

import numpy as np

from pocketsv.arrays import Ints
from pocketsv.audio.sound import Sound
from pocketsv.evaluation.manifest import Row
from tools.training import held_out
from tools.training.corpus import HOP, LEAD_FRAMES, RATE, TAIL_FRAMES, Corpus

Recordings = dict[Row, Sound]
_LOW_VOICE_HZ = 165
_LEAST_ENROL_SECONDS, _TEST_SECONDS, _TESTS_EACH = 24, 3, 6


def repeated_words(corpus: Corpus) -> Recordings:
    """Three takes of a word enrol it, and the rest test it. Pitch stands in for sex."""
    recordings = {}
    for speaker in held_out.repeaters(corpus):
        own = corpus.speaker == speaker
        sex = "m" if corpus.pitch_hz[speaker] < _LOW_VOICE_HZ else "f"
        for word in np.unique(corpus.word[own]):
            clips = np.flatnonzero(own & (corpus.word == word))
            enrolled = 3 * (len(clips) >= held_out.LEAST_REPEATS)
            for order, clip in enumerate(clips):
                row = Row(
                    str(corpus.path[clip]), str(speaker), str(word), order < enrolled, "clean", sex
                )
                recordings[row] = Sound(corpus.clip(clip), RATE)
    return recordings


def free_speech(corpus: Corpus, speakers: Ints) -> Recordings:
    """Those who said enough are enrolled, and what is left of everyone is cut into tests."""
    return dict(pair for speaker in speakers for pair in _pieces(corpus, int(speaker)))


def _pieces(corpus: Corpus, speaker: int) -> Iterator[tuple[Row, Sound]]:
    clips = np.flatnonzero(corpus.speaker == speaker)
    samples = np.concatenate(
        [corpus.clip(c)[LEAD_FRAMES * HOP : -TAIL_FRAMES * HOP] for c in clips]
    )
    size = _TEST_SECONDS * RATE
    pieces = [samples[at : at + size] for at in range(0, len(samples) - size + 1, size)]
    enrolled = (
        min(len(pieces) - 2, 10) if len(pieces) - 2 >= _LEAST_ENROL_SECONDS // _TEST_SECONDS else 0
    )
    if enrolled:
        yield (
            Row(f"{speaker}/enrol", str(speaker), "", True, "clean", ""),
            Sound(np.concatenate(pieces[:enrolled]), RATE),
        )
    for number, piece in enumerate(pieces[enrolled:][:_TESTS_EACH]):
        yield Row(f"{speaker}/{number}", str(speaker), "", False, "clean", ""), Sound(piece, RATE)
