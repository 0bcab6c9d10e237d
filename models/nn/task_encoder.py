"""Gives one task transformer layers of its own, over the base encoder's frozen word embeddings."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any, Self, cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from models.errors import UserError
from models.nn.batching import TokenIds, equal_length_batches, packs
from models.nn.encoder import MAX_TOKENS, Encoder, EncoderShape, Layer, base_encoder
from models.nn.hub import DEFAULT_ENCODER
from models.nn.packing import keep_packed, take_packed


class TaskEncoder(nn.Module):
    """Reads text with its own layers. The word embeddings are shared with `base`, and are neither trained nor saved.

    A model that holds one is stored as int8, and read back, like this:

        save_model(path, pack(model.state_dict(), LARGE_MATRIX), {"encoder": model.encoder.settings()})

        tensors, settings = load_model(path)
        model = Model(TaskEncoder.from_settings(settings["encoder"]))
        model.load_state_dict(unpack(tensors, serving_dtype()), assign=True)
    """

    words: Tensor

    def __init__(
        self, base: Encoder, shape: EncoderShape, max_tokens: int = MAX_TOKENS, rank: int = 0, dropout: float = 0.0
    ) -> None:
        """With a `rank`, each word's embedding gets a learned adjustment that has so many dimensions."""
        super().__init__()
        self.shape, self.max_tokens, self.rank = shape, max_tokens, rank
        self.width = shape.hidden_size
        self.base_identity = base.identity
        self._tokenize = base.tokenize
        self.register_buffer("words", base.embeddings.words.weight.detach(), persistent=False)
        if rank:
            self.adjustments = nn.Parameter(torch.zeros(shape.vocab_size, rank))
            self.spread = nn.Linear(rank, self.width, bias=False)
        self.adjustment_scales: Tensor | None = None  # It has these while the adjustments are kept as bytes.
        self.positions = nn.Parameter(torch.zeros(max_tokens, self.width))
        self.norm = nn.LayerNorm(self.width, shape.layer_norm_eps)
        self.layers = nn.ModuleList(Layer(shape, dropout) for _ in range(shape.num_hidden_layers))

    @classmethod
    def from_encoder(
        cls,
        source: Encoder,
        layers: int,
        max_tokens: int = MAX_TOKENS,
        *,
        slim: bool = False,
        dropout: float = 0.0,
        rank: int = 0,
        base: Encoder | None = None,
    ) -> Self:
        """Starts as a float32 copy of the first `layers` of `source`.

        Slim layers are faster, but need teachers to make up for what was cut. Given a `base` of the same width and
        vocabulary, it shares that one's word embeddings, and keeps their difference from those of `source`.
        """
        if layers > source.shape.num_hidden_layers:
            raise UserError(f"--layers is {layers}, but the encoder has {source.shape.num_hidden_layers}.")
        shape = source.shape.cut(layers, slim)
        own = cls(base or source, shape, max_tokens, shape.hidden_size if base else rank, dropout)
        embeddings = source.embeddings
        own.positions.data = (embeddings.positions.weight[:max_tokens] + embeddings.segments.weight[0]).detach().float()
        own.norm.load_state_dict(embeddings.norm.state_dict())
        for layer, pretrained in zip(own.layers, source.layers, strict=False):
            layer.load_state_dict(_strongest_units(pretrained.state_dict(), shape.intermediate_size))
        if base:
            own.adjustments.data = embeddings.words.weight.detach().float() - own.words
            nn.init.eye_(own.spread.weight)
        return own

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """Builds one that has no weights yet, for `load_state_dict(..., assign=True)` to fill."""
        base = required_base(settings["base"])
        shape = EncoderShape.from_config(settings["shape"])
        with torch.device("meta"):
            return cls(base, shape, settings.get("max_tokens", MAX_TOKENS), settings["rank"])

    def settings(self) -> dict[str, Any]:
        return {
            "base": self.base_identity,
            "shape": self.shape.config(),
            "max_tokens": self.max_tokens,
            "rank": self.rank,
        }

    def keep_packed(self, packed: dict[str, Tensor]) -> None:
        """Takes its large weights out of `packed` as the bytes that they are. It can then serve, and nothing else."""
        keep_packed(self, packed)
        if found := take_packed(packed, "adjustments"):
            del self.adjustments
            self.adjustment_scales = found[1].clone()
            self.register_buffer("adjustments", found[0].clone(), persistent=False)

    def set_dropout(self, share: float) -> None:
        for layer in self.modules():
            if isinstance(layer, Layer):
                layer.dropout = share

    def tokenize(self, texts: Sequence[str | tuple[str, str]]) -> list[list[int]]:
        return self._tokenize(texts, self.max_tokens)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:  # (batch, tokens) -> (batch, tokens, width)
        states = self._embedded(ids, self.positions[: ids.shape[1]])
        # On a processor, the fused attention kernel's backward pass is far slower than the plain one.
        with sdpa_kernel(SDPBackend.MATH) if self.training and ids.device.type == "cpu" else nullcontext():
            for layer in self.layers:
                states = layer(states, mask)
        return states

    @torch.no_grad()
    def embed(self, texts: Sequence[str | tuple[str, str]]) -> Tensor:
        """Returns each text's mean state, (texts, width), in float32 on the CPU."""
        vectors = torch.empty(len(texts), self.width)
        for rows, ids in equal_length_batches(self.tokenize(texts)):
            vectors[rows] = self(ids.to(self.words.device)).float().mean(1).cpu()
        return vectors

    @torch.inference_mode()
    def first_and_mean(self, texts: Sequence[TokenIds]) -> tuple[Tensor, Tensor]:
        """Returns each text's first state and its mean state, both (texts, width), in float32. It runs on a CPU."""
        first, mean = torch.empty(2, len(texts), self.width)
        for pack in packs(texts):
            states = self._embedded(pack.ids, self.positions[pack.positions])
            for layer in self.layers:
                states = cast(Layer, layer).forward_packed(states, pack)
            first[pack.rows] = torch.cat([run[:, 0] for run in pack.runs_of(states)]).float()
            mean[pack.rows] = pack.means(states)
        return first, mean

    def _embedded(self, ids: Tensor, positions: Tensor) -> Tensor:
        states = functional.embedding(ids, self.words)
        if self.rank:
            adjustments = functional.embedding(ids, self.adjustments).to(positions.dtype)
            if self.adjustment_scales is not None:
                adjustments *= functional.embedding(ids, self.adjustment_scales)
            states = states + self.spread(adjustments)
        return self.norm(states + positions)


def mean_state(states: Tensor, mask: Tensor | None) -> Tensor:
    """Averages (batch, tokens, width) over the tokens that `mask` marks, or over all of them."""
    if mask is None:
        return states.mean(1)
    return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def required_base(identity: str) -> Encoder:
    """Returns the base encoder, provided that it is the one on which a stored model was trained."""
    base = base_encoder()
    if base.identity != identity:
        raise UserError(
            "This model was trained on another encoder than NEWSDESK_ENCODER names. Point that at the earlier one "
            f"({DEFAULT_ENCODER} for the shipped models), unset it, or train the model again."
        )
    return base


def _strongest_units(weights: dict[str, Tensor], units: int) -> dict[str, Tensor]:
    widen, narrow = weights["widen.weight"], weights["narrow.weight"]
    strengths = widen.float().norm(dim=1) * narrow.float().norm(dim=0)
    kept = strengths.topk(units).indices.sort().values
    return weights | {
        "widen.weight": widen[kept],
        "widen.bias": weights["widen.bias"][kept],
        "narrow.weight": narrow[:, kept],
    }
