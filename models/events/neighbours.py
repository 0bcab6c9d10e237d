"""Finds each story's nearest others in meaning, which are the only ones that it is compared with."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]

WINDOW_HOURS = 72.0

# The many are for large events, and must be nearer.
_CANDIDATES = ((12, 0.3), (64, 0.45))  # how many, and from which cosine
_BLOCK = 256  # rows of cosines held at once


class Neighbours(NamedTuple):
    """Holds (stories, neighbours) of each, the nearest first. One outside the window has the cosine 0."""

    rows: Rows
    cosines: Floats

    def pairs(self) -> tuple[Rows, Rows]:
        """Returns each pair that is worth comparing once, the lower row first."""
        count, found = len(self.rows), []
        for most, least in _CANDIDATES:
            one, place = np.nonzero(self.cosines[:, :most] >= least)
            other = self.rows[one, place]
            found.append(np.minimum(one, other) * count + np.maximum(one, other))
        return np.divmod(np.unique(np.concatenate(found)), count)


def nearest(vectors: Floats, hours: NDArray[np.floating]) -> Neighbours:
    most = min(_CANDIDATES[-1][0], len(vectors))
    found = Neighbours(np.empty((len(vectors), most), np.intp), np.empty((len(vectors), most), np.float32))
    for start in range(0, len(vectors), _BLOCK):
        block = slice(start, start + _BLOCK)
        cosines = vectors[block] @ vectors.T
        cosines[np.abs(hours[block, None] - hours) > WINDOW_HOURS] = 0
        np.fill_diagonal(cosines[:, start:], 0)
        rows = cosines.argpartition(-most)[:, -most:]
        cosines = np.take_along_axis(cosines, rows, 1)
        order = np.argsort(-cosines)
        found.rows[block], found.cosines[block] = (np.take_along_axis(each, order, 1) for each in (rows, cosines))
    return found
