"""Transformer layers of the scorer's own, over an encoder's frozen word embeddings."""

from contextlib import nullcontext
from dataclasses import replace

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from models.errors import UserError
from models.nn.encoder import Encoder, EncoderShape, Layer

MAX_TOKENS = 40


class OwnLayers(nn.Module):
    """Starts as the first layers of `base`. Slim ones are faster, but need teachers to make up for what was cut."""

    words: Tensor

    def __init__(self, base: Encoder, layers: int, dropout: float = 0.0, slim: bool = False) -> None:
        super().__init__()
        if layers > len(base.layers):
            raise UserError(f"--layers is {layers}, but the encoder has {len(base.layers)}.")
        embeddings = base.embeddings
        self.width = base.shape.hidden_size
        self.register_buffer("words", embeddings.words.weight.detach(), persistent=False)
        self.positions = nn.Parameter(
            (embeddings.positions.weight[:MAX_TOKENS] + embeddings.segments.weight[0]).float()
        )
        self.norm = nn.LayerNorm(self.width, base.shape.layer_norm_eps)
        self.norm.load_state_dict(embeddings.norm.state_dict())
        self.slim = slim
        shape = _slimmed(base.shape) if slim else base.shape
        self.layers = nn.ModuleList(Layer(shape, dropout) for _ in range(layers))
        for own, pretrained in zip(self.layers, base.layers, strict=False):
            own.load_state_dict(_strongest_units(pretrained.state_dict(), shape.intermediate_size))

    def forward(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        states = self.norm(functional.embedding(ids, self.words) + self.positions[: ids.shape[1]])
        # On a processor, the fused attention kernel's backward pass is far slower than the plain one.
        with sdpa_kernel(SDPBackend.MATH) if self.training and ids.device.type == "cpu" else nullcontext():
            for layer in self.layers:
                states = layer(states, mask)
        return states


def _slimmed(shape: EncoderShape) -> EncoderShape:
    """On a headline's few tokens, attention's time goes by the number of heads and not by their width."""
    heads = shape.num_attention_heads
    return replace(
        shape, intermediate_size=shape.intermediate_size // 2, num_attention_heads=heads if heads % 3 else heads // 3
    )


def _strongest_units(weights: dict[str, Tensor], units: int) -> dict[str, Tensor]:
    widen, narrow = weights["widen.weight"], weights["narrow.weight"]
    kept = (widen.float().norm(dim=1) * narrow.float().norm(dim=0)).topk(units).indices
    return weights | {
        "widen.weight": widen[kept],
        "widen.bias": weights["widen.bias"][kept],
        "narrow.weight": narrow[:, kept],
    }
