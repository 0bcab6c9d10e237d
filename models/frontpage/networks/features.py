"""Measures what an uncased encoder misses in a headline, a link or a name. Each figure of a shape is near 1."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.frontpage.items import Item
from models.frontpage.outcomes import Floats

HEADLINE_FIGURES, PATH_FIGURES, SHARER_FIGURES = 12, 15, 2
WORD_BUCKETS = 2**18
_PATH_MARKS = ("?", "#", "blog", "/post", "/20", "~", "/news", "/wiki")


def headline_shapes(headlines: Sequence[str]) -> Floats:
    return np.array([_shape(headline) for headline in headlines], np.float32)


def word_buckets(ids: Tensor) -> tuple[Tensor, Tensor]:
    """Hashes each token and each pair of neighbours. The second tensor says which of those are not padding."""
    pairs = ids[:, 1:].long() * 30_529 + ids[:, :-1].long() * 7_919_001
    return torch.cat([ids, pairs], 1) % WORD_BUCKETS, torch.cat([ids, ids[:, 1:]], 1) > 0


def word_term(weights: Tensor, ids: Tensor) -> Tensor:
    """Sums the weights of each row's buckets."""
    buckets, present = word_buckets(ids)
    return (functional.embedding(buckets, weights[:, None])[..., 0] * present).sum(1)


def path_shapes(items: Sequence[Item]) -> Floats:
    shapes = np.zeros((len(items), PATH_FIGURES), np.float32)
    for row, item in enumerate(items):
        if path := item.path:
            sizes = min(path.count("/"), 6) / 3, min(len(path), 150) / 60, min(path.count("-"), 12) / 6
            ends = path == "/", path.endswith(".pdf"), path.endswith(".html")
            shapes[row] = (1, *sizes, *ends, *map(path.__contains__, _PATH_MARKS))
    return shapes


def self_promotion(items: Sequence[Item]) -> Floats:
    """Says whether a sharer's name is in the domain, and in the path."""
    found = np.zeros((len(items), SHARER_FIGURES), np.float32)
    for row, item in enumerate(items):
        for name in item.sharers:
            if len(name) > 3 and (name in item.domain or name in item.path):
                found[row] = name in item.domain, name in item.path
    return found


def _shape(headline: str) -> tuple[float, ...]:
    words = headline.split() or [""]
    length, count = len(headline) or 1, len(words)
    capitalised = sum([word[:1].isupper() for word in words])
    return (
        min(length, 150) / 50,
        min(count, 24) / 8,
        min(length / count, 18) / 6,
        capitalised / count,
        capitalised == count,
        capitalised <= 1,
        headline[:1].islower(),
        min(4 * sum(map(str.isupper, headline)) / length, 2),
        min(sum(map(str.isupper, words)), 3) / 2,
        length >= 76,  # Hacker News takes 80 characters, so these were cut to fit.
        sum([len(word) > 3 and word.islower() for word in words]) / count,
        headline.isascii(),
    )
