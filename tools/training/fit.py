"""The training loop: seeded step by step, so that a resumed run equals an unbroken one."""

import math
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn

# A processor without bfloat16 emulates it, some twenty times slower than it runs float32.
_HAS_BFLOAT16 = any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name)
PRECISION = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32
_CHECKPOINT_STEPS = 500
_MUON_RATE, _ADAM_RATE = 0.002, 0.01


def fit(objective: nn.Module, steps: int, seed: int, checkpoint: Path) -> None:
    """`objective(rng, progress)` draws a batch, and gives its losses by name."""
    hidden = [p for name, p in objective.named_parameters() if name.endswith("linear.weight")]
    rest = [p for name, p in objective.named_parameters() if not name.endswith("linear.weight")]
    optimisers: tuple[torch.optim.Optimizer, ...] = (
        torch.optim.Muon(hidden, _MUON_RATE, weight_decay=0.15, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, _ADAM_RATE, weight_decay=0.2, fused=True),
    )
    parts: tuple[nn.Module | torch.optim.Optimizer, ...] = (objective, *optimisers)
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)

    started, recent, warming = time.monotonic(), [], min(steps / 10, 100)
    for step in range(done, steps):
        share = min((step + 1) / warming, 1) * (0.505 + 0.495 * math.cos(math.pi * step / steps))
        for optimiser, rate in zip(optimisers, (_MUON_RATE, _ADAM_RATE), strict=True):
            for group in optimiser.param_groups:
                group["lr"] = rate * share
        with torch.autocast("cpu", torch.bfloat16, _HAS_BFLOAT16):
            terms = objective(np.random.default_rng((seed, step, 2)), step / steps)
        objective.zero_grad()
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
    objective.eval()
