"""A second reading of the voice network: how far a room and its noise have moved the vector."""

import numpy as np
import torch
from torch import Tensor

from pocketsv.arrays import Int16
from pocketsv.features import logmel
from tools.training import voice_lesson
from tools.training.channels import Channel, Noises
from tools.training.corpus import HOP, RATE
from tools.training.network import VoiceNetwork
from tools.training.renditions import Renditions, microphones_db_q1

_BATCHES, _CLIPS = 24, 200
_FRAMES = 80
_RIDGE = 0.3  # for each clip


@torch.no_grad()
def fit(
    network: VoiceNetwork, renditions: Renditions, noises: Noises, rng: np.random.Generator
) -> Tensor:
    """Weights on the pooled statistics. Their sum rises by the cosine that a clip has lost."""
    changes, losses = [], []
    for _ in range(_BATCHES):
        clips = renditions.any_clips(_CLIPS, rng)
        pairs = [_pair(renditions, clip, noises, rng) for clip in clips]
        inputs, lengths = map(np.array, zip(*pairs, strict=True))
        before, after = (
            network.statistics(*map(torch.from_numpy, voice_lesson.ended(version, lengths)))
            for version in inputs.swapaxes(0, 1)
        )
        vectors = (network.embedding(each[:, None])[:, 0] for each in (before, after))
        changes.append(after - before)
        losses.append(1 - torch.cosine_similarity(*vectors))
    change, lost = torch.cat(changes), torch.cat(losses)
    ridge = _RIDGE * len(lost) * torch.eye(change.shape[1])
    weights: Tensor = torch.linalg.solve(change.T @ change + ridge, change.T @ lost)
    return weights


def _pair(
    renditions: Renditions, clip: int, noises: Noises, rng: np.random.Generator
) -> tuple[list[Int16], int]:
    """The clip's first speech as it was recorded and through a channel, and how long that is."""
    corpus = renditions.corpus
    spoken = np.flatnonzero(corpus.speech[corpus.bounds[clip] : corpus.bounds[clip + 1]]) // 2
    first, last = spoken[[0, -1]] if len(spoken) else (0, 0)
    samples = corpus.clip(clip)[: (first + _FRAMES + 2) * 2 * HOP]
    moved = Channel.draw(noises, rng, echoing=0.8).play(samples, rng)
    versions = (
        logmel.bands_of(samples, RATE),
        logmel.bands_of(moved, RATE) + microphones_db_q1(1, rng),
    )
    inputs = [
        np.resize(logmel.Gain().feed(each)[first:], (_FRAMES, logmel.INPUTS)) for each in versions
    ]
    return inputs, last + 2 - first
