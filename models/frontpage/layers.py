"""Transformer layers of the scorer's own, over an encoder's frozen word embeddings."""

from torch import Tensor, nn
from torch.nn import functional

from models.encoder import Encoder, Layer
from models.errors import UserError

MAX_TOKENS = 40


class OwnLayers(nn.Module):
    """Starts as the first layers of `base`."""

    words: Tensor

    def __init__(self, base: Encoder, layers: int, dropout: float = 0.0) -> None:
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
        self.layers = nn.ModuleList(Layer(base.shape, dropout) for _ in range(layers))
        self.layers.load_state_dict(base.layers[:layers].state_dict())

    def forward(self, ids: Tensor, mask: Tensor | None) -> Tensor:
        states = self.norm(functional.embedding(ids, self.words) + self.positions[: ids.shape[1]])
        for layer in self.layers:
            states = layer(states, mask)
        return states
