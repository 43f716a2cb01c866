import math

import numpy as np
import pytest
import torch
from scipy.interpolate import BSpline

from pedcast.models.layers.fast_layers import PReLU, TimeConv
from pedcast.models.layers.kan import LAYERS, Gaussians, ReLUBasis, Splines, Wavelets


def values(basis, *xs):
    return basis(torch.tensor(xs, dtype=torch.float64).view(1, 1, 1, -1))[0, 0, :, 0].T.detach().numpy()


def test_the_splines_are_scipy_s_and_their_gradient_is_right():
    x, knots = np.linspace(-2.5, 2.5, 41), -1 + (np.arange(12) - 3) * 0.4
    expected = [BSpline.basis_element(knots[j : j + 5], extrapolate=False)(x) for j in range(8)]
    assert values(Splines(1, 5), *x) == pytest.approx(np.nan_to_num(expected).T)
    assert torch.autograd.gradcheck(Splines(2, 5), torch.randn(1, 2, 3, 4, dtype=torch.float64, requires_grad=True))


def test_the_other_bases_have_their_authors_shapes():
    assert values(Gaussians(1, 5), -2)[0, :2] == pytest.approx([1, math.exp(-1)])
    assert values(ReLUBasis(1, 5), -0.6, -0.4, -0.2, 0.2)[:, 0] == pytest.approx([0, 0.75**2, 1, 0], abs=1e-6)
    assert values(Wavelets(1, 5), 0, 1)[:, 0] == pytest.approx([-0.8673, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "size"),
    {
        "plain": 80,
        "kan": 675,
        "bottleneck-kan": 725,
        "fast-kan": 675,
        "relu-kan": 755,
        "wav-kan": 225,
        "kan-linear": 250,
    }.items(),
)
def test_each_layer_has_its_size_uses_every_weight_and_keeps_people_apart(name, size):
    torch.manual_seed(0)
    layer, x = LAYERS[name](5, 5), torch.randn(1, 5, 8, 200)
    assert sum(parameter.numel() for parameter in layer.parameters()) == size
    layer(x).square().sum().backward()
    assert all((parameter.grad != 0).all() for parameter in layer.parameters())
    torch.testing.assert_close(layer(x[..., :3]), layer(x)[..., :3])


@pytest.mark.parametrize("name", ["kan", "kan-linear"])
def test_extending_the_grid_preserves_the_function(name):
    layer, x = LAYERS[name](5, 5), 2 * torch.rand(1, 5, 8, 50) - 1
    before = layer(x)
    layer.extend_grid(15)
    assert layer.curves.shape[2] == 18
    torch.testing.assert_close(layer(x), before, atol=1e-5, rtol=0)


def test_the_matrix_product_is_a_convolution_over_time():
    layer, x = TimeConv(4, 5, 3), torch.randn(1, 4, 8, 6)
    torch.testing.assert_close(layer(x), torch.conv2d(x, layer.weight[..., None], layer.bias, padding=(1, 0)))


def test_the_quick_prelu_has_the_gradients_of_torch_s():
    x = torch.randn(3, 40, requires_grad=True)
    ours, theirs = (torch.autograd.grad(f(x).sin().sum(), (x, f.weight)) for f in (PReLU(), torch.nn.PReLU()))
    torch.testing.assert_close(ours, theirs)
