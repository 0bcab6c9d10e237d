"""Fits significance to an operator's own grades. Only the last layer moves, so grouping and tastes stay as they are."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from models.errors import UserError
from models.reader.labels import LEVEL_OF_GRADE, LEVELS
from models.reader.network import significance_loss, significance_of
from models.reader.reader import Reader
from models.training.loop import Plan, fit
from models.training.splits import hold_out

FEWEST_ROWS = 50
HELD_OUT = 0.2
ANCHOR = 2.0  # This many rows' worth of loss pulls the layer back to the shipped one, which a few grades must not undo.
PLAN = Plan(epochs=40, learning_rate=0.02, weight_decay=0.0, patience=None, quiet=True)
BATCH = 256


class GradedStory(NamedTuple):
    headline: str
    summary: str
    grade: float


@dataclass(frozen=True)
class SignificanceFit:
    """Holds the new reader, and each model's mean error on the held-out rows, on a scale from 0 to 1."""

    reader: Reader
    held_out: int
    error: float
    serving_error: float


def fit_significance(
    shipped: Reader, serving: Reader, stories: Sequence[GradedStory], plan: Plan = PLAN
) -> SignificanceFit:
    if len({story.headline for story in stories}) < FEWEST_ROWS:
        raise UserError(f"Training needs at least {FEWEST_ROWS} graded stories with different headlines.")
    targets = _targets([story.grade for story in stories])
    features = shipped.read([(story.headline, story.summary) for story in stories]).features
    training, held_out = hold_out(range(len(stories)), HELD_OUT, lambda row: stories[row].headline, seed=plan.seed)

    def fitted(rows: Sequence[int]) -> Reader:
        levels = copy.deepcopy(shipped.levels).requires_grad_()

        def loss(batch: Tensor) -> Tensor:
            device = levels.weight.device
            drift = (levels.weight - shipped.levels.weight.to(device)).square().sum() / LEVELS
            error = significance_loss(levels(features[batch].to(device)), targets[batch].to(device))
            return error + ANCHOR / len(rows) * drift

        halved = replace(plan, seconds=plan.seconds and plan.seconds / 2)
        fit(levels, lambda _: torch.tensor(rows)[torch.randperm(len(rows))].split(BATCH), loss, None, halved)
        return Reader(shipped.network, levels.cpu().requires_grad_(False))

    def error(reader: Reader) -> float:
        return float((significance_of(reader.levels(features[held_out])) - targets[held_out]).abs().mean())

    return SignificanceFit(fitted(range(len(stories))), len(held_out), error(fitted(training)), error(serving))


def _targets(grades: Sequence[float]) -> Tensor:
    """Puts grades on the reader's scale: 0 to 3 by their rules, 0 to 1 as they are, and others by their range."""
    values = torch.tensor(grades, dtype=torch.float32)
    lowest, highest = float(values.min()), float(values.max())
    if lowest == highest:
        raise UserError(f"Every row has the grade {lowest:g}. Add stories that matter more, and some that matter less.")
    if set(grades) <= {0, 1, 2, 3} and highest > 1:
        return torch.tensor(LEVEL_OF_GRADE)[values.long()] / LEVELS
    return values if lowest >= 0 and highest <= 1 else (values - lowest) / (highest - lowest)
