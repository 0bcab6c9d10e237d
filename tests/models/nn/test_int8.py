import pytest
import torch
from torch import nn

from models.nn.int8 import use_int8


@pytest.fixture
def layers():
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(384, 64)).requires_grad_(False)


def test_rows_of_any_size_come_out_close_to_float32(layers):
    inputs = torch.randn(48, 384) * torch.logspace(-4, 4, 48)[:, None]
    inputs[0] = 0
    expected = layers(inputs)
    use_int8(layers)
    assert ((layers(inputs) - expected).norm(dim=1) < 0.02 * expected.norm(dim=1)).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_largest_products_do_not_saturate(layers, sign):
    layers[0].weight.fill_(sign)
    expected = layers(torch.ones(16, 384))
    use_int8(layers)
    assert torch.allclose(layers(torch.ones(16, 384)), expected, rtol=1e-4)


def test_a_row_does_not_depend_on_the_others(layers):
    use_int8(layers)
    inputs = torch.cat([torch.randn(1, 384), 1000 * torch.randn(31, 384)])
    assert torch.allclose(layers(inputs)[0], layers(inputs[:1])[0], atol=1e-5)
