"""Runs the pretrained sentence encoder, a BERT in plain torch that loads the hub's own files."""

import hashlib
import json
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, Self, cast

import safetensors
import tokenizers  # Recipes that run beside transformers import this file with a release that lacks some names.
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.errors import UserError
from models.nn.batching import Pack, equal_length_batches
from models.nn.hub import DEFAULT_ENCODER, chosen, encoder_folder

MAX_TOKENS = 128
# These are the parts of a layer, each with the hub's names for what it joins.
_LAYER_PARTS = {
    "query_key_value": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "attended": ["attention.output.dense"],
    "attended_norm": ["attention.output.LayerNorm"],
    "widen": ["intermediate.dense"],
    "narrow": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
_LARGE = tuple(f"{part}.weight" for part in ("word_embeddings", "query", "key", "value", "dense"))
_LOADING = threading.Lock()

WeightReader = Callable[[str], Tensor]


@dataclass(frozen=True)
class EncoderShape:
    """Holds an encoder's sizes. The hub's config.json fixes these names, and our model files use them too."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int
    num_hidden_layers: int
    layer_norm_eps: float = 1e-12

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        return cls(**{field.name: config[field.name] for field in fields(cls) if field.name in config})

    def config(self) -> dict[str, Any]:
        return asdict(self)

    def cut(self, layers: int, slim: bool = False) -> Self:
        """Returns a shape of so many layers. Slim ones have half the hidden units and a third of the heads."""
        shape = replace(self, num_hidden_layers=layers)
        if not slim:
            return shape
        # On a headline's few tokens, attention's time goes by the number of heads and not by their width.
        heads = self.num_attention_heads if self.num_attention_heads % 3 else self.num_attention_heads // 3
        return replace(shape, intermediate_size=self.intermediate_size // 2, num_attention_heads=heads)


class Embeddings(nn.Module):
    def __init__(self, shape: EncoderShape, read: WeightReader) -> None:
        super().__init__()
        self.words = nn.Embedding.from_pretrained(read("embeddings.word_embeddings.weight"))
        self.positions = nn.Embedding.from_pretrained(read("embeddings.position_embeddings.weight"))
        self.segments = nn.Embedding.from_pretrained(read("embeddings.token_type_embeddings.weight"))
        self.norm = nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)
        weights = {kind: read(f"embeddings.LayerNorm.{kind}") for kind in ("weight", "bias")}
        self.norm.load_state_dict(weights, assign=True)

    def forward(self, ids: Tensor, places: Tensor | None = None) -> Tensor:  # (..., tokens) -> (..., tokens, width)
        positions = self.positions.weight[: ids.shape[1]] if places is None else self.positions(places)
        return self.norm(self.words(ids) + positions + self.segments.weight[0])


class WideningLinear(nn.Linear):
    """Computes in the precision of its bias, so that its matrix may be kept in a lower one."""

    def forward(self, inputs: Tensor) -> Tensor:
        return functional.linear(inputs, self.weight.to(self.bias.dtype), self.bias)


class Layer(nn.Module):
    def __init__(self, shape: EncoderShape, dropout: float = 0.1) -> None:
        super().__init__()
        width = shape.hidden_size
        self.heads = shape.num_attention_heads
        self.dropout = dropout
        self.query_key_value = WideningLinear(width, 3 * width)
        self.attended = WideningLinear(width, width)
        self.attended_norm = nn.LayerNorm(width, shape.layer_norm_eps)
        self.widen = WideningLinear(width, shape.intermediate_size)
        self.narrow = WideningLinear(shape.intermediate_size, width)
        self.output_norm = nn.LayerNorm(width, shape.layer_norm_eps)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:  # (batch, tokens, width), (batch, tokens)
        return self._digest(states, self._attend(self.query_key_value(states), mask))

    def forward_packed(self, states: Tensor, pack: Pack) -> Tensor:  # (tokens of all the texts, width)
        mixed = torch.zeros_like(states)
        for run, joined in zip(pack.runs_of(mixed), pack.runs_of(self.query_key_value(states)), strict=True):
            run.copy_(self._attend(joined, None))
        return self._digest(states, mixed)

    def _attend(self, joined: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = joined.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        visible = None if mask is None else mask[:, None, None, :]
        dropout = self.dropout if self.training else 0.0
        return functional.scaled_dot_product_attention(query, key, value, visible, dropout).transpose(1, 2).flatten(2)

    def _digest(self, states: Tensor, mixed: Tensor) -> Tensor:
        states = self.attended_norm(states + functional.dropout(self.attended(mixed), self.dropout, self.training))
        fed = self.narrow(functional.gelu(self.widen(states)))
        return self.output_norm(states + functional.dropout(fed, self.dropout, self.training))


class Encoder(nn.Module):
    """Reads its tokenizer and embeddings at once, and its transformer layers only when something asks for them."""

    def __init__(self, folder: Path, dtype: torch.dtype = torch.float32, compact: bool = False) -> None:
        """A `compact` one keeps its large matrices in 16 bits, whatever it computes in, and cannot be trained."""
        super().__init__()
        self.folder = folder
        self._large = torch.float16 if compact and dtype == torch.float32 else dtype
        with _hub_weights(folder, dtype, self._large) as read:
            self.shape = EncoderShape.from_config(json.loads((folder / "config.json").read_bytes()))
            self.tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
            self.embeddings = Embeddings(self.shape, read)
        with _hub_weights(folder, torch.float16, torch.float16) as read:
            # It is stored beside each vector, since those of different encoders cannot be compared.
            # Rounding makes a half-precision copy of the same weights the same encoder.
            sample = read("encoder.layer.0.attention.output.dense.weight")
            self.identity = hashlib.sha256(sample.numpy().data).hexdigest()[:16]
        self.loaded_layers = nn.ModuleList()
        self.requires_grad_(False).eval()

    @classmethod
    def from_pretrained(cls, name_or_folder: str = DEFAULT_ENCODER) -> Self:
        """Returns a whole, trainable copy in float32. Serving shares `base_encoder()`."""
        encoder = cls(encoder_folder(name_or_folder))
        encoder.layers.requires_grad_()
        encoder.embeddings.requires_grad_()
        return encoder

    @property
    def layers(self) -> nn.ModuleList:
        like = self.embeddings.norm.weight
        # The first caller may be in inference mode, whose tensors no later training could use.
        with _LOADING, torch.inference_mode(False):
            if not self.loaded_layers:
                with _hub_weights(self.folder, like.dtype, self._large) as read:
                    layers = [_read_layer(self.shape, read, number) for number in range(self.shape.num_hidden_layers)]
                self.loaded_layers.extend(layers).to(like.device).requires_grad_(False).eval()
        return self.loaded_layers

    def tokenize(self, texts: Sequence[str | tuple[str, str]], limit: int = MAX_TOKENS) -> list[list[int]]:
        # A literal "[SEP]" in a headline is text like any other.
        encodings = self.tokenizer.encode_batch(
            list(texts), encode_special_tokens=True, padding=None, truncation=tokenizers.Truncation(limit)
        )
        return [encoding.ids for encoding in encodings]

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        states = self.embeddings(ids)
        for layer in self.layers:
            states = layer(states, mask)
        return states  # (batch, tokens, width)

    def packed_states(self, pack: Pack) -> Iterator[Tensor]:
        """Yields the embeddings and then each layer's states, (tokens, width). No layer runs before its turn."""
        yield (states := self.embeddings(pack.ids, pack.positions))
        for layer in self.layers:
            yield (states := cast(Layer, layer).forward_packed(states, pack))

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> Tensor:
        """Returns unit vectors in float32, (texts, width)."""
        device = self.embeddings.words.weight.device
        vectors = torch.empty(len(texts), self.shape.hidden_size)
        for rows, ids in equal_length_batches(self.tokenize(texts)):
            vectors[rows] = self(ids.to(device)).float().mean(1).cpu()
        return functional.normalize(vectors)


def base_encoder() -> Encoder:
    """Returns the process's one frozen encoder, in the fastest precision for this processor."""
    return _frozen(chosen.name_or_folder, serving_dtype())


@cache
def _frozen(name_or_folder: str, dtype: torch.dtype) -> Encoder:
    return Encoder(encoder_folder(name_or_folder), dtype, compact=True)


def serving_dtype() -> torch.dtype:
    """Chooses bfloat16 only where the processor has instructions for it: emulated, it is slower than float32."""
    native = torch.cpu._is_avx512_bf16_supported() and chosen.allow_bfloat16
    return torch.bfloat16 if native else torch.float32


@contextmanager
def _hub_weights(folder: Path, dtype: torch.dtype, large: torch.dtype) -> Iterator[WeightReader]:
    """Yields a function that reads one tensor by the hub's name for it. Words and linear layers come as `large`."""
    try:
        with safetensors.safe_open(folder / "model.safetensors", "pt") as file:
            names = {name.removeprefix("bert."): name for name in file.keys()}  # noqa: SIM118 (not a dict)
            yield lambda name: file.get_tensor(names[name]).to(large if name.endswith(_LARGE) else dtype, copy=True)
    except Exception as error:  # tokenizers raises the bare class.
        raise UserError(f"{folder} holds no readable BERT encoder ({error!r}). Download it again.") from error


def _read_layer(shape: EncoderShape, read: WeightReader, number: int) -> Layer:
    weights = {
        f"{name}.{kind}": torch.cat([read(f"encoder.layer.{number}.{part}.{kind}") for part in parts])
        for name, parts in _LAYER_PARTS.items()
        for kind in ("weight", "bias")
    }
    with torch.device("meta"):  # This skips drawing random weights.
        layer = Layer(shape)
    layer.load_state_dict(weights, assign=True)
    return layer
