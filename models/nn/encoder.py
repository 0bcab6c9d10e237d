"""The pretrained sentence encoder: a BERT in plain torch that loads the hub's own files."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cache

import numpy as np
import safetensors.torch
import torch
from tokenizers import Tokenizer, Truncation
from torch import Tensor, nn
from torch.nn import functional

from models.errors import UserError
from models.nn.hub import DEFAULT_ENCODER, chosen, encoder_folder

MAX_TOKENS = 128
BATCH_TOKENS = 2048  # A batch of this size stays in the processor's cache.


@dataclass(frozen=True)
class EncoderShape:
    """Named as in the hub's config.json."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    max_position_embeddings: int = 512
    type_vocab_size: int = 2
    layer_norm_eps: float = 1e-12


class Embeddings(nn.Module):
    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        self.words = nn.Embedding(shape.vocab_size, shape.hidden_size)
        self.positions = nn.Embedding(shape.max_position_embeddings, shape.hidden_size)
        self.segments = nn.Embedding(shape.type_vocab_size, shape.hidden_size)
        self.norm = nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)

    def forward(self, ids: Tensor, segments: Tensor | None = None) -> Tensor:  # (batch, tokens) -> (…, width)
        segment = self.segments.weight[0] if segments is None else self.segments(segments)
        return self.norm(self.words(ids) + self.positions.weight[: ids.shape[1]] + segment)


class Layer(nn.Module):
    def __init__(self, shape: EncoderShape, dropout: float = 0.1) -> None:
        super().__init__()
        width = shape.hidden_size
        self.heads = shape.num_attention_heads
        self.dropout = dropout
        self.query_key_value = nn.Linear(width, 3 * width)
        self.attended = nn.Linear(width, width)
        self.attended_norm = nn.LayerNorm(width, shape.layer_norm_eps)
        self.widen = nn.Linear(width, shape.intermediate_size)
        self.narrow = nn.Linear(shape.intermediate_size, width)
        self.output_norm = nn.LayerNorm(width, shape.layer_norm_eps)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:  # (batch, tokens, width), (batch, tokens)
        batch, tokens, width = states.shape
        dropout = self.dropout if self.training else 0.0
        query, key, value = self.query_key_value(states).view(batch, tokens, 3, self.heads, -1).permute(2, 0, 3, 1, 4)
        visible = None if mask is None else mask[:, None, None, :]
        mixed = functional.scaled_dot_product_attention(query, key, value, visible, dropout_p=dropout)
        attended = self.attended(mixed.transpose(1, 2).reshape(batch, tokens, width))
        states = self.attended_norm(states + functional.dropout(attended, dropout, self.training))
        fed = self.narrow(functional.gelu(self.widen(states)))
        return self.output_norm(states + functional.dropout(fed, dropout, self.training))


class Encoder(nn.Module):
    def __init__(self, shape: EncoderShape, tokenizer: Tokenizer, identity: str) -> None:
        super().__init__()
        self.shape = shape
        self.identity = identity  # Stored beside each vector: those of different encoders cannot be compared.
        self.tokenizer = tokenizer.compile()
        self.embeddings = Embeddings(shape)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.num_hidden_layers))

    @classmethod
    def from_pretrained(cls, name_or_folder: str = DEFAULT_ENCODER) -> "Encoder":
        """A fresh float32 copy, for training. Serving shares `base_encoder()`."""
        folder = encoder_folder(name_or_folder)
        try:
            config = json.loads((folder / "config.json").read_bytes())
            shape = EncoderShape(**{f.name: config[f.name] for f in fields(EncoderShape) if f.name in config})
            weights = _renamed(safetensors.torch.load_file(folder / "model.safetensors"), shape)
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises the bare class.
            raise UserError(f"{folder} holds no readable BERT encoder ({error!r}). Download it again.") from error
        # Rounded, so that a half-precision copy of the same weights is the same encoder.
        identity = hashlib.sha256(weights["layers.0.attended.weight"].half().numpy().data).hexdigest()[:16]
        encoder = cls(shape, tokenizer, identity)
        encoder.load_state_dict(weights)
        return encoder.eval()

    def tokenize(self, texts: Sequence[str | tuple[str, str]], limit: int = MAX_TOKENS) -> list[list[int]]:
        # A literal "[SEP]" in a headline is text like any other.
        encodings = self.tokenizer.encode_batch(
            list(texts), encode_special_tokens=True, padding=None, truncation=Truncation(limit)
        )
        return [encoding.ids for encoding in encodings]

    def forward(self, ids: Tensor, mask: Tensor | None = None, segments: Tensor | None = None) -> Tensor:
        states = self.embeddings(ids, segments)
        for layer in self.layers:
            states = layer(states, mask)
        return states  # (batch, tokens, width)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors in float32, (texts, width)."""
        device = self.embeddings.words.weight.device
        vectors = torch.empty(len(texts), self.shape.hidden_size)
        for rows, ids in equal_length_batches(self.tokenize(texts)):
            vectors[rows] = self(ids.to(device)).float().mean(1).cpu()
        return functional.normalize(vectors)


def base_encoder() -> Encoder:
    """The process's one frozen encoder, in the fastest precision for this processor."""
    return _frozen(chosen.name_or_folder, serving_dtype())


@cache
def _frozen(name_or_folder: str, dtype: torch.dtype) -> Encoder:
    return Encoder.from_pretrained(name_or_folder).requires_grad_(False).to(dtype)


def serving_dtype() -> torch.dtype:
    """bfloat16 only where the processor has instructions for it: emulated, it is slower than float32."""
    native = torch.cpu._is_avx512_bf16_supported() and chosen.allow_bfloat16
    return torch.bfloat16 if native else torch.float32


def equal_length_batches(
    token_ids: Sequence[Sequence[int]], batch_tokens: int = BATCH_TOKENS
) -> Iterator[tuple[list[int], Tensor]]:
    """Row numbers and their ids, (batch, tokens). With no padding, no work is wasted and no mask is needed."""
    by_length: dict[int, list[int]] = {}
    for row, ids in enumerate(token_ids):
        by_length.setdefault(len(ids), []).append(row)
    for length, rows in by_length.items():
        size = max(1, batch_tokens // length)
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            yield batch, torch.from_numpy(np.array([token_ids[row] for row in batch]))


def _renamed(hub: dict[str, Tensor], shape: EncoderShape) -> dict[str, Tensor]:
    hub = {name.removeprefix("bert."): tensor for name, tensor in hub.items()}
    own = {
        "embeddings.words.weight": hub["embeddings.word_embeddings.weight"],
        "embeddings.positions.weight": hub["embeddings.position_embeddings.weight"],
        "embeddings.segments.weight": hub["embeddings.token_type_embeddings.weight"],
    }
    layer_parts = {
        "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
        "attended": ["attention.output.dense"],
        "attended_norm": ["attention.output.LayerNorm"],
        "widen": ["intermediate.dense"],
        "narrow": ["output.dense"],
        "output_norm": ["output.LayerNorm"],
    }
    for kind in ("weight", "bias"):
        own[f"embeddings.norm.{kind}"] = hub[f"embeddings.LayerNorm.{kind}"]
        for n in range(shape.num_hidden_layers):
            for name, parts in layer_parts.items():
                own[f"layers.{n}.{name}.{kind}"] = torch.cat([hub[f"encoder.layer.{n}.{p}.{kind}"] for p in parts])
    return own
