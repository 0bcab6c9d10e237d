"""Describes a story's origin as StreetEYE did: its domain and sharers if they are common, and a count of the rest."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from models.frontpage.items import Item
from models.frontpage.networks.base import Inputs
from models.nn.batching import padded

TOP_DOMAINS = 100
TOP_SHARERS = 1000
LEAST_STORIES = 3


@dataclass(frozen=True)
class Origins:
    domains: Sequence[str]
    sharers: Sequence[str]

    @classmethod
    def count(cls, items: Sequence[Item]) -> "Origins":
        return cls(
            _commonest((item.domain for item in items if item.domain), TOP_DOMAINS),
            _commonest((sharer for item in items for sharer in item.sharers), TOP_SHARERS),
        )

    @classmethod
    def from_settings(cls, settings: Mapping[str, Sequence[str]]) -> "Origins":
        return cls(settings["domains"], settings["sharers"])

    def settings(self) -> dict[str, Sequence[str]]:
        return {"domains": self.domains, "sharers": self.sharers}

    def columns(self, items: Sequence[Item]) -> dict[str, Tensor]:
        """Returns the positions of the ones, counted from 1. Every other domain shares the last."""
        domains, sharers = self._numbers
        top = [[sharers[sharer] for sharer in item.sharers if sharer in sharers] for item in items]
        others = np.log1p([[len(item.sharers) - len(found)] for item, found in zip(items, top, strict=True)])
        return {
            "domain": padded([[domains.get(item.domain, len(domains) + 1)] if item.domain else [] for item in items]),
            "sharers": padded(top),
            "other_sharers": torch.from_numpy(others).float(),
        }

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        return [{name: number for number, name in enumerate(names, 1)} for names in (self.domains, self.sharers)]


class OneHots(nn.Module):
    """Applies a linear layer to the one-hot features, by looking rows up."""

    def __init__(self, origins: Origins, width: int) -> None:
        super().__init__()
        self.domains = nn.Embedding(len(origins.domains) + 2, width, padding_idx=0)
        self.sharers = nn.Embedding(len(origins.sharers) + 1, width, padding_idx=0)
        self.other_sharers = nn.Linear(1, width, bias=False)
        for weight in self.parameters():
            nn.init.zeros_(weight)

    def forward(self, batch: Inputs) -> tuple[Tensor, Tensor]:
        sharers = self.sharers(batch["sharers"]).sum(1) + self.other_sharers(batch["other_sharers"])
        return self.domains(batch["domain"]).sum(1), sharers


def _commonest(names: Iterable[str], most: int) -> list[str]:
    return [name for name, stories in Counter(names).most_common(most) if stories >= LEAST_STORIES]
