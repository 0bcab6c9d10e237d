"""Turns logits into chances, by one line for stories with a link and one for those without (Platt scaling)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from models.frontpage.items import Item
from models.frontpage.networks.base import VIEWS
from models.frontpage.outcomes import Floats, log_odds

SLOPE_PRIOR = 4.0  # Holds the slope near 1 when rows are few.
LEAST_SLOPE = 0.05  # A bad validation set must not turn the ranking over.


@dataclass(frozen=True)
class Calibration:
    lines: Sequence[Sequence[float]]  # slope and intercept, without a link and with one

    @classmethod
    def fit(cls, logits: Floats, labels: Floats) -> "Calibration":
        """`logits` are (views, rows), of rows that the network was not trained on."""
        slopes = [_slope(row, np.tile(labels, 2)) for row in _by_link(logits)]
        return cls([(slope, 0.0) for slope in slopes]).centred(logits, labels)

    def centred(self, logits: Floats, labels: Floats) -> "Calibration":
        """Keeps the slopes, and makes the mean chance equal to the rate of these rows."""
        pairs = zip(self.lines, _by_link(logits), strict=True)
        return Calibration([(slope, _intercept(slope * row, labels.mean())) for (slope, _), row in pairs])

    def chances(self, logits: Floats, items: Sequence[Item]) -> Floats:
        slopes, intercepts = np.array(self.lines)[[int(bool(item.domain)) for item in items]].T
        return sigmoid(slopes * logits + intercepts)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)


def _by_link(logits: Floats) -> list[Floats]:
    """Sharers do not choose the line, so that one whom the network does not know changes nothing."""
    return [logits[[view.link == link for view in VIEWS]].ravel() for link in (False, True)]


def _slope(logits: Floats, labels: Floats) -> float:
    from scipy.optimize import minimize_scalar  # Only training needs SciPy, which is slow to load.

    def loss(slope: float) -> float:
        scaled = slope * logits.astype(float)
        scaled += _intercept(scaled, labels.mean())
        return (np.logaddexp(0, scaled) - labels * scaled).sum() + SLOPE_PRIOR * (slope - 1) ** 2 / 2

    return float(minimize_scalar(loss, bounds=(LEAST_SLOPE, 10), options={"xatol": 1e-3}).x)


def _intercept(logits: Floats, rate: float) -> float:
    from scipy.optimize import brentq

    wanted = log_odds(rate)
    low, high = wanted - logits.max() - 1, wanted - logits.min() + 1
    return float(brentq(lambda intercept: sigmoid(logits + intercept).mean() - sigmoid(wanted), low, high))
