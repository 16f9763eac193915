"""What the phrase network learns from: each clip twice, in two voices, rooms and contexts."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import (
    binary_cross_entropy_with_logits,
    cross_entropy,
    normalize,
    smooth_l1_loss,
)

from pocketsv.arrays import Flags, Floats, Int16, Ints
from pocketsv.recipes.pocket.front_end import DELAY, PHRASE_SIZE
from tools.training import copies, pitch, teacher
from tools.training.augmentation import Augmentation, paced
from tools.training.corpus import LEAD_FRAMES
from tools.training.fit import PRECISION
from tools.training.network import PhraseNetwork
from tools.training.voices import SPEEDS

STEPS = 12000
_CLIPS, _NOISE_ROWS, _FRAMES = 36, 4, 72
_EARLY = 30  # how far before its clip a row may begin, on the corpus's timeline
_EXCERPT_SHARE, _TALK_SHARE = 0.3, 0.3
_VOICING, _PITCH = 0.5, 3
MIDDLE_PITCH_HZ = 170
_TAUGHT_RIVALS = 256
_THINNING = 3  # neighbouring instants teach much the same
_TWINS, _TAUGHT, _SHARPNESS = 0.25, 0.5, 10


class Batch(NamedTuple):
    """Rows: the clips, their twins, then noise alone."""

    inputs: Int16  # (rows, frames, gain.INPUTS)
    source_frame: Ints  # (rows, frames), on the corpus's timeline
    inside: Flags  # false once the clip has ended
    speech: Flags
    unclear: Flags  # other talk, before the louder speaker shows that it is in the background
    melody_hz: Floats  # as `pitch.track_hz` gives it


class PhraseObjective(nn.Module):
    def __init__(self, augmentation: Augmentation, taught: "Floats | None") -> None:
        super().__init__()
        self._augmentation, self._taught = augmentation, taught
        self.network = PhraseNetwork()
        self.to_teacher = nn.Linear(PHRASE_SIZE, teacher.SIZE)

    def forward(self, rng: np.random.Generator, progress: float) -> dict[str, Tensor]:
        batch = self.draw(rng)
        # A causal network answers for each frame DELAY frames later.
        head = self.network(torch.from_numpy(batch.inputs).to(PRECISION))[:, DELAY:]
        phrase = head[..., :PHRASE_SIZE]
        logits, voicing, octaves = head[..., PHRASE_SIZE:].unbind(-1)
        inside = torch.from_numpy(batch.inside[:, DELAY:])
        speech = torch.from_numpy(batch.speech[:, :-DELAY]) & inside
        clear = inside & ~torch.from_numpy(batch.unclear[:, :-DELAY])
        melody_hz = torch.from_numpy(batch.melody_hz[:, :-DELAY])
        voiced, known = (melody_hz > 0) & inside, (melody_hz != pitch.DOUBTFUL) & clear
        wanted = (melody_hz[voiced] / MIDDLE_PITCH_HZ).log2()
        terms = {
            "speech": binary_cross_entropy_with_logits(logits, speech.float(), clear.float()),
            "voicing": _VOICING
            * binary_cross_entropy_with_logits(voicing, voiced.float(), known.float()),
            "pitch": _PITCH * smooth_l1_loss(octaves[voiced], wanted, beta=0.05),
            "twins": _TWINS * _twin_loss(phrase, speech),
        }
        if self._taught is not None:
            target = self._taught[batch.source_frame[:, :-DELAY][speech.numpy()] // 2]
            terms["teacher"] = _TAUGHT * _teacher_loss(
                self.to_teacher(phrase[speech]), torch.from_numpy(target).float(), rng
            )
        return terms

    def draw(self, rng: np.random.Generator) -> Batch:
        augmentation, corpus = self._augmentation, self._augmentation.corpus
        spoken, twins = augmentation.any_clips(_CLIPS, rng), slice(_CLIPS, 2 * _CLIPS)
        clip = np.concatenate((spoken, spoken, rng.choice(augmentation.empty_clips, _NOISE_ROWS)))
        rows, first, stop = len(clip), corpus.bounds[clip, None], corpus.bounds[clip + 1, None]
        start = rng.integers(-_EARLY, np.maximum(stop - first - 2 * _FRAMES, 0) + LEAD_FRAMES)
        frame = first + start + paced(rows, _FRAMES, rng)
        frame[twins] = frame[:_CLIPS] + rng.integers(2, size=(_CLIPS, 1))
        inside = frame < stop

        # Some twins hold only a few words, so that a phrase sounds the same alone and in talk.
        time, begin = np.arange(_FRAMES), rng.integers(_FRAMES // 2, size=(rows, 1))
        hushed = (time < begin) | (time >= begin + rng.integers(20, _FRAMES, (rows, 1)))
        hushed &= (rng.random((rows, 1)) < _EXCERPT_SHARE) & (stop - first > 3 * _FRAMES)
        hushed[:_CLIPS] = False
        # Real recordings begin long before the speech, so the silent lead is run to and fro.
        lead = first + np.abs((first - frame + 10) % 20 - 10)
        frame = np.where(hushed | (frame < first), lead, np.minimum(frame, stop - 1))

        copy, speech = rng.choice(augmentation.copies, rows), corpus.speech[frame]
        bands = augmentation.bands(copy, frame)
        over_talk = (rng.random(rows) < _TALK_SHARE) & (speech.sum(axis=1) > _FRAMES // 6)
        augmentation.add_talk(bands, np.flatnonzero(over_talk), rng)
        unclear = over_talk[:, None] & (speech.cumsum(axis=1) == 0)

        # A clip that is said differently has another pitch than its label.
        melody_hz = corpus.melody_hz[frame]
        speed = np.take(SPEEDS, copies.speed_index(clip, copy)).astype(np.float32)[:, None]
        plain = np.array([[copies.mean_arousal(number) is None] for number in copy.tolist()])
        melody_hz = np.where(
            melody_hz > 0, np.where(plain, melody_hz * speed, pitch.DOUBTFUL), melody_hz
        )
        inputs = augmentation.inputs(bands, np.arange(rows), rng)
        return Batch(inputs, frame, inside, speech, unclear, melody_hz)


def _twin_loss(phrase: Tensor, speech: Tensor) -> Tensor:
    """Each spoken instant must pick itself out of all the twins' instants."""
    twins = slice(_CLIPS, 2 * _CLIPS)
    chosen = speech[:_CLIPS] & speech[twins]
    row, time = chosen.nonzero().T
    first, second = normalize(phrase[:_CLIPS][chosen]), normalize(phrase[twins][chosen])
    place, own = row * 2 * _FRAMES + time, torch.arange(0, len(row), _THINNING)
    apart = (place[own, None].short() - place.short()).abs()
    logits = (_SHARPNESS * first[own] @ second.T).masked_fill((apart > 0) & (apart < 3), -100)
    return cross_entropy(logits.float(), own)


def _teacher_loss(predicted: Tensor, taught: Tensor, rng: np.random.Generator) -> Tensor:
    """Each instant must pick what the teacher heard there, out of what it heard elsewhere."""
    predicted, taught = _SHARPNESS * normalize(predicted.float()), normalize(taught)
    own = (predicted * taught).sum(1)
    rivals = predicted @ taught[rng.integers(len(taught), size=_TAUGHT_RIVALS).tolist()].T
    return nn.functional.softplus(rivals.float().logsumexp(1) - own).mean()
