"""Finds each story's nearest others in meaning, which are the only ones that it is compared with."""

from typing import NamedTuple

import numpy as np
import torch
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
    everyone = torch.from_numpy(vectors)
    found = []
    for start in range(0, len(vectors), _BLOCK):
        rows = np.arange(start, min(start + _BLOCK, len(vectors)))
        cosines = everyone[rows] @ everyone.T
        cosines.masked_fill_(torch.from_numpy(np.abs(hours[rows, None] - hours) > WINDOW_HOURS), 0)
        cosines[rows - start, rows] = 0
        found.append(cosines.topk(min(_CANDIDATES[-1][0], len(vectors))))
    return Neighbours(
        torch.cat([top.indices for top in found]).numpy(), torch.cat([top.values for top in found]).numpy()
    )
