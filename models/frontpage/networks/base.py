"""Defines what the four architectures have in common."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from models.frontpage.items import Example, Item
from models.frontpage.train.recipe import Recipe
from models.nn.batching import BATCH_TOKENS, equal_length_rows, padded
from models.nn.task_encoder import TaskEncoder, mean_state

Rows = NDArray[np.intp]
Vectors = Tensor | NDArray[np.floating]


class View(NamedTuple):
    """Says what the network may see beside the headline. A hidden part gives the same result as an absent one."""

    link: bool
    sharers: bool


VIEWS = ALONE, LINK_ONLY, SHARERS_ONLY, WHOLE = (
    View(False, False),
    View(True, False),
    View(False, True),
    View(True, True),
)


@dataclass(frozen=True)
class Inputs:
    """Holds items as tensors, a row each."""

    lengths: Rows  # of each row of `tokens`, which is padded with zeros
    columns: Mapping[str, Tensor]

    @classmethod
    def of(cls, tokens: Sequence[Sequence[int]], **columns: Vectors) -> "Inputs":
        lengths = np.fromiter(map(len, tokens), np.intp, len(tokens))
        return cls(lengths, {"tokens": padded(tokens)} | {name: torch.as_tensor(c) for name, c in columns.items()})

    def __len__(self) -> int:
        return len(self.lengths)

    def __getitem__(self, name: str) -> Tensor:
        return self.columns[name]

    def __add__(self, other: "Inputs") -> "Inputs":
        def joined(parts: tuple[Tensor, Tensor]) -> Tensor:
            width = max(part.shape[1] for part in parts)
            return torch.cat([nn.functional.pad(part, (0, width - part.shape[1])) for part in parts])

        columns = {name: joined((column, other[name])) for name, column in self.columns.items()}
        return Inputs(np.concatenate([self.lengths, other.lengths]), columns)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for column in self.columns.values():
            digest.update(column.cpu().numpy().tobytes())
        return digest.hexdigest()

    def replace(self, **columns: Vectors) -> "Inputs":
        return Inputs(self.lengths, {**self.columns, **{name: torch.as_tensor(c) for name, c in columns.items()}})

    def to(self, device: torch.device) -> "Inputs":
        return Inputs(self.lengths, {name: column.to(device) for name, column in self.columns.items()})

    def take(self, rows: Rows) -> "Inputs":
        lengths = self.lengths[rows]
        index = torch.from_numpy(rows).to(self["tokens"].device, non_blocking=True)
        columns = {name: column.index_select(0, index) for name, column in self.columns.items()}
        columns["tokens"] = columns["tokens"][:, : lengths.max(initial=1)]
        return Inputs(lengths, columns)


class Network(nn.Module):
    """Its logits are relative to the usual rate: training adds that of each row's sample, serving the calibration."""

    architecture: ClassVar[str]
    targets: ClassVar[int] = 1  # The first is the label. Any others only help in training.
    corrected: bool = False  # Whether the headline model's corrections are added, as they are to the shipped one.

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Self:
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        raise NotImplementedError

    def tensors(self) -> Mapping[str, Tensor]:
        return self.state_dict()

    def read(self, items: Sequence[Item], vectors: Vectors | None = None) -> Inputs:
        raise NotImplementedError

    def read_training(self, examples: Sequence[Example], vectors: Vectors | None = None) -> Inputs:
        """Reads the training rows, oldest first."""
        return self.read([example.item for example in examples], vectors)

    def forward(self, batch: Inputs, views: Sequence[View]) -> Tensor:
        """Returns logits, (views, batch, targets)."""
        raise NotImplementedError

    def word_embeddings(self) -> nn.Module | None:
        """Returns the part that `--embeddings` trains or freezes."""
        return None

    def penalized(self) -> Iterator[Tensor]:
        """Yields the weights under the L1 penalty."""
        return iter(())

    def parameter_groups(self, recipe: Recipe, row_gradient: float) -> list[dict[str, Any]]:
        """`row_gradient` is about what one of the weightiest rows adds to the gradient of a batch's logits."""
        return [{"params": list(self.parameters())}]

    def batches(self, lengths: Sequence[int], tokens: int) -> Iterable[list[int]]:
        """Gives the rows that `logits` takes together."""
        return equal_length_rows(lengths, tokens)

    @torch.inference_mode()
    def logits(self, inputs: Inputs, views: Sequence[View] = (WHOLE,)) -> NDArray[np.float32]:
        """Returns the label's logits, (views, rows), for any number of rows."""
        device = next(self.parameters()).device
        on_gpu = device.type == "cuda"
        logits = torch.empty(len(views), len(inputs), device=device)
        inputs = inputs.to(device)
        with torch.autocast(device.type, torch.bfloat16, enabled=on_gpu):
            for rows in self.batches(inputs.lengths.tolist(), BATCH_TOKENS * (32 if on_gpu else 1)):
                logits[:, rows] = self(inputs.take(np.array(rows)), views)[..., 0].float()
        return logits.cpu().numpy()


def first_and_mean(encoder: TaskEncoder, batch: Inputs) -> tuple[Tensor, Tensor]:
    """Returns each row's first and mean state. When serving on a CPU, no work goes to the padding."""
    ids = batch["tokens"]
    if torch.is_inference_mode_enabled() and ids.is_cpu:
        return encoder.first_and_mean([row[:length] for row, length in zip(ids.numpy(), batch.lengths, strict=True)])
    states = encoder(ids, ids > 0 if np.ptp(batch.lengths) else None).float()
    return states[:, 0], mean_state(states, ids > 0)


def combined(views: Sequence[View], headline: Tensor, link: Tensor, sharers: Tensor) -> Tensor:
    """Sums the parts that each view sees, to (views, batch, width). That is one layer over their concatenation."""
    sums = []
    for view in views:
        total = headline + link if view.link else headline
        sums.append(total + sharers if view.sharers else total)
    return torch.stack(sums)
