"""The optimisers that `training.optimiser` names."""

from collections import defaultdict
from typing import Any

import torch
from torch import nn

from pedcast.training.settings import Training

NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)  # Jordan et al. 2024
ITERATIONS = 5
MOMENTUM = 0.95
NARROW = 32  # a matrix with a side shorter than this is left to Adam


def has_bfloat16(device: torch.device) -> bool:
    """Whether it is done in hardware; emulated, it is far slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def _rate(settings: Training, device: torch.device) -> Any:
    """On a GPU the rate is a tensor there, so that a recorded step reads each new value."""
    return torch.tensor(settings.learning_rate, device=device) if device.type == "cuda" else settings.learning_rate


def set_rate(optimiser: torch.optim.Optimizer, rate: float) -> None:
    for group in optimiser.param_groups:
        group["lr"] = group["lr"].fill_(rate) if isinstance(group["lr"], torch.Tensor) else rate


class Muon(torch.optim.Optimizer):
    """Momentum whose update is made orthogonal, scaled to share AdamW's learning rate.

    torch's own Muon takes one matrix at a time and always in bfloat16. This takes all of one shape together.
    """

    def __init__(self, matrices: list[nn.Parameter], settings: Training) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        defaults = {"lr": _rate(settings, matrices[0].device), "weight_decay": settings.weight_decay}
        super().__init__([{"params": same} for same in by_shape.values()], defaults)
        self.dtype = torch.bfloat16 if settings.bfloat16 and has_bfloat16(matrices[0].device) else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        a, b, c = NEWTON_SCHULZ
        for group in self.param_groups:
            matrices, rate = group["params"], group["lr"]
            gradient = torch.stack([torch.zeros_like(p) if p.grad is None else p.grad for p in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradient)
            x = gradient.lerp_(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM).to(self.dtype)
            tall = x.shape[1] > x.shape[2]
            x = x.mT if tall else x
            x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
            for _ in range(ITERATIONS):
                gram = x @ x.mT
                x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
            updates = (x.mT if tall else x).to(gradient.dtype, memory_format=torch.contiguous_format)
            torch._foreach_mul_(matrices, 1 - rate * group["weight_decay"])
            torch._foreach_add_(matrices, updates.mul_(rate * (-0.2 * x.shape[2] ** 0.5)).unbind())


def make_optimisers(model: nn.Module, settings: Training) -> list[torch.optim.Optimizer]:
    parameters = list(model.parameters())
    device = parameters[0].device
    rate, on_gpu = _rate(settings, device), device.type == "cuda"
    if settings.optimiser == "muon":
        # The last matrix is the output layer, whose rows are different things and are not to be mixed.
        hidden = [p for p in parameters if p.dim() == 2][:-1]
        if hidden := [p for p in hidden if min(p.shape) >= NARROW]:
            rest = [p for p in parameters if all(p is not matrix for matrix in hidden)]
            return [
                Muon(hidden, settings),
                torch.optim.Adam(rest, rate, betas=(0.9, 0.99), fused=True, capturable=on_gpu),
            ]
    groups = [
        {"params": [p for p in parameters if p.dim() > 1], "weight_decay": settings.weight_decay},
        {"params": [p for p in parameters if p.dim() <= 1], "weight_decay": 0.0},
    ]
    if settings.optimiser == "sgd":
        return [torch.optim.SGD(groups, rate, fused=True)]
    return [torch.optim.AdamW(groups, rate, fused=True, capturable=on_gpu)]
