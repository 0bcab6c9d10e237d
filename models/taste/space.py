"""Places stories for one desk. Its unvoted stories show what the topics are, and votes only pick among them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from models.reader.labels import MEANING_WIDTH, SUBJECT_SHARE, SUBJECT_WIDTH
from models.taste.crowd import Crowd, Placeable
from models.taste.sample import Sample

TASTE_SHARE = 0.3  # Whom a story would interest counts for this much of a cosine here, far more than in grouping.
_EMPHASIS = torch.tensor(
    [(1 - TASTE_SHARE) / (1 - SUBJECT_SHARE)] * MEANING_WIDTH + [TASTE_SHARE / SUBJECT_SHARE] * SUBJECT_WIDTH
).sqrt()
CENTRE_PRIOR = 50  # stories
DOMAIN_PULL, DOMAIN_PRIOR = 0.8, 1.5
NEIGHBOURS_FROM, NEIGHBOURS_FULL = 0.32, 0.8  # cosines between which a neighbour's pull grows
NEIGHBOUR_PRIOR = 0.5  # so that one chance neighbour does not stand for a topic
OWN_PULL = 0.4
BLOCK = 128  # rows whose cosines stay in the processor's cache


class Positions(NamedTuple):
    """Holds unit vectors, (items, width). They are zero for a story in another language, which cannot be read."""

    own: Tensor  # centred on the desk's stories
    topic: Tensor  # drawn towards the story's publisher and neighbours, which evens out the accidents of its wording

    def take(self, rows: Tensor | slice) -> "Positions":
        return Positions(self.own[rows], self.topic[rows])


class Space:
    """Knows the centre of a desk's stories, the mean of each publisher, and the neighbours that a story may have."""

    def __init__(self, background: Crowd, judged: Sequence[Placeable]) -> None:
        vectors, english, domains = _joined(background, Crowd.of(judged))
        # The judged stories stay out of the centre, because what they have in common is the taste itself.
        unjudged = slice(len(background.domains))
        self.centre = english[unjudged] @ vectors[unjudged] / (english[unjudged].sum() + CENTRE_PRIOR)
        centred = _unit(vectors.sub_(self.centre), english)

        self.domain_rows = {domain: row for row, domain in enumerate(filter(None, dict.fromkeys(domains)), 1)}
        rows = self._rows(domains)
        sums = torch.zeros(len(self.domain_rows) + 1, centred.shape[1]).index_add_(0, rows, centred)
        self.domain_means = sums.mul_(DOMAIN_PULL / (torch.bincount(rows, english, len(sums))[:, None] + DOMAIN_PRIOR))
        self.domain_means[0] = 0
        self.neighbours = self._with_domain(centred, rows, english)
        self.unvoted = (english.numpy() > 0) & (np.arange(len(english)) < len(background.domains))  # of those

    def place(self, items: Sequence[Placeable], sample: Sample | None = None) -> Positions:
        """A `sample` is told each item's neighbours, which are costly to find twice."""
        vectors, english, domains = _joined(Crowd.of(items))
        own = _unit(vectors.sub_(self.centre), english)
        start = self._with_domain(own, self._rows(domains), english)
        pulls = torch.cat([self._pull(block, n * BLOCK, sample) for n, block in enumerate(start.split(BLOCK))])
        pulls /= pulls.norm(dim=1, keepdim=True) + NEIGHBOUR_PRIOR
        return Positions(own, _unit(pulls.add_(start, alpha=OWN_PULL), english))

    def _pull(self, block: Tensor, first_row: int, sample: Sample | None) -> Tensor:
        """Sums each row's few near neighbours."""
        cosines = block.numpy() @ self.neighbours.numpy().T
        near = np.flatnonzero(cosines > NEIGHBOURS_FROM)
        rows, columns = np.divmod(near, len(self.neighbours))
        strengths = torch.from_numpy(cosines.ravel()[near].clip(max=NEIGHBOURS_FULL) - NEIGHBOURS_FROM)
        if sample:
            sample.link(first_row + rows, columns, strengths.numpy())
        starts = torch.from_numpy(rows.searchsorted(range(len(block))))
        return functional.embedding_bag(
            torch.from_numpy(columns), self.neighbours, starts, mode="sum", per_sample_weights=strengths
        )

    def _with_domain(self, centred: Tensor, rows: Tensor, english: Tensor) -> Tensor:
        """A terse headline is probably about what its publisher's others are about."""
        return _unit(self.domain_means.index_select(0, rows).add_(centred), english)

    def _rows(self, domains: Sequence[str]) -> Tensor:
        return torch.from_numpy(np.array([self.domain_rows.get(domain, 0) for domain in domains]))


def _joined(*groups: Crowd) -> tuple[Tensor, Tensor, list[str]]:
    """Returns a copy of the vectors, 1 for each story that is in English, and the domains."""
    # Torch widens half precision ten times as fast as numpy does.
    vectors = torch.cat([torch.from_numpy(group.vectors) for group in groups if group.vectors.size]).float()
    english = np.concatenate([group.english for group in groups], dtype=np.float32)
    domains = np.concatenate([group.domains for group in groups]).tolist()
    return vectors.mul_(_EMPHASIS), torch.from_numpy(english), domains


def _unit(vectors: Tensor, english: Tensor) -> Tensor:
    return vectors.mul_((english / vectors.norm(dim=1).clamp(min=1e-6))[:, None])
