"""Defines the two LSTM architectures."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from models.frontpage.items import Item
from models.frontpage.networks.base import Inputs, Network, Vectors, View, combined
from models.frontpage.networks.onehots import OneHots, Origins
from models.nn.batching import padded
from models.nn.lstm import Lstm

# No word holds a space, so no headline can spell one of these tokens.
OTHER_DOMAIN, OTHER_SHARER = "other domain", "other sharer"


class _Recurrent(Network):
    def __init__(self, lstm: Lstm, origins: Origins) -> None:
        super().__init__()
        self.lstm, self.origins = lstm, origins

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Self:
        network = cls(Lstm.from_settings(settings["lstm"]), Origins.from_settings(settings["origins"]))
        network.load_state_dict(tensors)
        return network

    def settings(self) -> dict[str, Any]:
        return {"lstm": self.lstm.settings(), "origins": self.origins.settings()}

    def word_embeddings(self) -> nn.Module:
        return self.lstm.embeddings

    def headlines(self, items: Sequence[Item]) -> list[list[int]]:
        return [self.lstm.vocabulary.encode(item.headline).tolist() for item in items]


class LstmNetwork(_Recurrent):
    """Reads the domain and the sharers as tokens in front of the headline."""

    architecture = "lstm"

    def __init__(self, lstm: Lstm, origins: Origins) -> None:
        super().__init__(lstm, origins)
        self.output = nn.Linear(lstm.features, 1)

    @staticmethod
    def origin_tokens(origins: Origins) -> list[str]:
        domains = (f"domain: {domain}" for domain in origins.domains)
        return [OTHER_DOMAIN, OTHER_SHARER, *domains, *(f"sharer: {sharer}" for sharer in origins.sharers)]

    def read(self, items: Sequence[Item], vectors: Vectors | None = None) -> Inputs:
        numbers = self.lstm.vocabulary.numbers
        domains = [[numbers.get(f"domain: {i.domain}", numbers[OTHER_DOMAIN])] if i.domain else [] for i in items]
        sharers = [[numbers.get(f"sharer: {name}", numbers[OTHER_SHARER]) for name in item.sharers] for item in items]
        # An archive without links, or without sharers, has left those tokens random.
        return Inputs.of(
            self.headlines(items),
            domain=padded(domains) * bool(self.origins.domains),
            sharers=padded(sharers) * bool(self.origins.sharers),
        )

    def forward(self, batch: Inputs, views: Sequence[View]) -> Tensor:
        opening, words = batch["tokens"].tensor_split([1], dim=1)
        ids = torch.cat(
            [torch.cat([opening, batch["domain"] * v.link, batch["sharers"] * v.sharers, words], 1) for v in views]
        )
        ids = ids.take_along_dim((ids == 0).byte().argsort(dim=1, stable=True), 1)  # Moves the padding to the end.
        return self.output(self.lstm.read(ids)).view(len(views), len(batch), 1)

    def penalized(self) -> Iterator[Tensor]:
        yield self.output.weight


class HybridNetwork(_Recurrent):
    """Reads the headline alone with an LSTM, and joins that to the one-hot features."""

    architecture = "hybrid"

    def __init__(self, lstm: Lstm, origins: Origins) -> None:
        super().__init__(lstm, origins)
        hidden = lstm.shape.hidden
        self.headline = nn.Linear(lstm.features, hidden)
        self.one_hots = OneHots(origins, hidden)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(lstm.dropouts.outputs), nn.Linear(hidden, 1))

    def read(self, items: Sequence[Item], vectors: Vectors | None = None) -> Inputs:
        return Inputs.of(self.headlines(items), **self.origins.columns(items))

    def forward(self, batch: Inputs, views: Sequence[View]) -> Tensor:
        return self.output(combined(views, self.headline(self.lstm.read(batch["tokens"])), *self.one_hots(batch)))

    def penalized(self) -> Iterator[Tensor]:
        yield self.headline.weight
        yield from self.one_hots.parameters()
