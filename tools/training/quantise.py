"""From the trained networks to the shipped int8 file."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pocketsv import container
from pocketsv.arrays import Ints
from pocketsv.features import logmel
from pocketsv.recipes.pocket import front_end, gain, model, voice_encoder
from pocketsv.recipes.pocket.layers import LOGIT_STEP_Q8
from tools.training.network import (
    INPUT_SCALE,
    LEAST_DEVIATION,
    Layer,
    PhraseNetwork,
    VoiceNetwork,
    paired,
)
from tools.training.phrase_objective import PhraseObjective
from tools.training.voice_objective import VoiceObjective

_CLIPPED_SHARE = 2e-4  # of activations: rare peaks would cost all the rest their precision
_POOLED_STEP = 1 / 24  # of a standard deviation
_MOST_SHIFT = 14
_COHORT = 512
_BATCHES = 16
_LOGIT_STEP = torch.tensor([LOGIT_STEP_Q8 / 256])


class _Writer:
    def __init__(self) -> None:
        self.layers: dict[str, dict[str, Any]] = {}
        self.arrays: dict[str, Ints] = {}

    def add(
        self,
        name: str,
        weights: Tensor,
        bias: Tensor,
        steps_in: Tensor,
        steps_out: Tensor,
        layer: Layer | None = None,
    ) -> None:
        """`steps_*` are the real values of one integer step, for each channel."""
        steps_in = steps_in.repeat(layer.taps if layer else 1)
        weights = weights * steps_in / steps_out[:, None]
        shift = (127 / weights.abs().amax(1)).log2().floor().clamp(max=_MOST_SHIFT)
        rounded_bias = (bias / steps_out + 0.5) * 2**shift  # the half makes the floor round
        self.arrays[f"{name}.weights"] = (weights.T * 2**shift).round().to(torch.int8).numpy()
        self.arrays[f"{name}.shift"] = shift.to(torch.int8).numpy()
        self.arrays[f"{name}.bias"] = rounded_bias.round().to(torch.int32).numpy()
        self.layers[name] = {
            "taps": layer.taps if layer else 1,
            "dilation": layer.dilation if layer else 1,
            "residual": bool(layer and layer.residual),
            "relu": layer is not None,
        }

    def add_stack(self, name: str, stack: nn.Sequential, inputs: Tensor) -> Tensor:
        """Gives the steps of the last layer's outputs."""
        rows, steps = paired(inputs), torch.full((2 * gain.INPUTS,), INPUT_SCALE)
        layers = [layer for layer in stack if isinstance(layer, Layer)]
        outputs = [rows := layer(rows) for layer in layers]
        for index, layer in enumerate(layers):
            # Residual layers add to their input, so a run of them shares one set of steps.
            last = index
            while last + 1 < len(layers) and layers[last + 1].residual:
                last += 1
            peaks = torch.stack(outputs[index : last + 1]).amax(0).flatten(0, 1)
            steps_out = steps if layer.residual else _steps(peaks)
            self.add(f"{name}.{index}", *_folded(layer), steps, steps_out, layer)
            steps = steps_out
        return steps


def _folded(layer: Layer) -> tuple[Tensor, Tensor]:
    """Weights and bias, with the batch norm in them."""
    norm: Any = layer.norm
    gain, offset = (norm.weight, norm.bias) if norm.affine else (1, 0)
    gain = gain / (norm.running_var + norm.eps).sqrt()
    return layer.linear.weight * gain[:, None], offset - norm.running_mean * gain


def _evening(embeddings: Tensor) -> Tensor:
    """Half-way whitening, so that a few broad traits of a voice do not drown the finer ones."""
    spread, axes = torch.linalg.eigh(nn.functional.normalize(embeddings).T.cov())
    evening: Tensor = axes * (spread + 0.1 * spread.mean()) ** -0.25 @ axes.T
    return evening


