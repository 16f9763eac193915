"""What the encoder is asked to learn."""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize

from pocketsv.features.encoder import VOICE_SIZE
from tools.training.batches import PAIRS, TWINS


class VoiceLoss(nn.Module):
    """Additive-margin softmax over voices, and a contest among the batch's own pairs."""

    def __init__(self, voices: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(0.01 * torch.randn(voices, VOICE_SIZE))

    def forward(
        self, embedding: Tensor, voice: Tensor, rivals: Tensor, margin: float
    ) -> tuple[Tensor, Tensor]:
        unit = normalize(embedding[: len(voice)])
        present, label = torch.unique(torch.cat((voice, rivals)), return_inverse=True)
        label = label[: len(voice)]
        cosine = (unit @ normalize(self.centres.index_select(0, present)).T).float()
        cosine = cosine.scatter_add(1, label[:, None], torch.full((len(voice), 1), -margin))
        named = cross_entropy(30 * cosine, label)

        # Anchors share channels with other voices, so listening to the channel loses here.
        paired, voice = unit[: 2 * PAIRS], voice[: 2 * PAIRS]
        mate = torch.arange(2 * PAIRS).roll(PAIRS)
        is_mate = torch.eye(2 * PAIRS, dtype=torch.bool)[mate]
        cosine = (paired @ paired.T).float() - margin * is_mate
        cosine = cosine.masked_fill((voice[:, None] == voice) & ~is_mate, -10)
        return named, cross_entropy(15 * cosine, mate)


def twin_loss(phrase: Tensor, speech: Tensor) -> Tensor:
    """Each spoken instant must pick itself out of all the twins' instants."""
    chosen = speech[:TWINS]
    row, time = chosen.nonzero().T
    first = normalize(phrase[:TWINS][chosen])
    second = normalize(phrase[2 * PAIRS : 2 * PAIRS + TWINS][chosen])
    apart = (time[:, None] - time).abs()
    neighbour = (row[:, None] == row) & (apart > 0) & (apart < 3)
    logits = (10 * first @ second.T).float().masked_fill(neighbour, -100)
    own = torch.arange(len(logits))
    return (cross_entropy(logits, own) + cross_entropy(logits.T, own)) / 2


def teacher_loss(predicted: Tensor, taught: Tensor, speech: Tensor) -> Tensor:
    distance = 1 - torch.cosine_similarity(predicted.float(), taught.float(), dim=-1)
    return (distance * speech).sum() / speech.sum()


def speech_loss(logits: Tensor, speech: Tensor, inside: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, speech.float(), inside.float())
