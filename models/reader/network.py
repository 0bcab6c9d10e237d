"""Defines the reader's network: fine-tuned transformer layers, and small heads for its vector and its grades."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.nn.task_encoder import TaskEncoder, mean_state
from models.reader.labels import BEATS, KINDS, LEVELS, MEANING_WIDTH, SUBJECT_SHARE, SUBJECT_WIDTH

MAX_TOKENS = 64  # The headline and about two sentences; the rest of a news story adds cost and little else.
FEATURES, SUBJECT_FEATURES = 256, 512


class ReaderOutputs(NamedTuple):
    vectors: Tensor  # (batch, width), of unit length
    features: Tensor  # (batch, FEATURES), from which the three below are linear
    levels: Tensor  # (batch, LEVELS): the logit that a story is above each level of significance
    kinds: Tensor  # (batch, kinds), logits
    beats: Tensor  # (batch, beats), logits


class ReaderNetwork(nn.Module):
    def __init__(self, encoder: TaskEncoder) -> None:
        super().__init__()
        self.encoder = encoder
        self.projection = nn.Linear(encoder.width, MEANING_WIDTH)
        self.subject = nn.Sequential(
            nn.Linear(2 * encoder.width, SUBJECT_FEATURES), nn.GELU(), nn.Linear(SUBJECT_FEATURES, SUBJECT_WIDTH)
        )
        self.hidden = nn.Linear(2 * encoder.width, FEATURES)
        self.levels = nn.Linear(FEATURES, LEVELS)
        self.kinds = nn.Linear(FEATURES, len(KINDS))
        self.beats = nn.Linear(FEATURES, len(BEATS))

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> ReaderOutputs:
        states = self.encoder(ids, mask).float()  # (batch, tokens, width)
        return self.outputs(states[:, 0], mean_state(states, mask))

    def outputs(self, first: Tensor, mean: Tensor) -> ReaderOutputs:
        # The first token is free to gather what the heads need, so that the mean can stay about the meaning.
        both = torch.cat([first, mean], 1)
        features = functional.gelu(self.hidden(both))
        vectors = vectors_of(self.projection(mean), self.subject(both))
        return ReaderOutputs(vectors, features, self.levels(features), self.kinds(features), self.beats(features))


def vectors_of(meaning: Tensor, subject: Tensor) -> Tensor:
    """Joins the two parts, each at its share of a unit length."""
    meaning, subject = functional.normalize(meaning.float()), functional.normalize(subject.float())
    return torch.cat([(1 - SUBJECT_SHARE) ** 0.5 * meaning, SUBJECT_SHARE**0.5 * subject], 1)


def reader_input(headline: str, summary: str) -> str | tuple[str, str]:
    # No token has more than 20 characters, and cutting first spares the tokenizer a whole article.
    limit = 20 * MAX_TOKENS
    return (headline[:limit], summary[:limit]) if summary else headline[:limit]


def significance_of(levels: Tensor) -> Tensor:
    """Returns the expected level, scaled to run from 0 to 1."""
    return levels.float().sigmoid().mean(1)


def significance_loss(levels: Tensor, targets: Tensor) -> Tensor:
    """Scores each level as a question of its own, which suits grades that are ordered but unevenly used."""
    return functional.binary_cross_entropy_with_logits(levels.float(), levels_above(targets))


def levels_above(significance: Tensor) -> Tensor:
    return (significance[:, None] * LEVELS - torch.arange(LEVELS, device=significance.device)).clamp(0, 1)
