"""The encoder in PyTorch. `pocketsv.features.encoder` runs the same layers in integers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pocketsv.features import logmel
from pocketsv.features.encoder import PHRASE_SIZE, VOICE_SIZE

INPUT_SCALE = 1 / 32
LEAST_DEVIATION = 0.01


class Layer(nn.Module):
    """A causal convolution over (rows, frames, channels), batch norm and ReLU."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        taps: int,
        dilation: int = 1,
        stride: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        self.taps, self.dilation, self.stride, self.relu = taps, dilation, stride, relu
        self.residual = inputs == outputs and stride == 1
        self.linear = nn.Linear(inputs * taps, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs, momentum=0.03, affine=relu)

    def forward(self, frames: Tensor) -> Tensor:
        rows, count, _ = frames.shape
        taps = frames
        if self.taps > 1:
            padded = functional.pad(frames, (0, 0, (self.taps - 1) * self.dilation, 0))
            firsts = range(0, self.taps * self.dilation, self.dilation)
            taps = torch.cat([padded[:, at : at + count : self.stride] for at in firsts], 2)
        output: Tensor = self.norm(self.linear(taps.flatten(0, 1)))
        output = (output.relu() if self.relu else output).view(rows, -1, output.shape[1])
        return frames + output if self.residual else output


class Network(nn.Module):
    def __init__(self, trunk: int = 128, voice: int = 192, pooled: int = 384) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            Layer(logmel.INPUTS, trunk, 4, stride=2),
            Layer(trunk, trunk, 3),
            Layer(trunk, trunk, 3, 2),
        )
        self.phrase = nn.Sequential(Layer(trunk, 96, 3, 3), Layer(96, 96, 2))
        self.phrase_head = nn.Linear(96, PHRASE_SIZE + 1)  # and speech-or-not
        self.voice = nn.Sequential(
            Layer(trunk, voice, 3, stride=2),
            Layer(voice, voice, 3),
            Layer(voice, voice, 2, 2),
            Layer(voice, pooled, 1),
        )
        self.attention = nn.Linear(pooled, 1)
        self.pooled_norm = nn.BatchNorm1d(2 * pooled, affine=False, momentum=0.03)
        self.embedding = Layer(2 * pooled, VOICE_SIZE, 1, relu=False)

    def forward(self, inputs: Tensor, pooled: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Phrase vectors and speech logits every 20 ms; an embedding a row."""
        trunk = self.trunk(inputs * INPUT_SCALE)
        head = self.phrase_head(self.phrase(trunk)).float()
        embedding = self.embed(self.voice(trunk), pooled[:, ::4])
        return head[..., :-1], head[..., -1], embedding

    def embed(self, voice: Tensor, pooled: Tensor) -> Tensor:
        weight = self.attention(voice)[..., 0].float().sigmoid() * pooled + 1e-6
        weight = (weight / weight.sum(1, keepdim=True))[..., None].to(voice.dtype)
        weighted = weight * voice
        mean, square = weighted.sum(1).float(), (weighted * voice).sum(1).float()
        statistics = torch.cat(
            (mean, (square - mean * mean).clamp(min=LEAST_DEVIATION**2).sqrt()), 1
        )
        embedding: Tensor = self.embedding(self.pooled_norm(statistics)[:, None])[:, 0]
        return embedding.float()
