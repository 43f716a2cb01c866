"""A convolution over time for features (1, channels, time, people) with very few channels."""

from torch import Tensor, nn
from torch.nn import functional as F


class TimeConv(nn.Conv2d):
    """One tap or three, zero-padded. At five channels, a matrix product is several times quicker than `conv2d`."""

    def __init__(self, inputs: int, outputs: int, taps: int = 1, bias: bool = True) -> None:
        super().__init__(inputs, outputs, (taps, 1), padding=(taps // 2, 0), bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        products = self.weight.permute(2, 0, 1, 3).reshape(-1, self.in_channels) @ x.reshape(self.in_channels, -1)
        products = products.view(-1, self.out_channels, *x.shape[2:]).float()
        if len(products) == 3:
            before, now, after = products.split(1)
            products = now + F.pad(before, (0, 0, 1, -1)) + F.pad(after, (0, 0, -1, 1))
        return products if self.bias is None else products + self.bias[:, None, None]
