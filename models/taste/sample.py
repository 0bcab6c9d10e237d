"""Weighs a sample of a desk's unvoted stories so that it stands for all of them.

By chance a sample has too many stories on one topic and too few on another, which would pass for taste.
"""

import numpy as np
from numpy.typing import NDArray

SHARPNESS = 3  # An unvoted story goes mostly to the nearest of the sampled ones.


class Sample:
    """Shares each unvoted story out among the sampled ones near it, or among all of them if none is."""

    def __init__(self, sampled: NDArray[np.bool_], unvoted: NDArray[np.bool_]) -> None:
        """Takes which of the items are sampled, and which of their possible neighbours are unvoted."""
        self._sampled, self._unvoted = sampled, unvoted
        self._links: list[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.floating]]] = []

    def link(self, items: NDArray[np.intp], neighbours: NDArray[np.intp], strengths: NDArray[np.floating]) -> None:
        counts = self._sampled[items] & self._unvoted[neighbours]
        self._links.append((items[counts], neighbours[counts], strengths[counts] ** SHARPNESS))

    def multiples(self) -> NDArray[np.float32]:
        """Returns what each item's weight is multiplied by. The mean is 1, and any other item gets just that."""
        multiples = np.ones(len(self._sampled), np.float32)
        size, whole = self._sampled.sum(), self._unvoted.sum()
        if 0 < size < whole:
            items, neighbours, claims = map(np.concatenate, zip(*self._links, strict=True))
            shares = claims / np.bincount(neighbours, claims)[neighbours]
            claimed = np.bincount(items, shares, len(multiples))[self._sampled]
            multiples[self._sampled] += (claimed - claimed.mean()) * size / whole
        return multiples
