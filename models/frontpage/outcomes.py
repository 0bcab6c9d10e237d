"""Sets the outcomes of training rows against what was usual for their sample and year."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from models.frontpage.items import Example

Floats = NDArray[np.floating]
YEAR = 365.25 * 24 * 3600
PRIOR_ROWS = 200  # A year with fewer rows is mostly judged by its whole sample.


@dataclass(frozen=True)
class Outcomes:
    labels: Floats
    points: Floats  # NaN where unknown
    samples: NDArray[np.intp]
    years: Floats  # since 1970; all zero if the rows have no dates

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Outcomes":
        years = np.array([example.posted_at.timestamp() / YEAR if example.posted_at else 0.0 for example in examples])
        # A mistyped year would otherwise make every other row ancient, and so weightless.
        latest = np.quantile(years, 0.98, method="lower") + 0.5 if len(years) else 0.0
        return cls(
            np.array([example.label for example in examples], float),
            np.array([example.points for example in examples], float),
            np.unique([example.sample for example in examples], return_inverse=True)[1],
            years.clip(max=latest),
        )

    @property
    def ages(self) -> Floats:
        return self.years.max() - self.years

    def usual(self, values: Floats) -> Floats:
        """Returns for each row the mean of `values` over its sample in its year."""
        of_sample = (np.bincount(self.samples, values) / np.bincount(self.samples))[self.samples]
        groups = np.unique(self.samples * 100_000 + self.years.astype(int), return_inverse=True)[1]
        return (np.bincount(groups, values)[groups] + PRIOR_ROWS * of_sample) / (
            np.bincount(groups)[groups] + PRIOR_ROWS
        )

    def standardized(self, values: Floats) -> Floats:
        surplus = values - self.usual(values)
        return surplus / np.sqrt(self.usual(surplus**2) + 1e-6)

    def success(self) -> Floats:
        """Standardizes the logarithm of the points, or the label where those are unknown."""
        known = ~np.isnan(self.points)
        by_label = self.standardized(self.labels)
        if not known.any():
            return by_label
        logarithms = np.log1p(self.points.clip(0))
        return np.where(known, self.standardized(np.where(known, logarithms, logarithms[known].mean())), by_label)


def log_odds(rates: Floats | float) -> Floats:
    bounded = np.clip(rates, 1e-3, 1 - 1e-3)
    return np.log(bounded / (1 - bounded))
