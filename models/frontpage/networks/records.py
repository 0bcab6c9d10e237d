"""Records how a domain's or a sharer's earlier stories did."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.frontpage.items import Item
from models.frontpage.outcomes import Floats, Outcomes

HALF_LIFE = 1.5  # years, of the recent form
BLOCKS = 60
LINK_KEYS, SHARER_KEYS = 3, 2
FIGURES = 7  # for each key


@dataclass(frozen=True)
class Keys:
    """Names are kept only as hashes. An item has a row of link keys, and a row of sharer keys for each sharer."""

    links: NDArray[np.int32]  # (items, LINK_KEYS); zero for none
    sharers: NDArray[np.int32]  # (shares, SHARER_KEYS)
    owners: NDArray[np.intp]  # (shares,): the item of each

    @classmethod
    def of(cls, items: Sequence[Item]) -> "Keys":
        links = [(hashed(item.domain), hashed(f"*.{parent_of(item.domain)}"), _section(item)) for item in items]
        shares = [
            (row, hashed(f"@{sharer}"), hashed(f"{sharer} {item.domain}") if item.domain else 0)
            for row, item in enumerate(items)
            for sharer in item.sharers
        ]
        linked = np.array([bool(item.domain) for item in items], bool)[:, None]
        table = np.array(shares, np.int32).reshape(-1, 1 + SHARER_KEYS)
        return cls(np.array(links, np.int32).reshape(-1, LINK_KEYS) * linked, table[:, 1:], table[:, 0].astype(np.intp))

    def between(self, start: int, end: int) -> "Keys":
        first, last = self.owners.searchsorted([start, end])
        return Keys(self.links[start:end], self.sharers[first:last], self.owners[first:last] - start)


class Records:
    def __init__(self) -> None:
        self.keys = np.zeros(1, np.int32)  # Sorted. The zero key stays empty.
        self.sums = np.zeros((1, 6), np.float32)  # stories, surplus labels and success: of all time, then recent

    @classmethod
    def restore(cls, tensors: Mapping[str, Tensor]) -> "Records":
        records = cls()
        records.keys, records.sums = tensors["records.keys"].numpy(), tensors["records.sums"].float().numpy()
        return records

    def tensors(self) -> dict[str, Tensor]:
        sums = torch.from_numpy(self.sums).clamp(-60_000, 60_000).half()
        return {"records.keys": torch.from_numpy(self.keys), "records.sums": sums}

    def figures(self, keys: Keys) -> tuple[Floats, Floats]:
        """Returns (items, LINK_KEYS, FIGURES), and (items, SHARER_KEYS, FIGURES) as the mean over known sharers."""
        each = self._figures(keys.sharers)
        sharers = np.zeros((len(keys.links), SHARER_KEYS, FIGURES), np.float32)
        np.add.at(sharers, keys.owners, each)
        known = sharers[:, :1, :1].copy()
        sharers /= known.clip(1)
        sharers[:, :1, :1] = np.log2(1 + known)
        return self._figures(keys.links), sharers

    def learn(self, keys: Keys, outcomes: Outcomes) -> tuple[Floats, Floats]:
        """Counts rows that are in order of time, and returns the figures that each had from earlier blocks alone."""
        known = np.unique(np.concatenate([self.keys, keys.links.ravel(), keys.sharers.ravel()]))
        sums = np.zeros((len(known), 6), np.float32)
        sums[known.searchsorted(self.keys)] = self.sums
        self.keys, self.sums = known, sums
        labels = outcomes.labels
        worth = np.stack([np.ones_like(labels), labels - outcomes.usual(labels), outcomes.success()] * 2, 1)
        worth = worth.astype(np.float32)
        bounds = np.unique(np.linspace(0, len(labels), BLOCKS + 1).astype(int))
        figures = []
        for start, end in pairwise(bounds):
            block = keys.between(start, end)
            figures.append(self.figures(block))
            self.sums[:, 3:] *= 0.5 ** (np.ptp(outcomes.years[max(0, start - 1) : end]) / HALF_LIFE)
            np.add.at(self.sums, known.searchsorted(block.links), worth[start:end, None])
            np.add.at(self.sums, known.searchsorted(block.sharers), worth[start + block.owners, None])
            self.sums[known.searchsorted(0)] = 0
        links, sharers = zip(*figures, strict=True)
        return np.concatenate(links), np.concatenate(sharers)

    def _figures(self, keys: NDArray[np.int32]) -> Floats:
        places = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        sums = self.sums[places] * (self.keys[places] == keys)[..., None]
        stories, surplus, success, recent, recent_surplus, recent_success = np.moveaxis(sums, -1, 0)
        # Each is scaled to about 1. The rows added to a divisor draw a short record towards the usual.
        ever = [stories > 0, np.log1p(stories) / 3, 5 * surplus / (stories + 8), 2 * success / (stories + 4)]
        lately = [np.log1p(recent) / 2, 5 * recent_surplus / (recent + 4), 2 * recent_success / (recent + 2)]
        return np.stack(ever + lately, -1)


def hashed(name: str) -> int:
    return zlib.crc32(name.encode()) - 2**31


def parent_of(domain: str) -> str:
    """Gives github.io for me.github.io, and bbc.co.uk for news.bbc.co.uk. As a mere hint, it needs no suffix list."""
    parts = domain.split(".")
    under_country = len(parts) > 2 and len(parts[-1]) == 2 and len(parts[-2]) <= 3
    return ".".join(parts[-3 if under_country else -2 :])


def _section(item: Item) -> int:
    """Hashes the first step of the path, which on github.com or medium.com is the author."""
    return hashed(f"{item.domain}/{item.path[1:].partition('/')[0].partition('?')[0]}") if item.path else 0
