"""How well unrelated talk fits a phrase by chance, which a listener must not count as a try."""

from pathlib import Path

import numpy as np

from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.recipes.pocket import phrase_check
from tools import corpora
from tools.calibration import back_end, gathering
from tools.training import held_out
from tools.training.corpus import RATE, Corpus

_WINDOW_SECONDS = 4
_AN_HOUR = 0.05  # of talk, for each voiceprint; five in two hours lock the door
_EVERY = 5  # of the sets' voiceprints


def seldom_reached(weights: back_end.Weights, root: Path, corpus: Corpus) -> float:
    """A phrase ratio, from each voiceprint's best fit in each window of held-out speakers' talk."""
    recipe = gathering.Unfitted()
    phrases = [
        gathering.enrolled(recipe, list(map(corpora.load, takes))).phrase
        for name in corpora.sets_in(root)
        for takes in gathering.takes_of(corpora.passwords(name, root))[::_EVERY]
    ]
    clips = np.flatnonzero(np.isin(corpus.speaker, held_out.speakers(corpus)) & (corpus.word == 0))
    talk = np.concatenate(
        [analysis.analyse(recipe, Sound(corpus.clip(clip), RATE)).rows for clip in clips]
    )
    talk = talk[np.convolve(recipe.speech(talk), np.ones(9), "same") > 0]  # without long silences
    size = _WINDOW_SECONDS * 1000 // recipe.frame_ms
    windows = [talk[at : at + size] for at in range(0, len(talk) - size, size)]
    fits = [
        phrase_check.features_q8(phrase, found, rows)
        for rows in windows
        for phrase, found in zip(phrases, phrase_check.find(phrases, rows), strict=True)
        if found.fit_q8 > 0
    ]
    allowed = _AN_HOUR * len(phrases) * len(windows) * _WINDOW_SECONDS / 3600
    ratios = np.sort(back_end.weighed(weights, gathering.by_name(fits)))
    return float(ratios[-min(int(allowed) + 1, len(ratios))])
