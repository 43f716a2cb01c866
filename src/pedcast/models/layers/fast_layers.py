"""A convolution over time and a PReLU, written to be quick with very few channels and many people."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def over_time(x: Tensor, weight: Tensor) -> Tensor:
    """Convolve (1, in, time, people) with weights (out, in, one tap or three), zero-padded."""
    outputs, inputs, taps = weight.shape
    with torch.autocast(x.device.type, enabled=False):  # so thin a product is slower in bfloat16
        products = weight.permute(2, 0, 1).reshape(-1, inputs) @ x.reshape(inputs, -1).float()
    products = products.view(taps, outputs, *x.shape[2:])
    if taps == 1:
        return products
    before, now, after = products.split(1)
    return now + F.pad(before, (0, 0, 1, -1)) + F.pad(after, (0, 0, -1, 1))


class TimeConv(nn.Conv1d):
    """A Conv1d along time, on features (1, channels, time, people)."""

    def __init__(self, inputs: int, outputs: int, taps: int = 1, bias: bool = True) -> None:
        super().__init__(inputs, outputs, taps, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        x = over_time(x, self.weight)
        return x if self.bias is None else x + self.bias[:, None, None]


class _PReLUFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(x, slope)
        return F.prelu(x, slope.to(x.dtype))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        x, slope = ctx.saved_tensors
        positive = torch.ops.aten.threshold_backward(gradient, x, 0)
        negative = gradient - positive
        return positive.addcmul_(negative, slope.to(x.dtype)), negative.mul_(x).sum().to(slope.dtype)[None]


class PReLU(nn.PReLU):
    """With one slope. torch's own backward pass is not vectorised on the CPU, and would take a fifth of a step."""

    def forward(self, x: Tensor) -> Tensor:
        return _PReLUFunction.apply(x, self.weight) if self.training else super().forward(x)
