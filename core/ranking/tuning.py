"""Holds what a desk's own votes may change about how its taste is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.domain.stored import from_stored, stored_as, to_stored


@dataclass(frozen=True)
class Tuning:
    """The first four multiply the defaults."""

    words: float = field(default=1.0, metadata=stored_as("words"))
    origin: float = field(default=1.0, metadata=stored_as("origin"))  # domain, sources and accounts
    trust: float = field(default=1.0, metadata=stored_as("trust"))  # how closely the model follows each vote
    memory: float = field(default=1.0, metadata=stored_as("memory"))  # the half-life of a vote
    slope: float | None = field(default=None, metadata=stored_as("slope"))  # None until the desk is calibrated
    intercept: float = field(default=0.0, metadata=stored_as("intercept"))
    seen_until: float = field(default=0.0, metadata=stored_as("seen_until"))  # its latest story, in POSIX time

    def chances(self, scores: NDArray[np.floating]) -> NDArray[np.floating] | None:
        """Returns the chance that a vote on each story is a like, once the desk is calibrated."""
        return None if self.slope is None else 0.5 + 0.5 * np.tanh((self.slope * scores + self.intercept) / 2)

    def to_json(self) -> dict[str, Any]:
        return to_stored(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Tuning":
        return from_stored(cls, stored)
