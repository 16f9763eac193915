"""The two universal background models of recipe `zamalloa`."""

import numpy as np

from pocketsv import container
from pocketsv.arrays import Ints
from pocketsv.audio.sound import Sound
from pocketsv.engine import analysis
from pocketsv.models import fitting
from pocketsv.recipes import zamalloa
from tools.training import held_out
from tools.training.corpus import LEAD_FRAMES, NO_SPEAKER, RATE, TAIL_FRAMES, Corpus

_SECONDS = {"small": 6000, "large": 9000}  # as in the paper


def to_bytes(corpus: Corpus) -> bytes:
    """From the longest clips, which are read sentences like the paper's."""
    recipe, utterances, frames = zamalloa.Zamalloa(), [], 0
    usable = np.flatnonzero(~np.isin(corpus.speaker, [NO_SPEAKER, *held_out.speakers(corpus)]))
    for clip in usable[np.argsort(-np.diff(corpus.bounds)[usable], kind="stable")]:
        rows = analysis.analyse(recipe, Sound(corpus.clip(clip), RATE)).rows
        utterances.append(zamalloa.utterance_terms(rows[LEAD_FRAMES:-TAIL_FRAMES]))
        frames += len(utterances[-1])
        if frames > 100 * max(_SECONDS.values()):
            break
    terms = np.concatenate(utterances)
    arrays: dict[str, Ints] = {}
    for size, components in zamalloa.UBM_COMPONENTS.items():
        shape = fitting.Shape(1, components, zamalloa.VARIANCE_FLOOR, least_frames=20)
        arrays |= fitting.fit_gmm(terms[: 100 * _SECONDS[size]], shape, 4, 6).to_arrays(size)
    return container.pack("ubm", {}, arrays)
