"""The two networks in PyTorch. `pocketsv.features` runs the same layers in integers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pocketsv.features import logmel
from pocketsv.features.encoder import PHRASE_SIZE
from pocketsv.features.voice_encoder import VOICE_SIZE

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


class PhraseNetwork(nn.Module):
    def __init__(self, width: int = 96) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(logmel.INPUTS, width, 2),
            Layer(width, width, 3),
            Layer(width, width, 3, 2),
            Layer(width, width, 3, 4),
        )
        self.head = nn.Linear(width, PHRASE_SIZE + 1)

    def forward(self, inputs: Tensor) -> Tensor:
        """Every 20 ms, a phrase vector and then the log-odds of speech."""
        head: Tensor = self.head(self.layers(inputs * INPUT_SCALE))
        return head.float()


class VoiceNetwork(nn.Module):
    def __init__(self, first: int = 128, width: int = 192, pooled: int = 384) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(logmel.INPUTS, first, 2),
            Layer(first, width, 3, stride=2),
            Layer(width, width, 3),
            Layer(width, width, 2, 2),
            Layer(width, pooled, 1),
        )
        self.attention = nn.Linear(pooled, 1)
        self.pooled_norm = nn.BatchNorm1d(2 * pooled, affine=False, momentum=0.03)
        self.embedding = Layer(2 * pooled, VOICE_SIZE, 1, relu=False)

    def forward(self, inputs: Tensor, pooled: Tensor) -> Tensor:
        """An embedding for each row, from those of its 40 ms frames that are `pooled`."""
        embedding: Tensor = self.embedding(self.statistics(inputs, pooled)[:, None])
        return embedding[:, 0].float()

    def statistics(self, inputs: Tensor, pooled: Tensor) -> Tensor:
        features = self.layers(inputs * INPUT_SCALE)
        weight = self.attention(features)[..., 0].float().sigmoid() * pooled + 1e-6
        weight = (weight / weight.sum(1, keepdim=True))[..., None].to(features.dtype)
        weighted = weight * features
        mean, square = weighted.sum(1).float(), (weighted * features).sum(1).float()
        deviation = (square - mean * mean).clamp(min=LEAST_DEVIATION**2).sqrt()
        standard: Tensor = self.pooled_norm(torch.cat((mean, deviation), 1))
        return standard
