"""Defines the one LSTM, which reads a text for a classifier, and predicts the next token as a language model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.nn.batching import padded
from models.nn.vocabulary import PADDING, Vocabulary

SAMPLED_TOKENS = 1024  # At least; the total is rounded up to a size that matrix units like.
State = list[tuple[Tensor, Tensor]]  # For each layer its output and its cells, both (1, batch, hidden).


@dataclass(frozen=True)
class LstmShape:
    embedding: int = 128
    hidden: int = 256
    layers: int = 1
    backpropagation: int = 400  # No gradient flows further back than this many steps.


@dataclass(frozen=True)
class Dropouts:
    words: float = 0.1  # Whole embeddings.
    inputs: float = 0.2
    recurrent: float = 0.2  # Hidden-to-hidden weights, as in AWD-LSTM.
    outputs: float = 0.2


class Lstm(nn.Module):
    def __init__(
        self, vocabulary: Vocabulary, shape: LstmShape | None = None, dropouts: Dropouts | None = None
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.shape = shape = shape or LstmShape()
        self.dropouts = dropouts or Dropouts()
        self.embeddings = nn.Embedding(len(vocabulary), shape.embedding)
        nn.init.normal_(self.embeddings.weight, std=0.1)
        widths = [shape.embedding] + [shape.hidden] * (shape.layers - 1)
        self.layers = nn.ModuleList(nn.LSTM(width, shape.hidden, batch_first=True) for width in widths)
        self.to_embedding = nn.Linear(shape.hidden, shape.embedding)
        self.token_bias = nn.Parameter(torch.zeros(len(vocabulary)))
        self.features = 3 * shape.hidden  # The width of `read`.

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        sizes = settings["shape"]
        shape = LstmShape(sizes["embedding"], sizes["hidden"], sizes["layers"], sizes["backpropagation"])
        return cls(Vocabulary(settings["tokens"], settings["unit"]), shape)

    def settings(self) -> dict[str, Any]:
        sizes = {
            "embedding": self.shape.embedding,
            "hidden": self.shape.hidden,
            "layers": self.shape.layers,
            "backpropagation": self.shape.backpropagation,
        }
        return {"tokens": self.vocabulary.tokens, "unit": self.vocabulary.unit, "shape": sizes}

    def extra_repr(self) -> str:
        return f"{self.shape}, {self.dropouts}"

    def pad(self, texts: Sequence[np.ndarray]) -> Tensor:
        """Returns (batch, tokens) on this model's device, padded on the right."""
        return padded(texts).to(self.token_bias.device, torch.int64, non_blocking=True)

    def forward(self, ids: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Turns (batch, tokens) into outputs, (batch, tokens, hidden), and the state to go on from."""
        return self._run(self.embeddings(ids), state)

    def _run(self, inputs: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        inputs = self._drop(inputs, self.dropouts.inputs, shared=1)
        inputs = self._drop(inputs, self.dropouts.words, shared=2)
        if state is None:
            zeros = inputs.new_zeros(1, len(inputs), self.shape.hidden)
            state = [(zeros, zeros)] * len(self.layers)
        outputs = []
        for span in inputs.split(self.shape.backpropagation, dim=1):
            before, state = state, []
            for layer, carried in zip(self.layers, before, strict=True):
                weights: dict[str, Tensor] = dict(layer.named_parameters())
                weights["weight_hh_l0"] = self._drop(weights["weight_hh_l0"], self.dropouts.recurrent)
                # The function behind nn.LSTM, since the module cannot be given dropped weights.
                span, last, cells = torch.lstm(
                    span, carried, list(weights.values()), True, 1, 0.0, self.training, False, True
                )
                state.append((last.detach(), cells.detach()))
                span = self._drop(span, self.dropouts.outputs, shared=1)
            outputs.append(span)
        return torch.cat(outputs, dim=1), state

    def read(self, ids: Tensor) -> Tensor:
        """Turns (batch, tokens) into (batch, features): the last output, with the maximum and the mean of all."""
        outputs = self(ids)[0].float()
        padding = (ids == PADDING)[..., None]
        lengths = (~padding).sum(1)  # (batch, 1)
        last = outputs.take_along_dim(lengths[..., None] - 1, dim=1).squeeze(1)
        highest = outputs.masked_fill(padding, -torch.inf).max(1).values
        return torch.cat([last, highest, outputs.masked_fill(padding, 0).sum(1) / lengths], dim=1)

    def predict(self, sequences: Sequence[np.ndarray], second_half: bool = False) -> tuple[Tensor, Tensor]:
        """Returns log-probabilities, (places, vocabulary), for each token after the first, and the true tokens."""
        ids, counted, targets = _shifted(sequences, second_half)
        logits = self._logits_at(ids, counted, np.arange(len(self.vocabulary)), self.embeddings.weight, self.token_bias)
        return self._normalised(logits), self._here(targets)

    def sampled_loss(self, sequences: Sequence[np.ndarray], second_half: bool = False) -> Tensor:
        """Estimates the mean loss of `predict` from the batch's own tokens and a sample of the others.

        The whole vocabulary's softmax would cost several times as much as the LSTM.
        """
        ids, counted, targets = _shifted(sequences, second_half)
        own = np.union1d(ids, targets)
        others = np.delete(np.arange(len(self.vocabulary)), own)
        sample = others[torch.randperm(len(others))[: SAMPLED_TOKENS + -len(own) % 64].numpy()]
        stands_for = np.repeat([1, len(others) / max(1, len(sample))], [len(own), len(sample)]).astype(np.float32)
        candidates = np.concatenate([own, sample])
        vectors = self.embeddings(self._here(candidates))
        bias = self.token_bias.index_select(0, self._here(candidates)) + self._here(np.log(stands_for))
        logits = self._logits_at(own.searchsorted(ids), counted, candidates, vectors, bias)
        return functional.nll_loss(self._normalised(logits), self._here(own.searchsorted(targets)))

    def _logits_at(
        self, ids: np.ndarray, counted: np.ndarray, candidates: np.ndarray, vectors: Tensor, bias: Tensor
    ) -> Tensor:
        """Returns (places, candidates), through the vectors that read the text. `ids` are places in `candidates`."""
        return functional.linear(self.to_embedding(self._outputs_at(ids, counted, vectors)), vectors, bias)

    def _outputs_at(self, ids: np.ndarray, counted: np.ndarray, vectors: Tensor) -> Tensor:
        """Where neighbouring rows are of like length, a CPU saves time by reading them in groups, each trimmed."""
        groups = 1 if vectors.is_cuda else max(1, min(4, len(ids) // 128))
        outputs = []
        for group, wanted in zip(np.array_split(ids, groups), np.array_split(counted, groups), strict=True):
            width = np.flatnonzero(wanted.any(0))[-1] + 1
            read = self._run(functional.embedding(self._here(group[:, :width]), vectors))[0]
            outputs.append(read.flatten(0, 1).index_select(0, self._here(np.flatnonzero(wanted[:, :width]))))
        return torch.cat(outputs)

    def _normalised(self, logits: Tensor) -> Tensor:
        # Autocast would copy the logits to float32, which only a measurement is worth.
        with torch.autocast(logits.device.type, enabled=False):
            return (logits if self.training else logits.float()).log_softmax(1)

    def _here(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.token_bias.device, non_blocking=True)

    def _drop(self, values: Tensor, share: float, shared: int | None = None) -> Tensor:
        """Applies dropout with one mask along the dimension `shared`."""
        if not self.training or not share:
            return values
        size = [1 if dimension == shared else length for dimension, length in enumerate(values.shape)]
        kept = torch.rand(size, device=values.device) >= share  # On a CPU, far faster than torch's own dropout.
        return values * (kept.to(values.dtype) / max(1 - share, 1e-3))


def _shifted(sequences: Sequence[np.ndarray], second_half: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns what is read, where a prediction counts, and the tokens that follow there.

    It works in numpy, since a mask on the GPU would have to be waited for.
    """
    ids = padded(sequences).long().numpy()
    steps = np.arange(ids.shape[1] - 1)
    lengths = np.array([len(sequence) - 1 for sequence in sequences])[:, None]
    counted = (steps < lengths) & (steps >= lengths // 2 * second_half)
    return ids[:, :-1], counted, ids[:, 1:][counted]
