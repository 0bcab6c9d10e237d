"""Where stories lie for one desk. With few votes, what its unvoted stories reveal matters most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.encoder import serving_dtype
from models.taste.similarity import shipped_similarity
from models.taste.traits import Item

CENTRE_PRIOR = 100  # stories
DOMAIN_PRIOR = 2  # stories
NEIGHBOURS_FROM, NEIGHBOURS_FULL = 0.2, 0.5  # cosines between which a neighbour's pull grows
NEIGHBOUR_PRIOR = 0.5  # so that one chance neighbour does not stand for a topic
OWN_PULL = 0.5
BLOCK = 128  # rows whose cosines stay in the processor's cache
NEIGHBOUR_STEP = 256


class Places(NamedTuple):
    """Unit vectors, (items, width). Zero for a story in another language, which the encoder cannot read."""

    own: Tensor
    topic: Tensor  # drawn towards the story's neighbours, which evens out the accidents of its wording

    @property
    def readable(self) -> Tensor:
        return self.own.any(1)

    def take(self, rows: Tensor | slice) -> "Places":
        return Places(self.own[rows], self.topic[rows])


class Space:
    def __init__(self, background: Sequence[Item], judged: Sequence[Item]) -> None:
        items = [*background, *judged]
        vectors = _projected(items)
        english = torch.tensor([item.english for item in items])
        # Not around the judged stories: what they have in common is the taste itself.
        unjudged = slice(len(background))
        self.centre = vectors[unjudged].sum(0) / (english[unjudged].sum() + CENTRE_PRIOR)
        centred = self._centred(vectors, items)

        domains = dict.fromkeys(item.domain for item in items if item.domain)
        self.domain_rows = {domain: row for row, domain in enumerate(domains, 1)}
        rows = self._rows(items)
        sums = torch.zeros(len(domains) + 1, centred.shape[1]).index_add_(0, rows, centred)
        self.domain_means = sums / (torch.bincount(rows, english, len(sums)).float()[:, None] + DOMAIN_PRIOR)
        self.domain_means[0] = 0
        self.neighbours = _padded(self._with_domain(centred, items), NEIGHBOUR_STEP)

    def place(self, items: Sequence[Item]) -> Places:
        own = self._with_domain(self._centred(_projected(items), items), items)
        pulls = torch.cat([self._pull(block) for block in _padded(own, BLOCK).split(BLOCK)])[: len(own)]
        topic = pulls / (pulls.norm(dim=1, keepdim=True) + NEIGHBOUR_PRIOR) + OWN_PULL * own
        return Places(own, functional.normalize(topic))

    def _pull(self, block: Tensor) -> Tensor:
        strengths = (block @ self.neighbours.T).sub_(NEIGHBOURS_FROM).clamp_(0, NEIGHBOURS_FULL - NEIGHBOURS_FROM)
        return (strengths @ self.neighbours).float()

    def _centred(self, vectors: Tensor, items: Sequence[Item]) -> Tensor:
        return functional.normalize(vectors - self.centre) * _english(items)

    def _with_domain(self, centred: Tensor, items: Sequence[Item]) -> Tensor:
        """A terse headline is probably about what its publisher's others are about."""
        return functional.normalize(centred + self.domain_means[self._rows(items)]) * _english(items)

    def _rows(self, items: Sequence[Item]) -> Tensor:
        return torch.tensor([self.domain_rows.get(item.domain, 0) for item in items])


def _padded(vectors: Tensor, step: int) -> Tensor:
    """oneDNN keeps a plan for every shape that it has multiplied in bfloat16, so the shapes must be few."""
    return functional.pad(vectors.to(serving_dtype()), (0, 0, 0, -len(vectors) % step))


def _english(items: Sequence[Item]) -> Tensor:
    return torch.tensor([item.english for item in items])[:, None]


def _projected(items: Sequence[Item]) -> Tensor:
    return shipped_similarity().project(torch.from_numpy(np.array([item.vector for item in items]))) * _english(items)
