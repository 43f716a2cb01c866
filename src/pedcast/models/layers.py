"""Convolution over time for features (1, channels, time, people) with very few channels."""

from torch import Tensor, nn
from torch.nn import functional as F


def over_time(x: Tensor, weight: Tensor) -> Tensor:
    """With weights (out, in, one tap or three), zero-padded. At five channels a matrix product beats `conv2d`."""
    outputs, inputs, taps = weight.shape
    products = (weight.permute(2, 0, 1).reshape(-1, inputs) @ x.reshape(inputs, -1)).float()
    products = products.view(taps, outputs, *x.shape[2:])
    if taps == 1:
        return products
    before, now, after = products.split(1)
    return now + F.pad(before, (0, 0, 1, -1)) + F.pad(after, (0, 0, -1, 1))


class TimeConv(nn.Conv1d):
    def __init__(self, inputs: int, outputs: int, taps: int = 1, bias: bool = True) -> None:
        super().__init__(inputs, outputs, taps, bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        x = over_time(x, self.weight)
        return x if self.bias is None else x + self.bias[:, None, None]
