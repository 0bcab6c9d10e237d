"""Stores weights at a quarter of their size: a matrix as int8, with one scale a row."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

LARGE_MATRIX = 100_000  # A matrix with fewer weights would save little as bytes.
SCALE = ".scale"
SCALES = (SCALE, ":steps")  # Sentiment models were first stored with the second suffix.


def pack(weights: Mapping[str, Tensor], larger_than: float = 0) -> dict[str, Tensor]:
    """Turns each matrix with more than `larger_than` weights into int8, and other floats into half precision."""
    packed = {}
    for name, tensor in weights.items():
        if not tensor.is_floating_point():
            packed[name] = tensor
        elif tensor.dim() == 2 and tensor.numel() > larger_than:
            scale = tensor.float().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            packed[name] = (tensor / scale).round().to(torch.int8)
            packed[name + SCALE] = scale
        else:
            packed[name] = tensor.half()
    return packed


def unpack(packed: Mapping[str, Tensor], dtype: torch.dtype = torch.float32) -> dict[str, Tensor]:
    """Undoes `pack`, and gives every float in `dtype`."""
    weights = {}
    for name, tensor in packed.items():
        if name.endswith(SCALES) and tensor.dim() == 2:
            continue
        for suffix in SCALES:
            if name + suffix in packed:
                tensor = tensor * packed[name + suffix]
        weights[name] = tensor.to(dtype) if tensor.is_floating_point() else tensor
    return weights


class PackedLinear(nn.Module):
    """Serves as a linear layer from its stored bytes, which it unpacks for each use."""

    def __init__(self, whole: Tensor, scale: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.whole, self.scale, self.bias = whole.clone(), scale.flatten().clone(), bias.float()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self.bias, functional.linear(inputs, self.whole.float()), self.scale)


def take_packed(packed: dict[str, Tensor], name: str) -> tuple[Tensor, Tensor] | None:
    """Removes a matrix and its scales from `packed` and returns them, if it was stored as bytes."""
    scales = next((name + suffix for suffix in SCALES if name + suffix in packed), None)
    return (packed.pop(name), packed.pop(scales)) if scales else None


def keep_packed(module: nn.Module, packed: dict[str, Tensor]) -> None:
    """Moves the linear layers that were stored as bytes out of `packed` and into `module`, for serving in float32."""
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Linear) and layer.bias is not None and (found := take_packed(packed, f"{name}.weight")):
            module.set_submodule(name, PackedLinear(*found, packed.pop(f"{name}.bias")))
