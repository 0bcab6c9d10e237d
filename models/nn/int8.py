"""Multiplies in 8-bit integers, which an x86 processor does two to eight times as fast as in float32."""

import torch
from torch import Tensor, nn

# Without VNNI, a processor adds two products in 16 bits, and 2 × 255 × 64 is the most that fits.
LARGEST_WEIGHT = 64
# Between 2²³ and 2²⁴ a float32 holds whole numbers only, so adding this rounds a value into its lowest bits.
_ROUNDER = 1.5 * 2**23
_MIDDLE = 128


class Int8Linear(nn.Module):
    """Stands in for a trained linear layer. Each row of input has its own scale, so no row depends on another."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.steps = weight.abs().amax(1).clamp(min=1e-12) / LARGEST_WEIGHT
        whole = (weight / self.steps[:, None]).round()
        self.packed = torch.ops.onednn.qlinear_prepack(whole.to(torch.int8), None)
        self.zero_points = torch.zeros(len(weight), dtype=torch.int32)
        # oneDNN is fast only on unsigned inputs, so they are shifted up, and this takes the shift out again.
        self.unshift = -_MIDDLE * whole.sum(1) * self.steps
        self.bias = bias
        self.rounder = torch.tensor(_ROUNDER + _MIDDLE)

    def forward(self, inputs: Tensor) -> Tensor:  # (rows, features), in float32
        largest = torch.maximum(inputs.amax(1, keepdim=True), inputs.amin(1, keepdim=True).neg_())
        steps = largest.clamp_(min=1e-12).div_(_MIDDLE - 1)
        whole = torch.addcmul(self.rounder, inputs, steps.reciprocal()).view(torch.int32).to(torch.uint8)
        weights = self.packed, self.steps, self.zero_points, self.unshift
        # The input and the output each have the scale 1 and the zero point 0, and no activation follows.
        sums = torch.ops.onednn.qlinear_pointwise(whole, 1.0, 0, *weights, 1.0, 0, torch.float32, "none", [], "")
        return torch.addcmul(self.bias, sums, steps, out=sums)


def use_int8(module: nn.Module) -> None:
    """Replaces every linear layer within `module`, for serving only. On ARM, they stay in float32."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu._is_avx2_supported()):
        return
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Linear):
            module.set_submodule(name, Int8Linear(layer.weight.detach(), layer.bias.detach()))