def _steps(values: Tensor) -> Tensor:
    peaks = values.abs().topk(int(len(values) * _CLIPPED_SHARE) + 1, dim=0).values[-1]
    return peaks.clamp(min=0.05 * float(peaks.mean())) / 127


@torch.no_grad()
def to_bytes(
    phrase: PhraseObjective, voice: VoiceObjective, damage: Tensor, rng: np.random.Generator
) -> bytes:
    """Batches of the objectives show the activations' ranges, and give the cohort its voices.

    Calibration then fills in the back ends.
    """
    out = _Writer()
    _add_phrase(out, phrase.network, _joined([phrase.draw(rng).inputs for _ in range(_BATCHES)]))
    inputs, pooled, _ = map(_joined, zip(*(voice.draw(rng) for _ in range(_BATCHES)), strict=True))
    _add_voice(out, voice.network, damage, inputs, pooled)
    out.arrays["usual_shape"] = _usual_shape(inputs)
    fields = {
        "front_end": logmel.SETTINGS,
        "layers": out.layers,
        "back_ends": {},
        "free_speech": {},
    }
    return container.pack(model.KIND, fields, out.arrays)


def _usual_shape(inputs: Tensor) -> Ints:
    """The median over utterances of their mean spectrum, which the narrow-band ones do not move."""
    shapes = inputs[..., : logmel.BANDS].float()
    means = shapes.sum(1) / shapes.any(2).sum(1, keepdim=True).clamp(min=1)
    return means.median(0).values.round().to(torch.int8).numpy()


def _joined(arrays: Sequence[Any]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays))


def _add_phrase(out: _Writer, network: PhraseNetwork, inputs: Tensor) -> None:
    steps = out.add_stack("phrase", network.layers, inputs)
    phrase_step = _steps(network(inputs)[..., : front_end.PHRASE_SIZE].reshape(-1, 1))
    pitch_step = torch.tensor([1 / front_end.PITCH_STEPS_AN_OCTAVE])
    head_steps = torch.cat(
        (phrase_step.repeat(front_end.PHRASE_SIZE), _LOGIT_STEP, _LOGIT_STEP, pitch_step)
    ).repeat(2)
    out.add("phrase.head", network.head.weight, network.head.bias, steps, head_steps)


def _add_voice(
    out: _Writer, network: VoiceNetwork, damage: Tensor, inputs: Tensor, pooled: Tensor
) -> None:
    steps = out.add_stack("voice", network.layers, inputs)
    out.add("attention", network.attention.weight, network.attention.bias, steps, _LOGIT_STEP)
    out.arrays["pooled.least"] = (256 * LEAST_DEVIATION / steps).round().to(torch.int32).numpy()
    norm: Any = network.pooled_norm
    steps, deviation = steps.repeat(2), (norm.running_var + norm.eps).sqrt()
    out.arrays["pooled.centre"] = (256 * norm.running_mean / steps).round().to(torch.int32).numpy()
    out.arrays["pooled.gain"] = (
        (256 * steps / deviation / _POOLED_STEP).round().to(torch.int32).numpy()
    )
    embeddings = network(inputs, pooled)
    evening = _evening(embeddings)
    embeddings = embeddings @ evening
    weights, bias = _folded(network.embedding)
    embedding_steps = _steps(embeddings.reshape(-1, 1)).repeat(voice_encoder.VOICE_SIZE)
    out.add(
        "embedding",  # its last output is the damage
        torch.cat((evening.T @ weights, damage[None])),
        torch.cat((bias @ evening, torch.zeros(1))),
        torch.full_like(steps, _POOLED_STEP),
        torch.cat((embedding_steps, torch.tensor([voice_encoder.DAMAGE_STEP_Q8 / 256]))),
    )
    cohort = nn.functional.normalize(embeddings[::3][:_COHORT]) * voice_encoder.COHORT_LENGTH
    out.arrays["cohort"] = cohort.T.round().clamp(-127, 127).to(torch.int8).numpy()
