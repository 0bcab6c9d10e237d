"""The two architectures. Each turns readings into tokens, and tokens into four logits."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from models.errors import UserError
from models.nn.encoder import Encoder, EncoderShape, Layer, base_encoder
from models.nn.hub import DEFAULT_ENCODER
from models.nn.lstm import Lstm
from models.sentiment.labels import LABELS
from models.storage import load_model, save_model

MAX_TOKENS = 128
LARGE_MATRIX = 100_000  # Smaller ones would save little as bytes.


class SentimentNetwork(nn.Module):
    architecture: str

    def __init__(self, width: int) -> None:
        super().__init__()
        self.outputs = nn.Linear(width, len(LABELS))
        self.threshold = 0.0  # With every score below it, the answer is "unsure".

    def encode(self, readings: Sequence[str]) -> Sequence[Any]:
        """Each reading's token numbers. Zero is kept for padding."""
        raise NotImplementedError

    def read(self, ids: Tensor, padded: bool) -> Tensor:
        """(batch, tokens) -> (batch, width)"""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def forward(self, ids: Tensor, padded: bool = True) -> Tensor:
        return self.outputs(self.read(ids, padded))


class SentimentEncoder(SentimentNetwork):
    """Transformer layers of its own on the base encoder's frozen word embeddings, which it adjusts."""

    architecture = "encoder"

    def __init__(self, base: Encoder, shape: EncoderShape, rank: int) -> None:
        super().__init__(shape.hidden_size)
        self.shape = shape
        self.tokenize = base.tokenize
        self.base_identity = base.identity
        self.words: Tensor
        self.register_buffer("words", base.embeddings.words.weight.detach(), persistent=False)
        self.adjustments = nn.Parameter(torch.zeros(shape.vocab_size, rank))
        self.spread = nn.Linear(rank, shape.hidden_size, bias=False)
        self.positions = nn.Parameter(torch.zeros(MAX_TOKENS, shape.hidden_size))
        self.norm = nn.LayerNorm(shape.hidden_size, shape.layer_norm_eps)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.num_hidden_layers))

    @classmethod
    def starting_from(cls, base: Encoder, donor: Encoder) -> "SentimentEncoder":
        """Reads as `donor` does, an encoder of the same width and vocabulary."""
        network = cls(base, donor.shape, rank=donor.shape.hidden_size)
        embeddings = donor.embeddings
        network.adjustments.data = embeddings.words.weight.detach() - network.words
        nn.init.eye_(network.spread.weight)
        network.positions.data = (embeddings.positions.weight[:MAX_TOKENS] + embeddings.segments.weight[0]).detach()
        network.norm, network.layers = embeddings.norm, donor.layers
        return network

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "SentimentEncoder":
        base = base_encoder()
        if base.identity != settings["base"]:
            raise UserError(
                f"The sentiment model was trained on another encoder than NEWSDESK_ENCODER names. "
                f"Point that at the earlier one ({DEFAULT_ENCODER} for the shipped model), or unset it."
            )
        with torch.device("meta"):  # The weights are about to be loaded: skips drawing random ones.
            return cls(base, EncoderShape(**settings["shape"]), settings["rank"])

    def settings(self) -> dict[str, Any]:
        return {"base": self.base_identity, "shape": asdict(self.shape), "rank": self.spread.in_features}

    def encode(self, readings: Sequence[str]) -> list[list[int]]:
        return self.tokenize(readings, MAX_TOKENS)

    def embed(self, ids: Tensor) -> Tensor:
        adjustments = self.spread(nn.functional.embedding(ids, self.adjustments))
        return self.norm(self.words[ids] + adjustments + self.positions[: ids.shape[1]])

    def read(self, ids: Tensor, padded: bool) -> Tensor:
        states, mask = self.embed(ids), ids != 0 if padded else None
        for layer in self.layers:
            states = layer(states, mask)
        return mean_state(states, mask)


class SentimentLstm(SentimentNetwork):
    architecture = "lstm"

    def __init__(self, lstm: Lstm) -> None:
        super().__init__(lstm.features)
        self.lstm = lstm

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "SentimentLstm":
        return cls(Lstm.from_settings(settings))

    def settings(self) -> dict[str, Any]:
        return self.lstm.settings()

    def encode(self, readings: Sequence[str]) -> list[np.ndarray]:
        return [self.lstm.vocabulary.encode(reading)[:MAX_TOKENS] for reading in readings]

    def read(self, ids: Tensor, padded: bool) -> Tensor:
        return self.lstm.read(ids)


def mean_state(states: Tensor, mask: Tensor | None) -> Tensor:  # (batch, tokens, width) -> (batch, width)
    return states.mean(1) if mask is None else (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


def save_network(network: SentimentNetwork, path: Path, compact: bool = False) -> None:
    """`compact` keeps a byte a weight. That suits a long training; a short one's changes would be rounded away."""
    tensors: dict[str, Tensor] = {}
    for name, tensor in network.state_dict().items():
        if compact and tensor.numel() > LARGE_MATRIX:
            steps = tensor.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
            tensors |= {name: (tensor / steps).round().to(torch.int8), f"{name}:steps": steps}
        else:
            tensors[name] = tensor.half()
    about = {"task": "sentiment", "architecture": network.architecture, "threshold": network.threshold}
    save_model(path, tensors, about | network.settings())


def load_network(path: Path, dtype: torch.dtype = torch.float32) -> SentimentNetwork:
    """`dtype` is for the encoder architecture; the LSTM is small, and keeps float32."""
    tensors, settings = load_model(path)
    if settings.get("task") != "sentiment":
        raise UserError(f"{path} is not a sentiment model. `newsdesk models` lists those that are.")
    network: SentimentNetwork
    if settings["architecture"] == SentimentLstm.architecture:
        network, dtype = SentimentLstm.from_settings(settings), torch.float32
    else:
        network = SentimentEncoder.from_settings(settings)
    weights = {name: (tensors[name] * tensors.get(f"{name}:steps", 1)).to(dtype) for name in network.state_dict()}
    network.load_state_dict(weights, assign=True)
    network.threshold = settings["threshold"]
    return network.eval()
