"""Defines the two architectures. Each turns readings into tokens, and tokens into four logits."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from models.errors import UserError
from models.nn.batching import TokenIds, equal_length_batches
from models.nn.encoder import MAX_TOKENS
from models.nn.lstm import Lstm
from models.nn.packing import LARGE_MATRIX, pack, unpack
from models.nn.task_encoder import TaskEncoder, mean_state
from models.sentiment.labels import LABELS
from models.sentiment.reading import first_name, reading
from models.storage import load_model, save_model


class SentimentNetwork(nn.Module):
    architecture: str

    def __init__(self, width: int) -> None:
        super().__init__()
        self.outputs = nn.Linear(width, len(LABELS))
        self.threshold = 0.0  # With every score below it, the answer is "unsure".
        self.reads_other_names = False  # They would only confuse a network that never saw any in training.

    def tokenize(self, pairs: Iterable[tuple[str, str]]) -> Sequence[TokenIds]:
        """Returns the token numbers of each text with its company."""
        if not self.reads_other_names:
            pairs = [(text, first_name(entity)) for text, entity in pairs]
        return self.encode([reading(text, entity) for text, entity in pairs])

    def encode(self, readings: Sequence[str]) -> Sequence[TokenIds]:
        """Returns each reading's token numbers. Zero is kept for padding."""
        raise NotImplementedError

    def read(self, ids: Tensor) -> Tensor:
        """Turns padded (batch, tokens) into features, (batch, width)."""
        raise NotImplementedError

    def serve(self, texts: Sequence[TokenIds]) -> Tensor:
        """Gives the same features in float32, with no work spent on padding."""
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def forward(self, ids: Tensor) -> Tensor:
        return self.outputs(self.read(ids))


class SentimentEncoder(SentimentNetwork):
    architecture = "encoder"

    def __init__(self, encoder: TaskEncoder) -> None:
        super().__init__(encoder.width)
        self.encoder = encoder

    def settings(self) -> dict[str, Any]:
        return self.encoder.settings()

    def encode(self, readings: Sequence[str]) -> list[list[int]]:
        return self.encoder.tokenize(readings)

    def read(self, ids: Tensor) -> Tensor:
        return mean_state(self.encoder(ids, ids != 0), ids != 0)

    def serve(self, texts: Sequence[TokenIds]) -> Tensor:
        return self.encoder.first_and_mean(texts)[1].clone()


class SentimentLstm(SentimentNetwork):
    architecture = "lstm"

    def __init__(self, lstm: Lstm) -> None:
        super().__init__(lstm.features)
        self.lstm = lstm

    def settings(self) -> dict[str, Any]:
        return self.lstm.settings()

    def encode(self, readings: Sequence[str]) -> list[np.ndarray]:
        return [self.lstm.vocabulary.encode(reading)[:MAX_TOKENS] for reading in readings]

    def read(self, ids: Tensor) -> Tensor:
        return self.lstm.read(ids)

    def serve(self, texts: Sequence[TokenIds]) -> Tensor:
        features = torch.empty(len(texts), self.lstm.features)
        for rows, ids in equal_length_batches(texts):
            features[rows] = self.read(ids)
        return features


def save_network(network: SentimentNetwork, path: Path, compact: bool = False) -> None:
    """`compact` keeps a byte a weight. That suits a long training; a short one's changes would be rounded away."""
    weights = {_stored_name(name): tensor for name, tensor in network.state_dict().items()}
    about = {
        "task": "sentiment",
        "architecture": network.architecture,
        "threshold": network.threshold,
        "reads_other_names": network.reads_other_names,
    }
    save_model(path, pack(weights, LARGE_MATRIX if compact else math.inf), about | network.settings())


def load_network(path: Path, dtype: torch.dtype = torch.float32, serving: bool = False) -> SentimentNetwork:
    """`dtype` is for the encoder architecture; the LSTM is small, and keeps float32.

    One for `serving` takes a quarter of the memory in float32, and cannot be trained or saved.
    """
    tensors, settings = load_model(path)
    if settings.get("task") != "sentiment":
        raise UserError(f"{path} is not a sentiment model. `newsdesk models` lists those that are.")
    network: SentimentNetwork
    if settings["architecture"] == SentimentLstm.architecture:
        network, dtype = SentimentLstm(Lstm.from_settings(settings)), torch.float32
    else:
        network = SentimentEncoder(TaskEncoder.from_settings(settings))
        if serving and dtype == torch.float32:
            network.encoder.keep_packed(tensors)
    weights = unpack(tensors, dtype)
    network.load_state_dict({name: weights[_stored_name(name)] for name in network.state_dict()}, assign=True)
    if serving and dtype == torch.float32 and "adjustments" in weights:
        network.get_parameter("encoder.adjustments").data = weights["adjustments"].half()
    network.threshold = settings["threshold"]
    network.reads_other_names = settings.get("reads_other_names", False)
    return network.eval()


def _stored_name(name: str) -> str:
    return name.removeprefix("encoder.")
