"""Phonetic targets from openai/whisper-tiny, which has heard many languages."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pocketsv.arrays import Floats, Int16
from tools.training.corpus import HOP, RATE, Corpus

SIZE = 48
_MODEL = "openai/whisper-tiny"
_PIECE = 30 * RATE


def hidden_states(samples: Int16) -> Iterator[torch.Tensor]:
    """For each 30 s of `samples`: (layers, 1500, 384)."""
    import transformers

    library: Any = transformers
    extractor = library.WhisperFeatureExtractor.from_pretrained(_MODEL)
    encoder = library.WhisperModel.from_pretrained(_MODEL).encoder.eval().bfloat16()
    for first in range(0, len(samples), _PIECE):
        piece = samples[first : first + _PIECE] / np.float32(32768)
        features = extractor(piece, sampling_rate=RATE, return_tensors="pt").input_features
        with torch.no_grad():
            layers = encoder(features.bfloat16(), output_hidden_states=True).hidden_states
        yield torch.cat(layers)


def targets(corpus: Corpus, cache: Path) -> Floats:
    """One vector each 20 ms, less what the position in the piece and the speaker explain."""
    if not cache.exists():
        # One allocation: thousands of small ones would fragment the heap to four times the size.
        pieces = torch.empty((-(-len(corpus.samples) // _PIECE), 1500, 384), dtype=torch.bfloat16)
        for index, layers in enumerate(hidden_states(corpus.samples)):
            pieces[index] = layers[-1]
        pieces -= pieces.mean(0)
        frames = pieces.flatten(0, 1)[: len(corpus.samples) // (2 * HOP)]
        speech = torch.from_numpy(corpus.speech[::2].copy())
        owner = torch.from_numpy(np.repeat(corpus.speaker, np.diff(corpus.bounds) // 2))
        sample = frames[speech][::7].float()
        scale = sample.std(0)
        _, spread, axes = torch.linalg.svd((sample - sample.mean(0)) / scale, full_matrices=False)
        projection = axes[:SIZE].T / scale[:, None] / (spread[:SIZE] / spread[0]).sqrt()
        reduced = torch.cat([part.float() @ projection for part in torch.split(frames, 1 << 16)])
        sums = torch.zeros(int(owner.max()) + 1, SIZE).index_add(0, owner[speech], reduced[speech])
        counts = torch.bincount(owner[speech], minlength=len(sums))
        reduced -= (sums / (counts[:, None] + 50))[owner]
        np.save(cache, reduced.half().numpy())
    return np.asarray(np.load(cache))
