"""Defines `average`, StreetEYE's winner: the mean word vector beside one-hot origins, through one hidden layer."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from torch import Tensor, nn

from models.frontpage.items import Item
from models.frontpage.networks.base import Inputs, Network, Vectors, View, combined
from models.frontpage.networks.onehots import OneHots, Origins
from models.nn.stemming import Stemmer


class AverageNetwork(Network):
    architecture = "average"

    def __init__(
        self, stemmer: Stemmer, terms: Sequence[str], width: int, origins: Origins, hidden: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.stemmer, self.origins = stemmer, origins
        self.numbers = {term: number for number, term in enumerate(terms, 1)}
        self.words = nn.EmbeddingBag(len(terms) + 1, width, mode="mean", padding_idx=0)
        self.headline = nn.Linear(width, hidden)
        self.one_hots = OneHots(origins, hidden)
        self.output = nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, 1))

    @classmethod
    def restore(cls, settings: Mapping[str, Any], tensors: Mapping[str, Tensor]) -> Self:
        stemmer = Stemmer(frozenset(settings["stop_words"]), frozenset(settings["phrases"]))
        hidden, width = tensors["headline.weight"].shape
        network = cls(stemmer, settings["terms"], width, Origins.from_settings(settings["origins"]), hidden)
        network.load_state_dict(tensors)
        return network

    def settings(self) -> dict[str, Any]:
        return {
            "stop_words": sorted(self.stemmer.stop_words),
            "phrases": sorted(self.stemmer.phrases),
            "terms": list(self.numbers),
            "origins": self.origins.settings(),
        }

    def read(self, items: Sequence[Item], vectors: Vectors | None = None) -> Inputs:
        terms = (self.stemmer.terms(item.headline) for item in items)
        tokens = [[self.numbers[term] for term in found if term in self.numbers] for found in terms]
        return Inputs.of(tokens, **self.origins.columns(items))

    def forward(self, batch: Inputs, views: Sequence[View]) -> Tensor:
        return self.output(combined(views, self.headline(self.words(batch["tokens"])), *self.one_hots(batch)))

    def word_embeddings(self) -> nn.Module:
        return self.words

    def penalized(self) -> Iterator[Tensor]:
        yield self.headline.weight
        yield from self.one_hots.parameters()
