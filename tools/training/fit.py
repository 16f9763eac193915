"""The training loop: seeded step by step, so that a resumed run equals an unbroken one."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from pocketsv.arrays import Floats
from pocketsv.features.encoder import DELAY, PHRASE_SIZE
from tools.training import losses, teacher
from tools.training.batches import Batch, Batches
from tools.training.network import Network

STEPS = 22000
_CHECKPOINT_STEPS = 500
_MUON_RATE, _ADAM_RATE = 0.002, 0.01
_MARGIN = 0.25


class Student(nn.Module):
    """The network, with the heads that only training needs."""

    def __init__(self, voices: int) -> None:
        super().__init__()
        self.network = Network()
        self.voice_loss = losses.VoiceLoss(voices)
        self.to_teacher = nn.Linear(PHRASE_SIZE, teacher.SIZE)

    def forward(self, batch: Batch, taught: "Floats | None", margin: float) -> dict[str, Tensor]:
        inside = torch.from_numpy(batch.inside)
        pooled = torch.from_numpy(batch.pooled())
        phrase, logits, embedding = self.network(torch.from_numpy(batch.inputs).bfloat16(), pooled)
        # A causal network answers for each frame DELAY frames later.
        phrase, logits, inside = phrase[:, DELAY:], logits[:, DELAY:], inside[:, ::2][:, DELAY:]
        speech = torch.from_numpy(batch.speech[:, ::2][:, :-DELAY]) & inside
        voice, rivals = torch.from_numpy(batch.voice), torch.from_numpy(batch.rivals)
        named, paired = self.voice_loss(embedding, voice, rivals, margin)
        terms = {
            "named": named,
            "paired": paired,
            "twins": 0.3 * losses.twin_loss(phrase, speech),
            "speech": 2 * losses.speech_loss(logits, speech, inside),
        }
        if taught is not None:
            target = torch.from_numpy(taught[batch.source_frame[:, ::2][:, :-DELAY] // 2])
            terms["teacher"] = 1.8 * losses.teacher_loss(self.to_teacher(phrase), target, speech)
        return terms


def fit(
    batches: Batches, taught: "Floats | None", steps: int, seed: int, checkpoint: Path
) -> Network:
    torch.manual_seed(seed)
    student = Student(batches.voices)
    hidden = [p for name, p in student.named_parameters() if name.endswith("linear.weight")]
    rest = [p for name, p in student.named_parameters() if not name.endswith("linear.weight")]
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(hidden, _MUON_RATE, weight_decay=0.15, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, _ADAM_RATE, weight_decay=0.2, fused=True),
    )
    parts: tuple[nn.Module | torch.optim.Optimizer, ...] = (student, *optimisers)
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    started, recent = time.monotonic(), []
    for step in range(done, steps):
        share = min((step + 1) / 100, 1) * (0.505 + 0.495 * math.cos(math.pi * step / steps))
        for optimiser, rate in zip(optimisers, (_MUON_RATE, _ADAM_RATE), strict=True):
            for group in optimiser.param_groups:
                group["lr"] = rate * share
        batch = batches.draw(np.random.default_rng((seed, step, 2)))
        with torch.autocast("cpu", torch.bfloat16):
            terms = student(batch, taught, margin=_MARGIN * min(4 * step / steps, 1))
        student.zero_grad()
        torch.autograd.backward(list(terms.values()))
        for optimiser in optimisers:
            optimiser.step()
        recent.append([term.item() for term in terms.values()])
        if (step + 1) % _CHECKPOINT_STEPS == 0 or step + 1 == steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save((step + 1, *(part.state_dict() for part in parts)), partial)
            partial.replace(checkpoint)
            means = zip(terms, np.mean(recent, axis=0), strict=True)
            report = " ".join(f"{name} {mean:.3f}" for name, mean in means)
            print(
                f"step {step + 1}/{steps} {time.monotonic() - started:.0f} s {report}", flush=True
            )
            recent.clear()
    return student.network.eval()
