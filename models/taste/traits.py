"""What a story has or lacks: its words, the parts of its link, and who shared it."""

import re
from collections.abc import Sequence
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
_LINK = re.compile(r"(?:[a-z]+://)?[^/?#]*(/[^/?#]*)?([^?#]*)")
_FORM = re.compile(r"^\w+:/+(?:www\.)?|\.[a-z]{2,4}$|/$|(?<=[?&;])\w+=|[#~]|\b(?:19|20)\d\d\b")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        "an and are as at be but by can com for from has have how htm html in index is it its not of on or org"
        " that the this to was we what why will with you your",
    )
)


class Item(NamedTuple):
    """A story, as far as a taste reads it."""

    vector: NDArray[np.float32]
    text: str
    english: bool = True
    url: str = ""
    domain: str = ""
    sources: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()


class Kind(NamedTuple):
    """How much of a taste one kind of trait is expected to explain: a prior variance."""

    always: float
    if_rare: float  # A like says more about a small blog than about GitHub.
    tuned_by: str


KINDS = {
    "word": Kind(0.0, 0.3, "words"),
    "characters": Kind(1.0, 1.0, "words"),
    "domain": Kind(0.05, 0.2, "origin"),
    "section": Kind(0.0, 0.25, "origin"),
    "host": Kind(0.0, 0.15, "origin"),
    "form": Kind(0.0, 0.25, "origin"),
    "source": Kind(0.1, 0.15, "origin"),
    "account": Kind(0.05, 0.2, "origin"),
}
RARE = 0.003  # the share of stories below which a trait is rare


def words_of(text: str) -> list[str]:
    return [word for word in _WORD.findall(text[:TEXT_LIMIT].lower()) if word not in _FILLER]


def traits_of(item: Item) -> tuple[tuple[str, ...], ...]:
    """In the order of `KINDS`."""
    return (*_read(item.text, item.english, item.url, item.domain), item.sources, item.accounts)


@lru_cache(maxsize=8192)  # Each refit reads much the same stories.
def _read(text: str, english: bool, url: str, domain: str) -> tuple[tuple[str, ...], ...]:
    url = url[:TEXT_LIMIT].lower()
    section, rest = link.groups("") if (link := _LINK.match(url)) else ("", "")
    words = words_of(text) + words_of(section + rest)
    spaced = "" if english else f" {text[:TEXT_LIMIT].casefold()} "
    # A Chinese or Japanese word is about two characters, and no space ends it.
    size = 2 if max(spaced, default="") >= "\u3040" else 4
    return (
        tuple(dict.fromkeys([word[:STEM] for word in words])),
        tuple(dict.fromkeys([spaced[at : at + size] for at in range(len(spaced) - size + 1)])),
        (domain,) if domain else (),
        (domain + section,) if domain else (),
        tuple(dict.fromkeys(domain.split("."))) if domain else (),
        tuple(dict.fromkeys(_FORM.findall(url))),
    )


@dataclass(frozen=True)
class Sparse:
    """A matrix of items by traits, as its filled cells."""

    rows: Tensor
    columns: Tensor
    values: Tensor
    shape: tuple[int, int]

    def times(self, weights: Tensor) -> Tensor:
        return torch.zeros(self.shape[0]).index_add_(0, self.rows, self.values * weights.index_select(0, self.columns))

    def transposed(self) -> "Sparse":
        return Sparse(self.columns, self.rows, self.values, (self.shape[1], self.shape[0]))

    def squared(self) -> "Sparse":
        return Sparse(self.rows, self.columns, self.values.square(), self.shape)


class Traits:
    """The traits of the stories that a desk has judged. No other trait can have a weight."""

    def __init__(self, judged: Sequence[Item], others: Sequence[Item], multipliers: dict[str, float]) -> None:
        self.columns: list[dict[str, int]] = []
        self.names: list[str] = []
        for of_kind in zip(*map(traits_of, judged), strict=True):
            names = dict.fromkeys(chain.from_iterable(of_kind))
            self.columns.append({name: column for column, name in enumerate(names, len(self.names))})
            self.names += names
        self.kinds = torch.arange(len(KINDS)).repeat_interleave(torch.tensor([len(each) for each in self.columns]))
        priors = torch.tensor(
            [[k.always * multipliers[k.tuned_by], k.if_rare * multipliers[k.tuned_by]] for k in KINDS.values()]
        )[self.kinds]
        seen = self._cells([*judged, *others])
        shares = torch.bincount(seen.columns, minlength=len(self.names)) / (seen.shape[0] + 1 / RARE)
        self.scales = (priors[:, 0] + priors[:, 1] * (1 + shares / RARE).rsqrt()).sqrt()

    def matrix(self, items: Sequence[Item]) -> Sparse:
        cells = self._cells(items)
        return Sparse(cells.rows, cells.columns, cells.values * self.scales[cells.columns], cells.shape)

    def _cells(self, items: Sequence[Item]) -> Sparse:
        """Each kind of an item has unit length, so that a long summary does not outweigh a bare headline."""
        rows, columns, values = [], [], []
        for known, of_kind in zip(self.columns, zip(*map(traits_of, items), strict=True), strict=True):
            counts = np.fromiter(map(len, of_kind), np.int64)
            found = np.fromiter(map(known.get, chain.from_iterable(of_kind), repeat(-1)), np.int64)
            rows.append(np.arange(len(items)).repeat(counts)[found >= 0])
            columns.append(found[found >= 0])
            values.append(counts[rows[-1]].astype(np.float32) ** -0.5)
        row, column, value = (torch.from_numpy(np.concatenate(parts)) for parts in (rows, columns, values))
        return Sparse(row, column, value, (len(items), len(self.names)))
