"""Reads what a story has or lacks: its words, the parts of its link, and who wrote and shared it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

TEXT_LIMIT = 400  # characters of a headline and its summary
STEM = 6  # letters

_WORD = re.compile(r"[^\W\d_]\w+[+#]*")
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_LINK = re.compile(r"(?:[a-z]+://)?[^/?#]*(/[^/?#]*)?([^?#]*)")
# A file's type, a last slash, a query's names, and years. Each starts with a fixed character, which keeps it quick.
_FORM = re.compile(r"\.[a-z]{2,4}$|/$|\?\w+=|&\w+=|#|~|/(?:19|20)\d\d\b|s?://w?")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "an and are as at be but by can com for from has have how htm html in index is it its not of on or org"
        " that the this to was we what why will with you your",
    )
)


class TasteInput(NamedTuple):
    """Holds as much of a story as a taste reads."""

    vector: NDArray[np.float32]
    text: str
    english: bool = True
    url: str = ""
    domain: str = ""
    sources: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    sorts: tuple[str, ...] = ()  # such as opinion, or major news
    authors: tuple[str, ...] = ()


class TraitVariance(NamedTuple):
    """Says how much of a taste one kind of trait is expected to explain."""

    always: float
    if_rare: float  # A like says more about a small blog than about GitHub.
    tuned_by: str


KINDS = {
    "word": TraitVariance(0.06, 0.48, "words"),
    "characters": TraitVariance(0.5, 0.5, "words"),
    "domain": TraitVariance(0.02, 0.1, "origin"),
    "section": TraitVariance(0.0, 0.17, "origin"),
    "host": TraitVariance(0.0, 0.1, "origin"),
    "form": TraitVariance(0.0, 0.16, "origin"),
    "source": TraitVariance(0.06, 0.1, "origin"),
    "account": TraitVariance(0.03, 0.15, "origin"),
    "sort": TraitVariance(0.09, 0.0, "words"),
    "author": TraitVariance(0.03, 0.2, "origin"),
}
RARE = 0.003  # the share of stories below which a trait is rare

ByKind = list[tuple[tuple[str, ...], ...]]  # for each of `KINDS`, the traits of each item


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in _FILLER]


def _by_kind(items: Sequence[TasteInput]) -> ByKind:
    rows = [
        (
            *read_traits(item.text, item.english, item.url, item.domain),
            item.sources,
            item.accounts,
            item.sorts,
            item.authors,
        )
        for item in items
    ]
    return list(zip(*rows, strict=True))


@lru_cache(maxsize=8192)  # Each refit reads much the same stories.
def read_traits(text: str, english: bool, url: str, domain: str) -> tuple[tuple[str, ...], ...]:
    url = url[:TEXT_LIMIT].lower()
    section, rest = link.groups("") if (link := _LINK.match(url)) else ("", "")
    words = words_of(f"{text[:TEXT_LIMIT]} {section}{rest}")
    return (
        tuple(dict.fromkeys([word[:STEM] for word in words])),
        () if english else _runs(f" {text[:TEXT_LIMIT].casefold()} "),
        (domain,) if domain else (),
        (domain + section,) if domain else (),
        tuple(dict.fromkeys(domain.split("."))) if domain else (),
        tuple(dict.fromkeys(_FORM.findall(url))),
    )


def _runs(text: str) -> tuple[str, ...]:
    # A Chinese or Japanese word is about two characters, and no space ends it.
    size = 2 if _IDEOGRAPH.search(text) else 4
    return tuple(dict.fromkeys([text[at : at + size] for at in range(len(text) - size + 1)]))


@dataclass(frozen=True)
class Sparse:
    """Holds a matrix of items by traits as its filled cells."""

    rows: Tensor
    columns: Tensor
    values: Tensor
    shape: tuple[int, int]

    def times(self, weights: Tensor) -> Tensor:
        return torch.zeros(self.shape[0]).index_add_(0, self.rows, self.values * weights.index_select(0, self.columns))

    def transposed(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values, (self.shape[1], self.shape[0]))

    def scaled(self, by_column: Tensor) -> "Sparse":
        return Sparse(self.rows, self.columns, self.values * by_column[self.columns], self.shape)

    def squared(self) -> "Sparse":
        return Sparse(self.rows, self.columns, self.values.square(), self.shape)


@dataclass(frozen=True)
class Traits:
    """Lists the traits of the stories that a desk has judged. No other trait can have a weight."""

    columns: list[dict[str, int]]  # for each kind
    names: list[str]  # for each column, as are the next two
    kinds: Tensor
    scales: Tensor

    @classmethod
    def fit(cls, items: Sequence[TasteInput], judged: int, multipliers: Mapping[str, float]) -> tuple["Traits", Sparse]:
        """Takes the traits of the first `judged` items, and returns the matrix of all items too, as it is at hand."""
        by_kind = _by_kind(items)
        columns: list[dict[str, int]] = []
        names: list[str] = []
        for of_kind in by_kind:
            found = dict.fromkeys(chain.from_iterable(of_kind[:judged]))
            columns.append({name: column for column, name in enumerate(found, len(names))})
            names += found
        kinds = torch.arange(len(KINDS)).repeat_interleave(torch.tensor([len(each) for each in columns]))
        always, if_rare, multiplier = torch.tensor([(*k[:2], multipliers[k.tuned_by]) for k in KINDS.values()])[kinds].T
        cells = _cells(by_kind, columns)
        shares = torch.bincount(cells.columns, minlength=len(names)) / (len(items) + 1 / RARE)
        scales = (multiplier * (always + if_rare * (1 + shares / RARE).rsqrt())).sqrt()
        return cls(columns, names, kinds, scales), cells.scaled(scales)

    def matrix(self, items: Sequence[TasteInput]) -> Sparse:
        return _cells(_by_kind(items), self.columns).scaled(self.scales)


def _cells(by_kind: ByKind, known: Sequence[Mapping[str, int]]) -> Sparse:
    """Each kind of an item has unit length, so that a long summary does not outweigh a bare headline."""
    rows, columns, values = [], [], []
    for column_of, of_kind in zip(known, by_kind, strict=True):
        counts = np.fromiter(map(len, of_kind), np.int64)
        found = np.fromiter(map(column_of.get, chain.from_iterable(of_kind), repeat(-1)), np.int64)
        rows.append(np.arange(len(counts)).repeat(counts)[found >= 0])
        columns.append(found[found >= 0])
        values.append(counts[rows[-1]].astype(np.float32) ** -0.5)
    row, column, value = (torch.from_numpy(np.concatenate(parts)) for parts in (rows, columns, values))
    return Sparse(row, column, value, (len(by_kind[0]), sum(map(len, known))))
