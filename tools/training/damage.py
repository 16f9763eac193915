"""A second reading of the voice network: how far a room, noise or talk has moved the vector."""

import numpy as np
import torch
from torch import Tensor

from pocketsv.arrays import Floats, Int16
from pocketsv.features import logmel
from pocketsv.recipes.pocket import gain
from tools.training import voice_objective
from tools.training.augmentation import Augmentation, microphones_db_q1
from tools.training.channels import Channel, Noises
from tools.training.corpus import HOP, LEAD_FRAMES, RATE, TAIL_FRAMES
from tools.training.network import VoiceNetwork

_BATCHES, _CLIPS = 24, 200
_FRAMES = 80
_TALK_SHARE, _TALK_DOWN_DB = 0.4, (9, 22)
_RIDGE = 0.3  # for each clip


@torch.no_grad()
def fit(
    network: VoiceNetwork, augmentation: Augmentation, noises: Noises, rng: np.random.Generator
) -> Tensor:
    """Weights on the pooled statistics. Their sum rises by the cosine that a clip has lost."""
    changes, losses = [], []
    for _ in range(_BATCHES):
        clips = augmentation.any_clips(_CLIPS, rng)
        pairs = [_pair(augmentation, clip, noises, rng) for clip in clips]
        inputs, lengths = map(np.array, zip(*pairs, strict=True))
        before, after = (
            network.statistics(*map(torch.from_numpy, voice_objective.ended(version, lengths)))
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
    augmentation: Augmentation, clip: int, noises: Noises, rng: np.random.Generator
) -> tuple[list[Int16], int]:
    """The clip's first speech as it was recorded and through a channel, and how long that is."""
    corpus = augmentation.corpus
    spoken = np.flatnonzero(corpus.speech[corpus.bounds[clip] : corpus.bounds[clip + 1]]) // 2
    first, last = spoken[[0, -1]] if len(spoken) else (0, 0)
    samples = corpus.clip(clip)[: (first + _FRAMES + 2) * 2 * HOP]
    if rng.random() < _TALK_SHARE:
        moved = samples + _talk(augmentation, len(samples), rng) * _level(samples)
    else:
        moved = Channel.draw(noises, rng, echoing=0.8).play(samples, rng)
    versions = (
        logmel.bands_of(samples, RATE),
        logmel.bands_of(moved, RATE) + microphones_db_q1(1, rng),
    )
    inputs = [
        np.resize(gain.Gain().feed(each)[first:], (_FRAMES, gain.INPUTS)) for each in versions
    ]
    return inputs, last + 2 - first


def _talk(augmentation: Augmentation, length: int, rng: np.random.Generator) -> Floats:
    """Other speakers, some way under a level of 1."""
    clips = map(augmentation.corpus.clip, augmentation.any_clips(3, rng))
    talk = np.concatenate([clip[LEAD_FRAMES * HOP : -TAIL_FRAMES * HOP] for clip in clips])
    talk = np.resize(np.roll(talk, rng.integers(len(talk))), length)
    return np.asarray(talk * np.float32(10 ** (-rng.uniform(*_TALK_DOWN_DB) / 20) / _level(talk)))


def _level(samples: Floats) -> float:
    """Of the louder half, which leaves out the pauses."""
    powers = np.square(samples[: len(samples) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
    return float(np.sqrt(np.sort(powers)[len(powers) // 2 :].mean())) + 1e-6
