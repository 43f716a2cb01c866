"""The bottleneck Kolmogorov-Arnold convolution over time (Drokin 2024), with a cubic B-spline on every edge."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.layers import TimeConv

DEGREE = 3


class _CubicBumps(torch.autograd.Function):
    """Uniform cubic B-splines in closed form. Their slope falls out of the same terms, which halves the work."""

    @staticmethod
    def forward(ctx: Any, at: Tensor, count: int) -> Tensor:
        offset = torch.arange(count, device=at.device, dtype=at.dtype)[:, None, None] - at[:, :, None]
        outer = (2 - offset.abs()).relu_()
        inner = (outer - 1).relu_()
        outer_squared, inner_squared = outer * outer, inner * inner
        if ctx.needs_input_grad[0]:
            ctx.save_for_backward(outer_squared.sub(inner_squared, alpha=4).copysign_(offset))
        return outer.mul_(outer_squared).addcmul_(inner, inner_squared, value=-4).mul_(1 / 6)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:  # type: ignore[override]
        return (gradient * ctx.saved_tensors[0]).sum(2) / 2, None


def spline_basis(x: Tensor, grid: int) -> Tensor:
    """The grid + 3 cubic B-splines on [-1, 1], from (1, C, H, W) to (1, C * (grid + 3), H, W)."""
    return _CubicBumps.apply((x + 1) * (grid / 2) + 1, grid + DEGREE).flatten(1, 2)


class BottleneckKAN(nn.Module):
    """y = W_b * SiLU(x) + W_out (W_s * splines(W_in x)), on (1, C, time, people) with three taps in time."""

    def __init__(self, channels: int, grid: int = 5) -> None:
        super().__init__()
        self.grid = grid
        self.base = TimeConv(channels, channels, 3, bias=False)
        self.squeeze = TimeConv(channels, channels, bias=False)
        self.spline = TimeConv(channels * (grid + DEGREE), channels, 3, bias=False)
        self.expand = TimeConv(channels, channels, bias=False)
        for layer in (self.base, self.squeeze, self.spline, self.expand):
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="linear")

    def forward(self, x: Tensor) -> Tensor:
        return self.base(F.silu(x)) + self.expand(self.spline(spline_basis(self.squeeze(x), self.grid)))
