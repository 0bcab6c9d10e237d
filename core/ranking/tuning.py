"""What a desk's own votes may change about how its taste is fitted."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Tuning:
    """The first four multiply the defaults."""

    words: float = 1.0
    origin: float = 1.0  # domain, sources and accounts
    trust: float = 1.0  # how closely the model follows each vote
    memory: float = 1.0  # the half-life of a vote
    slope: float | None = None  # None until the desk is calibrated
    intercept: float = 0.0
    seen_until: float = 0.0  # the POSIX time of the latest story that shaped it

    def chances(self, scores: NDArray[np.floating]) -> NDArray[np.floating] | None:
        """That a vote on each story is a like."""
        return None if self.slope is None else 0.5 + 0.5 * np.tanh((self.slope * scores + self.intercept) / 2)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Tuning":
        return cls(**{field.name: stored[field.name] for field in fields(cls) if field.name in stored})
