"""What the voice network learns from: pairs of one voice, among others who share their channel."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, normalize

from pocketsv.arrays import Flags, Int16, Ints
from pocketsv.recipes.pocket.voice_encoder import LAG, VOICE_SIZE
from tools.training import copies
from tools.training.augmentation import Augmentation, paced
from tools.training.fit import PRECISION
from tools.training.network import VoiceNetwork
from tools.training.voices import SPEEDS

STEPS = 20000
_GROUPS, _GROUP_SIZE = 24, 4
_PAIRS = _GROUPS * _GROUP_SIZE
_FRAMES, _SETTLING_FRAMES = 56, 8  # of a row; before it, for the gain
_MARGIN = 0.25
_TALK_ROWS, _RIVALS = 12, 4000


class Batch(NamedTuple):
    """Rows: the anchors, then their partners, which are the same voices in other clips."""

    inputs: Int16  # (rows, frames, gain.INPUTS): speech, then zeros
    pooled: Flags  # (rows, frames / 2)
    voice: Ints  # speaker and speed


class VoiceObjective(nn.Module):
    def __init__(self, augmentation: Augmentation) -> None:
        super().__init__()
        self._augmentation, corpus = augmentation, augmentation.corpus
        self.network = VoiceNetwork()
        voices = len(corpus.speaker_name) * len(SPEEDS)
        self.centres = nn.Parameter(0.01 * torch.randn(voices, VOICE_SIZE))
        spoken = np.flatnonzero(corpus.speech)
        at = spoken.searchsorted(corpus.bounds)
        self._first = spoken[at[:-1].clip(max=len(spoken) - 1)]  # of each clip's speech
        self._stop = spoken[at[1:] - 1] + 1
        self._weight = augmentation.weight * (np.diff(at) > 0)

    def forward(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        batch, margin = self.draw(rng), _MARGIN * min(6 * progress, 1)
        inputs, pooled, voice = map(torch.from_numpy, batch)
        unit = normalize(self.network(inputs.to(PRECISION), pooled))

        # A sample of all voices is as good as a softmax over every one, and quicker.
        rivals = torch.from_numpy(rng.integers(len(self.centres), size=_RIVALS))
        present, label = torch.unique(torch.cat((voice, rivals)), return_inverse=True)
        label = label[: len(voice)]
        cosine = (unit @ normalize(self.centres.index_select(0, present)).T).float()
        cosine = cosine.scatter_add(1, label[:, None], torch.full((len(voice), 1), -margin))
        named = cross_entropy(30 * cosine, label)

        # Anchors share channels with other voices, so listening to the channel loses here.
        mate = torch.arange(2 * _PAIRS).roll(_PAIRS)
        is_mate = torch.eye(2 * _PAIRS, dtype=torch.bool)[mate]
        cosine = (unit @ unit.T).float() - margin * is_mate
        cosine = cosine.masked_fill((voice[:, None] == voice) & ~is_mate, -10)
        return {"named": named, "paired": cross_entropy(15 * cosine, mate)}

    def draw(self, rng: np.random.Generator) -> Batch:
        corpus, numbers = self._augmentation.corpus, self._augmentation.copies
        anchor, anchor_copy = self._anchors(rng)
        speed = copies.speed_index(anchor, anchor_copy)
        partner = np.array([self._other_clip(clip, rng) for clip in anchor])
        fits = copies.speed_index(partner[:, None], numbers) == speed[:, None]
        partner_copy = numbers[(fits * rng.random(fits.shape)).argmax(axis=1)]
        clip, copy = np.append(anchor, partner), np.append(anchor_copy, partner_copy)

        # End-pointers are a little early or late; after an echo, later.
        rows = len(clip)
        first = self._first[clip] - rng.integers(-2, 9, rows)
        stop = self._stop[clip] + rng.integers(-2, 13, rows)
        first += rng.integers(np.maximum(stop - first - 2 * (_FRAMES - 2 * LAG), 0) + 1)
        offset = paced(rows, _SETTLING_FRAMES + _FRAMES, rng)
        frame = first[:, None] + offset - offset[:, _SETTLING_FRAMES, None]
        length = (frame[:, _SETTLING_FRAMES:] < stop[:, None]).sum(axis=1)
        frame = frame.clip(corpus.bounds[clip, None], corpus.bounds[clip + 1, None] - 1)

        place = np.append(np.arange(_PAIRS) % _GROUPS, np.arange(_PAIRS, rows))
        bands = self._augmentation.bands(copy, frame)
        self._augmentation.add_talk(bands, _PAIRS + rng.choice(_PAIRS, _TALK_ROWS, False), rng)
        inputs = self._augmentation.inputs(bands, place, rng)[:, _SETTLING_FRAMES:]
        return Batch(*ended(inputs, length), corpus.speaker[clip] * len(SPEEDS) + np.tile(speed, 2))

    def _anchors(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        group_copy = rng.choice(self._augmentation.copies, _GROUPS)
        clip = np.empty((_GROUP_SIZE, _GROUPS), int)
        hosts = rng.choice(np.flatnonzero(self._weight), _GROUPS)
        for group, (copy, host) in enumerate(zip(group_copy, hosts, strict=True)):
            channel = self._augmentation.channel[copy]
            member = np.flatnonzero(channel == channel[host])
            weight = self._weight[member]
            replace = bool(np.count_nonzero(weight) < _GROUP_SIZE)
            clip[:, group] = rng.choice(member, _GROUP_SIZE, replace, weight / weight.sum())
        return clip.ravel(), np.tile(group_copy, _GROUP_SIZE)

    def _other_clip(self, clip: int, rng: np.random.Generator) -> int:
        """Half the time the same word again, where there is one: that is a password's case."""
        corpus = self._augmentation.corpus
        others = self._augmentation.clips_of[corpus.speaker[clip]]
        others = others[(others != clip) & (self._weight[others] > 0)]
        same_word = others[corpus.word[others] == corpus.word[clip]]
        if len(same_word) and rng.random() < 0.5:
            others = same_word
        return int(others[rng.integers(len(others))]) if len(others) else clip


def ended(inputs: Int16, lengths: Ints) -> tuple[Int16, Flags]:
    """Rows with zeros after their speech, as the shipped network has them, and what it pools."""
    time = np.arange(inputs.shape[1])
    length = lengths.clip(4, len(time) - 2 * LAG)[:, None]
    pooled = (time[::2] >= LAG) & (time[::2] < length + 2 * LAG)
    return inputs * (time < length)[..., None], pooled
