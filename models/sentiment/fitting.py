"""Fits any network to targets, through the one training loop."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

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
        ids = torch.zeros(len(encoded), int(self.lengths.max()), dtype=torch.int32)
        filled = torch.arange(ids.shape[1]) < self.lengths[:, None]
        ids.numpy()[filled.numpy()] = np.fromiter(chain.from_iterable(encoded), np.int32)
        self.ids = ids.to(training_device())

    def __getitem__(self, batch: Batch) -> Tensor:
        rows, length = batch
        return self.ids[rows, :length].long()

    def batches(self, size: int, shuffle: bool = False) -> list[Batch]:
        """Of similar lengths, so that little is padding. The noise gives each epoch other batches."""
        order = (self.lengths * (1 + 0.3 * shuffle * torch.rand(len(self.lengths)))).argsort()
        longest = [int(lengths.max()) for lengths in self.lengths[order].split(size)]
        batches = list(zip(order.to(self.ids.device).split(size), longest, strict=True))
        return [batches[number] for number in torch.randperm(len(batches)).tolist()] if shuffle else batches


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
    # On texts this short, the CPU's fused attention spends more on its gradient than all the layers' products do.
    attention = [SDPBackend.MATH, SDPBackend.EFFICIENT_ATTENTION]

    def loss(batch: Batch) -> Tensor:
        rows = batch[0]
        with sdpa_kernel(attention):
            logits = network(tokens[batch])
        return (row_losses(logits, targets[rows]) * weights[rows]).sum() / batch_size

    def batches(_: int) -> list[Batch]:
        return tokens.batches(batch_size, shuffle=True)

    identity = (tokens.lengths.tolist(), lessons.targets.tolist(), batch_size) if plan.checkpoints else ()
    return fit(network, batches, loss, validate, plan, name="Sentiment", groups=groups, data=identity)
