"""Weights at a quarter of their size: each matrix as bytes, with one scale a row."""

from collections.abc import Mapping

import torch
from torch import Tensor

SCALE = ".scale"


def pack(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    packed = dict(weights)
    for name, matrix in weights.items():
        if matrix.dim() == 2:
            scale = matrix.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
            packed |= {name: (matrix / scale).round().to(torch.int8), name + SCALE: scale}
    return packed


def unpack(packed: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        name: tensor * packed[name + SCALE] if name + SCALE in packed else tensor
        for name, tensor in packed.items()
        if not name.endswith(SCALE)
    }
