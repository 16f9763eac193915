"""The two networks in PyTorch. `pocketsv.recipes.pocket` runs the same layers in integers."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pocketsv.recipes.pocket import gain
from pocketsv.recipes.pocket.front_end import PHRASE_SIZE
from pocketsv.recipes.pocket.voice_encoder import VOICE_SIZE

INPUT_SCALE = 1 / 32
LEAST_DEVIATION = 0.01


class Layer(nn.Module):
    """A causal convolution over (rows, steps, channels), batch norm and ReLU."""

    def __init__(
        self, inputs: int, outputs: int, taps: int, dilation: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.taps, self.dilation, self.relu = taps, dilation, relu
        self.residual = inputs == outputs
        self.linear = nn.Linear(inputs * taps, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs, momentum=0.03, affine=relu)

    def forward(self, steps: Tensor) -> Tensor:
        rows, count, _ = steps.shape
        taps = steps
        if self.taps > 1:
            padded = functional.pad(steps, (0, 0, (self.taps - 1) * self.dilation, 0))
            firsts = range(0, self.taps * self.dilation, self.dilation)
            taps = torch.cat([padded[:, at : at + count] for at in firsts], 2)
        output: Tensor = self.norm(self.linear(taps.flatten(0, 1))).view(rows, count, -1)
        output = steps + output if self.residual else output
        return output.relu() if self.relu else output


def paired(inputs: Tensor) -> Tensor:
    """An even number of frames, as the 40 ms steps that both networks take."""
    return inputs.reshape(len(inputs), -1, 2 * gain.INPUTS) * INPUT_SCALE


class PhraseNetwork(nn.Module):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(2 * gain.INPUTS, width, 2),
            Layer(width, width, 3),
            Layer(width, width, 3),
            Layer(width, width, 2, 2),
        )
        self.head = nn.Linear(width, 2 * (PHRASE_SIZE + 3))

    def forward(self, inputs: Tensor) -> Tensor:
        """Every 20 ms, a phrase vector, the log-odds of speech and of voicing, and the pitch."""
        head: Tensor = self.head(self.layers(paired(inputs)))
        return head.view(len(inputs), -1, PHRASE_SIZE + 3).float()


class VoiceNetwork(nn.Module):
    def __init__(self, width: int = 192, pooled: int = 384) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            Layer(2 * gain.INPUTS, width, 2),
            Layer(width, width, 2),
            Layer(width, width, 2),
            Layer(width, width, 2, 2),
            Layer(width, pooled, 1),
        )
        self.attention = nn.Linear(pooled, 1)
        self.pooled_norm = nn.BatchNorm1d(2 * pooled, affine=False, momentum=0.03)
        self.embedding = Layer(2 * pooled, VOICE_SIZE, 1, relu=False)

    def forward(self, inputs: Tensor, pooled: Tensor) -> Tensor:
        """An embedding for each row, from those of its 40 ms steps that are `pooled`."""
        embedding: Tensor = self.embedding(self.statistics(inputs, pooled)[:, None])
        return embedding[:, 0].float()

    def statistics(self, inputs: Tensor, pooled: Tensor) -> Tensor:
        features = self.layers(paired(inputs))
        weight = self.attention(features)[..., 0].float().sigmoid() * pooled + 1e-6
        weight = (weight / weight.sum(1, keepdim=True))[..., None].to(features.dtype)
        weighted = weight * features
        mean, square = weighted.sum(1).float(), (weighted * features).sum(1).float()
        deviation = (square - mean * mean).clamp(min=LEAST_DEVIATION**2).sqrt()
        standard: Tensor = self.pooled_norm(torch.cat((mean, deviation), 1))
        return standard
