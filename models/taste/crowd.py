"""Holds many stories as arrays, with just what a taste needs to place them. This module is free of torch."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray


class Placeable(Protocol):
    @property
    def vector(self) -> NDArray[np.float32]: ...
    @property
    def english(self) -> bool: ...
    @property
    def domain(self) -> str: ...


class Crowd(NamedTuple):
    vectors: NDArray[np.floating]  # (stories, width)
    english: NDArray[np.bool_]
    domains: NDArray[np.object_]

    @classmethod
    def of(cls, items: Sequence[Placeable]) -> "Crowd":
        return cls(
            np.array([item.vector for item in items], np.float32),
            np.array([item.english for item in items], bool),
            np.array([item.domain for item in items], object),
        )

    def take(self, rows: NDArray[np.intp] | NDArray[np.bool_]) -> "Crowd":
        return Crowd(self.vectors[rows], self.english[rows], self.domains[rows])
