"""Fits a kernel ridge regression over what stories mean and the traits that they have."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models.taste.crowd import Crowd
from models.taste.drift import still_true
from models.taste.sample import Sample
from models.taste.space import Positions, Space
from models.taste.traits import KINDS, Sparse, TasteInput, Traits

# These are prior variances. A story's own vector tells close subjects apart, and its topic learns from fewer votes.
OWN_VARIANCE, TOPIC_VARIANCE = 0.3, 1.15
TOPIC_SHARPNESS = 2.2
UNRELATED = TOPIC_VARIANCE * math.exp(-TOPIC_SHARPNESS)
# Topics are compared, by Nyström's method, with the judged examples and so many others, up to the second number.
FEWEST_LANDMARKS, MOST_LANDMARKS = 160, 512
JITTER = 1e-3
OFFSET_VARIANCE = 0.03
NEIGHBOURS = 3072


class TasteExample(NamedTuple):
    item: TasteInput
    target: float
    weight: float  # the inverse of its noise
    votes: float = 0.0  # how many it stands for, once faded and bounded
    day: float = 0.0  # of the latest of them
    sampled: bool = False  # from the unvoted stories, for which it stands


class Prediction(NamedTuple):
    positions: Positions
    meaning: Tensor  # (items,): one part of each item's score
    traits: Tensor  # (items, kinds): the other parts

    @property
    def scores(self) -> Tensor:
        return self.meaning + self.traits.sum(1)


class Solution(NamedTuple):
    """Holds what fitting found. It takes a few kilobytes, where a whole model takes megabytes."""

    landmark_weights: Tensor
    own_weights: Tensor
    trait_weights: Tensor
    trait_scales: Tensor
    liked_traits: Tensor
    unjudged_scores: Tensor  # (2, examples): without what their sources and accounts add, and with it


class TasteModel:
    """Has a weight for each direction of meaning, landmark topic and trait. Its cost is linear in its examples."""

    def __init__(
        self,
        judged: Sequence[TasteExample],
        unjudged: Sequence[TasteExample],
        background: Crowd,
        multipliers: dict[str, float],
        solution: Solution | None = None,
    ) -> None:
        """The first of `judged` become landmarks and neighbours. `unjudged` says what is usual on the desk.

        Given the `solution` for these very inputs, it fits nothing, and needs only `FEWEST_LANDMARKS` of `unjudged`.
        """
        landmarks = min(len(judged) + FEWEST_LANDMARKS, MOST_LANDMARKS)
        examples = [*judged, *unjudged][: max(len(judged), landmarks) if solution else None]
        items = [example.item for example in examples]
        self.space = Space(background, items[: min(len(judged), max(0, NEIGHBOURS - len(background.domains)))])
        self.traits, cells = Traits.fit(items[: len(judged) if solution else None], len(judged), multipliers)
        sample = Sample(np.array([each.sampled and each.item.english for each in examples]), self.space.unvoted)
        positions = self.space.place(items, None if solution else sample)
        self.judged_positions = positions.take(slice(len(judged)))
        self.landmarks = positions.topic[:landmarks]
        if solution:
            self.solution, self.traits = solution, replace(self.traits, scales=solution.trait_scales)
        else:
            self.solution = self._solve(examples, positions, cells, sample)
            fitted = self._predict(positions, cells)
            parts = torch.column_stack([fitted.meaning, fitted.traits])[len(judged) :].half().float()
            unshared = parts[:, [True, *(kind not in ("source", "account") for kind in KINDS)]]
            self.solution = self.solution._replace(unjudged_scores=torch.stack([unshared.sum(1), parts.sum(1)]))

    def _solve(self, examples: Sequence[TasteExample], positions: Positions, cells: Sparse, sample: Sample) -> Solution:
        targets, weights, votes, days = torch.tensor([example[1:5] for example in examples], dtype=torch.float32).T
        weights *= torch.from_numpy(sample.multiples())
        if (voted := votes > 0).any():
            liked = targets[voted].clamp(0, 1)
            targets[voted] -= liked * (1 - still_true(positions.topic[voted], liked, votes[voted], days[voted]))

        count = len(self.landmarks)
        similarities = topic_kernel(positions.topic, self.landmarks)  # (examples, landmarks)
        root = torch.linalg.cholesky(similarities[:count].double() + JITTER * torch.eye(count)).float().T
        features = [
            torch.linalg.solve_triangular(root, similarities, upper=True, left=False),
            OWN_VARIANCE**0.5 * positions.own,
            torch.full((len(examples), 1), OFFSET_VARIANCE**0.5),
        ]
        found = _ridge(torch.cat(features, 1), cells, targets, weights)
        of_topics, of_own, _, of_traits = found.split([part.shape[1] for part in (*features, cells)])
        return Solution(
            landmark_weights=torch.linalg.solve_triangular(root, of_topics[:, None], upper=True)[:, 0],
            own_weights=OWN_VARIANCE**0.5 * of_own,
            trait_weights=of_traits.clone(),
            trait_scales=self.traits.scales,
            liked_traits=cells.transposed().times((targets > 0.5).float()) > 0,
            unjudged_scores=torch.empty(0),
        )

    def predict(self, items: Sequence[TasteInput]) -> Prediction:
        return self._predict(self.space.place(items), self.traits.matrix(items))

    def _predict(self, positions: Positions, cells: Sparse) -> Prediction:
        by_kind = torch.zeros(cells.shape[0], len(KINDS)).index_put_(
            (cells.rows, self.traits.kinds[cells.columns]),
            cells.values * self.solution.trait_weights[cells.columns],
            accumulate=True,
        )
        # Scores count from a story that is like no landmark, and lack the offset, so that 0 means "no opinion".
        similarities = topic_kernel(positions.topic, self.landmarks, less=UNRELATED)
        meaning = similarities @ self.solution.landmark_weights + positions.own @ self.solution.own_weights
        return Prediction(positions, meaning, by_kind)

    def strongest_traits(self, items: Sequence[TasteInput]) -> list[dict[str, str]]:
        """Names, for each item and kind, the trait of a liked story that lifts it most."""
        cells = self.traits.matrix(items)
        lifts = cells.values * (self.solution.trait_weights * self.solution.liked_traits)[cells.columns]
        order = lifts.argsort(stable=True)[int((lifts <= 0).sum()) :]
        rows, columns = cells.rows[order], cells.columns[order]
        kinds = list(KINDS)
        strongest: list[dict[str, str]] = [{} for _ in items]
        for row, column, kind in zip(rows.tolist(), columns.tolist(), self.traits.kinds[columns].tolist(), strict=True):
            strongest[row][kinds[kind]] = self.traits.names[column]
        return strongest


def topic_kernel(a: Tensor, b: Tensor, less: float = 0.0) -> Tensor:
    """Lets unrelated interests stand side by side, where a linear model would average them."""
    similarities = (a @ b.T).sub_(1).mul_(TOPIC_SHARPNESS).exp_().mul_(TOPIC_VARIANCE).sub_(less)
    return similarities.mul_(a.any(1)[:, None]).mul_(b.any(1))


def _ridge(dense: Tensor, sparse: Sparse, targets: Tensor, weights: Tensor) -> Tensor:
    """Solves weighted least squares with a unit prior, over the columns of both matrices."""
    width, flipped = dense.shape[1], sparse.transposed()

    def gather(residuals: Tensor) -> Tensor:
        return torch.cat([residuals @ dense, flipped.times(residuals)])

    def normal(solution: Tensor) -> Tensor:
        return solution + gather(weights * (dense @ solution[:width] + sparse.times(solution[width:])))

    diagonal = 1 + torch.cat([weights @ dense.square(), flipped.squared().times(weights)])
    return _conjugate_gradients(normal, gather(weights * targets), diagonal)


def _conjugate_gradients(product: Callable[[Tensor], Tensor], goal: Tensor, diagonal: Tensor) -> Tensor:
    solution, residual = torch.zeros_like(goal), goal.clone()
    direction = residual / diagonal
    error = float(residual @ direction)
    tolerance = 1e-6 * error
    for _ in range(60):
        if error <= tolerance:
            break
        moved = product(direction)
        step = error / float(direction @ moved)
        solution += step * direction
        residual -= step * moved
        scaled = residual / diagonal
        previous, error = error, float(residual @ scaled)
        direction = scaled + error / previous * direction
    return solution
