"""Kolmogorov-Arnold layers over time, on features (1, channels, time, people).

Each is y = W_b * SiLU(x) + W_s * basis(x): a learnt curve on every edge. Their authors' instance normalisation is left
out, since it would pool over people, and the block round the layer has BatchNorm on both sides.
"""

import math
from collections.abc import Callable
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.layers.fast_layers import TimeConv, over_time

DEGREE = 3
Temporal = Literal["plain", "kan", "bottleneck-kan", "fast-kan", "relu-kan", "wav-kan", "kan-linear"]


class _CubicBSplines(torch.autograd.Function):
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
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return (gradient * ctx.saved_tensors[0]).sum(2) / 2, None


class Basis(nn.Module):
    """From (1, C, T, N) to (1, C, size, T, N)."""

    def __init__(self, channels: int, grid: int) -> None:
        super().__init__()
        self.grid, self.size = grid, grid + DEGREE


class Splines(Basis):
    """Cubic B-splines over `grid` intervals of [-1, 1] (Liu et al. 2024)."""

    def forward(self, x: Tensor) -> Tensor:
        return _CubicBSplines.apply((x + 1) * (self.grid / 2) + 1, self.size)


class Gaussians(Basis):
    """FastKAN's radial functions, evenly spread over [-2, 2] (Li 2024)."""

    def forward(self, x: Tensor) -> Tensor:
        centres = torch.arange(self.size, device=x.device)[:, None, None]
        # Far from a centre the value would be a denormal number, which is very slow to multiply.
        return (-((x[:, :, None] + 2) * ((self.size - 1) / 4) - centres).square().clamp(max=30)).exp()


class ReLUBasis(Basis):
    """ReLU-KAN's bumps over [0, 1], with learnt ends (Qiu et al. 2024)."""

    def __init__(self, channels: int, grid: int) -> None:
        super().__init__(channels, grid)
        start = (torch.arange(-DEGREE, grid) / grid).repeat(channels, 1)[..., None, None]
        self.start, self.end = nn.Parameter(start), nn.Parameter(start + (DEGREE + 1) / grid)

    def forward(self, x: Tensor) -> Tensor:
        height = (2 * self.grid / (DEGREE + 1)) ** 2
        return (height * F.relu(x[:, :, None] - self.start) * F.relu(self.end - x[:, :, None])).square()


class Wavelets(Basis):
    """Wav-KAN's Mexican hats: one for each pair of channels, with a learnt place and width (Bozorgasl, Chen 2024)."""

    def __init__(self, channels: int, grid: int) -> None:
        super().__init__(channels, grid)
        self.size = channels
        self.shift, self.width = (nn.Parameter(torch.full((channels, channels, 1, 1), start)) for start in (0.0, 1.0))

    def forward(self, x: Tensor) -> Tensor:
        squared = ((x[:, :, None] - self.shift) / self.width).square().clamp(max=60)
        return 2 / (math.sqrt(3) * math.pi**0.25) * (squared - 1) * (-squared / 2).exp()


class KAN(nn.Module):
    """`squeeze` and `expand` put 1x1 convolutions before and after the curves; `scaled` gives each edge a gain."""

    def __init__(
        self,
        channels: int,
        basis: Basis,
        taps: int = 3,
        squeeze: bool = False,
        expand: bool = False,
        scaled: bool = False,
    ) -> None:
        super().__init__()
        self.basis = basis
        self.base = TimeConv(channels, channels, taps, bias=False)
        self.squeeze, self.expand = (
            TimeConv(channels, channels, bias=False) if on else nn.Identity() for on in (squeeze, expand)
        )
        for layer in self.children():
            if isinstance(layer, TimeConv):
                nn.init.kaiming_uniform_(layer.weight, nonlinearity="linear")
        # A wavelet belongs to one output channel, so its edge has one weight a tap and not one for each function.
        self.own_output = isinstance(basis, Wavelets)
        curves = torch.empty(channels, channels, 1 if self.own_output else basis.size, taps)
        self.curves = nn.Parameter(nn.init.kaiming_uniform_(curves, nonlinearity="linear"))
        self.gain = nn.Parameter(torch.ones(channels, channels, 1, 1)) if scaled else None

    def forward(self, x: Tensor) -> Tensor:
        curves = self.curves if self.gain is None else self.curves * self.gain
        if self.own_output:
            curves = curves * torch.eye(len(curves), device=x.device)[:, None, :, None]
        values = self.basis(self.squeeze(x)).flatten(1, 2)
        return self.base(F.silu(x)) + self.expand(over_time(values, curves.flatten(1, 2)))

    def extend_grid(self, grid: int) -> None:
        """Move splines to a finer grid by least squares. On a multiple of the old one, [-1, 1] is kept exactly.

        The curves become a new parameter, so an optimiser must be made again afterwards.
        """
        if not isinstance(self.basis, Splines):
            raise TypeError("Only splines have a grid to extend.")
        finer = Splines(len(self.curves), grid)
        samples = torch.linspace(-1, 1, 20 * finer.size, dtype=torch.float64).view(1, 1, 1, -1)
        old, new = (basis(samples)[0, 0, :, 0].T for basis in (self.basis, finer))
        self.curves = nn.Parameter((new.pinverse() @ old).to(self.curves) @ self.curves.detach())
        self.basis = finer


LAYERS: dict[Temporal, Callable[[int, int], nn.Module]] = {
    "plain": lambda channels, grid: TimeConv(channels, channels, 3),
    "kan": lambda channels, grid: KAN(channels, Splines(channels, grid)),
    "bottleneck-kan": lambda channels, grid: KAN(channels, Splines(channels, grid), squeeze=True, expand=True),
    "fast-kan": lambda channels, grid: KAN(channels, Gaussians(channels, grid)),
    "relu-kan": lambda channels, grid: KAN(channels, ReLUBasis(channels, grid)),
    "wav-kan": lambda channels, grid: KAN(channels, Wavelets(channels, grid), expand=True),
    "kan-linear": lambda channels, grid: KAN(channels, Splines(channels, grid), taps=1, scaled=True),
}
