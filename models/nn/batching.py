"""Pads rows of tokens, and groups them into batches by their length."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

BATCH_TOKENS = 2048  # A batch of this size stays in the processor's cache.
PACK_TOKENS = 576
PACK_STEP = 16  # oneDNN compiles and keeps a kernel for every shape, so packs are filled up to few sizes.

TokenIds = Sequence[int] | np.ndarray


def padded(rows: Sequence[TokenIds]) -> Tensor:
    """Returns int32 ids, (rows, longest), filled with zeros on the right. There is always at least one column."""
    with_filler = [*rows, [0]]
    tokens = torch.from_numpy(np.concatenate(with_filler, dtype=np.int32, casting="unsafe"))
    return pad_sequence(list(tokens.split([len(row) for row in with_filler])), batch_first=True)[:-1]


def equal_length_rows(lengths: Iterable[int], tokens: int = BATCH_TOKENS) -> Iterator[list[int]]:
    """Yields the row numbers of batches that need no padding, each of at most `tokens` or else of one row."""
    by_length: dict[int, list[int]] = {}
    for row, length in enumerate(lengths):
        by_length.setdefault(length, []).append(row)
    for length, rows in by_length.items():
        size = max(1, tokens // max(1, length))
        for start in range(0, len(rows), size):
            yield rows[start : start + size]


def equal_length_batches(texts: Sequence[TokenIds], tokens: int = BATCH_TOKENS) -> Iterator[tuple[list[int], Tensor]]:
    """Yields row numbers and their ids, (batch, tokens), for serving: no work goes to padding or to a mask."""
    for rows in equal_length_rows(map(len, texts), tokens):
        yield rows, torch.from_numpy(np.array([texts[row] for row in rows], np.int64))


class Pack(NamedTuple):
    """Holds texts end to end, so that a layer multiplies one matrix however their lengths differ."""

    rows: list[int]  # the texts' numbers
    ids: Tensor  # (tokens,)
    positions: Tensor  # (tokens,), each within its own text
    runs: list[tuple[int, int]]  # how many texts in a row have one length, and that length

    def runs_of(self, states: Tensor) -> Iterator[Tensor]:
        """Yields views of (tokens, width), each (texts, length, width)."""
        start = 0
        for texts, length in self.runs:
            yield states[start : start + texts * length].view(texts, length, -1)
            start += texts * length

    def means(self, states: Tensor) -> Tensor:  # (tokens, width) -> (texts, width), in float32
        return torch.cat([run.mean(1) for run in self.runs_of(states.float())])


def packs(texts: Sequence[TokenIds], tokens: int = PACK_TOKENS) -> Iterator[Pack]:
    """Yields all the texts, the shortest first, in packs of at most `tokens` or else of one text."""
    rows: list[int] = []
    used = 0
    for row in sorted(range(len(texts)), key=lambda row: len(texts[row])):
        if rows and used + len(texts[row]) > tokens:
            yield _pack(texts, rows)
            rows, used = [], 0
        rows.append(row)
        used += len(texts[row])
    if rows:
        yield _pack(texts, rows)


def _pack(texts: Sequence[TokenIds], rows: list[int]) -> Pack:
    lengths = [len(texts[row]) for row in rows]
    filler = np.zeros(-sum(lengths) % PACK_STEP, np.int64)
    ids = np.concatenate([*(texts[row] for row in rows), filler])
    positions = np.concatenate([*map(np.arange, lengths), filler])
    runs = [(count, length) for length, count in Counter(lengths).items()]
    return Pack(rows, torch.from_numpy(ids), torch.from_numpy(positions), runs)


def similar_length_rows(
    lengths: Iterable[int], rows: int = 256, tokens: float = math.inf, shuffle: bool = False
) -> list[list[int]]:
    """Returns the row numbers of batches that need little padding, each within both `rows` and `tokens`."""
    sizes = list(lengths)
    keys = np.array(sizes)
    if shuffle:  # The noise mixes neighbouring lengths, and gives each epoch other batches.
        keys = keys * (1 + 0.5 * torch.rand(len(sizes)).numpy())
    batches: list[list[int]] = []
    longest = 0
    for row in np.argsort(keys, kind="stable").tolist():
        longest = max(longest, sizes[row])
        if not batches or len(batches[-1]) == rows or longest * (len(batches[-1]) + 1) > tokens:
            batches.append([])
            longest = sizes[row]
        batches[-1].append(row)
    if shuffle:
        return [batches[number] for number in torch.randperm(len(batches)).tolist()]
    return batches
