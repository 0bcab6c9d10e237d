"""Computes a report's figures from scores of shape (rows, 4) and the true labels."""

from collections.abc import Sequence

import numpy as np
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from models.sentiment.labels import LABELS, OFF_TOPIC, POLARITIES


def best_labels(scores: np.ndarray, truth: Sequence[str]) -> np.ndarray:
    """A set that never says off-topic is scored on the best of the three polarities."""
    choices = LABELS if OFF_TOPIC in truth else POLARITIES
    return np.array(choices)[scores[:, : len(choices)].argmax(1)]


def figures_of(scores: np.ndarray, truth: Sequence[str]) -> dict[str, float]:
    answers, labels = best_labels(scores, truth), sorted(set(truth))
    figures = {
        "accuracy": np.mean(answers == np.array(truth)),
        "macro F1": f1_score(truth, answers, labels=labels, average="macro", zero_division=0),
        "weighted F1": f1_score(truth, answers, labels=labels, average="weighted", zero_division=0),
    }
    if OFF_TOPIC in labels and len(labels) > 1:
        off_topic = np.array(truth) == OFF_TOPIC
        lost, caught, _ = roc_curve(off_topic, scores[:, 3], drop_intermediate=False)
        figures["off-topic AUC"] = roc_auc_score(off_topic, scores[:, 3])
        figures["caught at 5% lost"] = caught[lost <= 0.05].max()
    return {name: float(value) for name, value in figures.items()}


def unsure_threshold(scores: np.ndarray, wrong: np.ndarray, most_unsure: float = 0.08) -> float:
    """Returns the threshold on the top score that withholds the most wrong answers net of right ones."""
    confidence = scores.max(1)
    order = confidence.argsort()[: int(most_unsure * len(wrong)) + 1]
    withheld = np.cumsum([0, *np.where(wrong[order[:-1]], 1, -1)]).argmax()
    return float(confidence[order[withheld]]) if withheld else 0.0
