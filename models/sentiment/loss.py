"""Defines one loss for full labels, partial labels and a model's own probabilities.

A target is the three polarities' shares, supposing that the text is on-topic, and then the chance that it is not.
NaN stands for whatever a label leaves open.
"""

from math import nan

import torch
from torch import Tensor
from torch.nn import functional

from models.sentiment.labels import OFF_TOPIC, POLARITIES

Target = tuple[float, float, float, float]

ON_TOPIC: Target = (nan, nan, nan, 0.0)


def target_of(label: str) -> Target:
    if label == OFF_TOPIC:
        return (nan, nan, nan, 1.0)
    positive, negative, neutral = (float(label == polarity) for polarity in POLARITIES)
    return (positive, negative, neutral, 0.0)


def as_targets(logits: Tensor) -> Tensor:  # (rows, 4) -> (rows, 4)
    return torch.cat([functional.logsigmoid(logits[:, :3]).softmax(1), logits[:, 3:].sigmoid()], 1)


def row_losses(logits: Tensor, targets: Tensor) -> Tensor:  # (rows, 4), (rows, 4) -> (rows,)
    logits = logits.float()
    shares, off_topic = targets[:, :3], targets[:, 3:]
    # Where the topic is left open the network's own view stands in, or such rows would count for less than others.
    on_topic = 1 - torch.where(off_topic.isnan(), logits[:, 3:].detach().sigmoid(), off_topic)
    outputs = torch.cat([torch.where(off_topic == 1, 0.0, shares * on_topic), off_topic], 1)
    each = functional.binary_cross_entropy_with_logits(logits, outputs.nan_to_num(), reduction="none")
    independent = (each * ~outputs.isnan()).sum(1)
    # Keeps the polarities in order where all three are low, as for general news that a set calls neutral.
    ranked = functional.logsigmoid(logits[:, :3]).masked_fill(shares.isnan(), -1e4).log_softmax(1)
    return independent - (shares.nan_to_num() * ranked).sum(1)
