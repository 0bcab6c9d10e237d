"""Measures how good a set of chances is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import confusion_matrix, fbeta_score, precision_recall_curve, roc_auc_score

from models.frontpage.outcomes import Floats

BETA = 0.667  # Precision counts for more than recall: a front page has few slots.
BINS = 10
RESAMPLES = 1000


@dataclass(frozen=True)
class Figures:
    auc: float
    auc_interval: tuple[float, float]
    lift: float  # the rate in the top tenth, over the rate of all
    f_beta: float
    confusion: tuple[int, int, int, int]  # true negatives, false positives, false negatives, true positives
    calibration_error: float
    bins: list[tuple[float, float, int]]  # mean chance, rate, rows


def measure(labels: Floats, chances: Floats, threshold: float, beta: float = BETA) -> Figures:
    picked = chances >= threshold
    top = chances >= np.quantile(chances, 0.9)
    return Figures(
        auc(labels, chances),
        interval(resampled_aucs(labels, chances)),
        float(labels[top].mean() / labels.mean()),
        float(fbeta_score(labels, picked, beta=beta, zero_division=0)),
        tuple(confusion_matrix(labels, picked, labels=[0, 1]).ravel().tolist()),
        calibration_error(labels, chances),
        reliability(labels, chances),
    )


def auc(labels: Floats, scores: Floats) -> float:
    return float(roc_auc_score(labels, scores)) if 0 < labels.mean() < 1 else 0.5


def resampled_aucs(labels: Floats, scores: Floats) -> Floats:
    """Bootstraps within each class. The draws depend on the labels alone, so two models' results pair up."""
    random = np.random.default_rng(0)
    ranks = np.unique(scores, return_inverse=True)[1]

    def drawn(members: NDArray[np.intp]) -> Floats:
        return np.bincount(random.choice(members, len(members)), minlength=ranks.max() + 1) / len(members)

    positives, negatives = ranks[labels == 1], ranks[labels == 0]
    draws = ((drawn(positives), drawn(negatives)) for _ in range(RESAMPLES))
    return np.array([(hits * (misses.cumsum() - misses / 2)).sum() for hits, misses in draws])


def interval(draws: Floats) -> tuple[float, float]:
    """Returns the middle 95%."""
    low, high = np.quantile(draws, [0.025, 0.975])
    return float(low), float(high)


def reliability(labels: Floats, chances: Floats) -> list[tuple[float, float, int]]:
    """Groups the rows into bins of equal size, by rising chance."""
    bins = np.array_split(np.argsort(chances, kind="stable"), int(np.clip(len(labels) // 30, 1, BINS)))
    return [(float(chances[rows].mean()), float(labels[rows].mean()), len(rows)) for rows in bins]


def calibration_error(labels: Floats, chances: Floats) -> float:
    return sum(abs(chance - rate) * rows for chance, rate, rows in reliability(labels, chances)) / len(labels)


def best_threshold(labels: Floats, chances: Floats, beta: float = BETA) -> float:
    precision, recall, thresholds = precision_recall_curve(labels, chances)
    scores = (1 + beta**2) * precision * recall / (beta**2 * precision + recall).clip(1e-9)
    return float(thresholds[scores[:-1].argmax()])
