"""Fits any network to targets, through the one training loop."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from models.nn.batching import padded, similar_length_rows
from models.sentiment.labels import LabelledText
from models.sentiment.loss import row_losses
from models.sentiment.networks import SentimentNetwork
from models.sentiment.reading import reading
from models.training.loop import History, Plan, fit, training_device

Batch = tuple[Tensor, int]  # Row numbers on the training device, and the longest row's length.


class Tokens:
    """Encoded readings, padded and held on the training device, so that a step copies nothing."""

    def __init__(self, encoded: Sequence[Any]) -> None:
        self.lengths = torch.tensor([len(ids) for ids in encoded])
        self.ids = padded(encoded).to(training_device())

    def __getitem__(self, batch: Batch) -> Tensor:
        rows, length = batch
        return self.ids[rows, :length].long()

    def batches(self, size: int, shuffle: bool = False) -> list[Batch]:
        batches = map(torch.tensor, similar_length_rows(self.lengths.tolist(), size, shuffle=shuffle))
        return [(rows.to(self.ids.device), int(self.lengths[rows].max())) for rows in batches]


class Lessons(NamedTuple):
    tokens: Tokens
    targets: Tensor  # (rows, 4), as `loss` describes them.
    weights: Tensor  # (rows,)


def tokens_of(network: SentimentNetwork, examples: Sequence[LabelledText]) -> Tokens:
    return Tokens(network.encode([reading(text, entity) for text, entity, _ in examples]))


@torch.no_grad()
def logits_of(network: SentimentNetwork, tokens: Tokens, batch_size: int = 256) -> Tensor:
    device = tokens.ids.device
    network.to(device).eval()
    logits = torch.empty(len(tokens.lengths), 4, device=device)
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
        for batch in tokens.batches(batch_size):
            logits[batch[0]] = network(tokens[batch]).float()
    return logits.cpu()


def fit_network(
    network: SentimentNetwork,
    lessons: Lessons,
    plan: Plan,
    batch_size: int,
    validate: Callable[[], Mapping[str, float]] | None = None,
    groups: Sequence[dict[str, Any]] | None = None,
) -> History:
    tokens = lessons.tokens
    targets, weights = lessons.targets.to(tokens.ids.device), lessons.weights.to(tokens.ids.device)

    def loss(batch: Batch) -> Tensor:
        rows = batch[0]
        logits = network(tokens[batch])
        return (row_losses(logits, targets[rows]) * weights[rows]).sum() / batch_size

    def batches(_: int) -> list[Batch]:
        return tokens.batches(batch_size, shuffle=True)

    identity = (tokens.lengths.tolist(), lessons.targets.tolist(), batch_size) if plan.checkpoints else ()
    return fit(network, batches, loss, validate, plan, name="Sentiment", groups=groups, data=identity)
