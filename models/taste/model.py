"""A Gaussian process over what stories mean, plus a weight for each trait. Its cost is linear in its examples."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from models.taste.crowd import Crowd
from models.taste.drift import still_true
from models.taste.space import Places, Space
from models.taste.traits import KINDS, Sparse, TasteInput, Traits

TOPIC_VARIANCE, TOPIC_SHARPNESS = 0.8, 2.4
OWN_VARIANCE, OWN_SHARPNESS = 0.1, 4.0
UNRELATED = TOPIC_VARIANCE * math.exp(-TOPIC_SHARPNESS) + OWN_VARIANCE * math.exp(-OWN_SHARPNESS)
OFFSET_VARIANCE = 0.03
LANDMARKS = 512  # Up to this many judged stories the process is exact; beyond, it is Nyström's approximation.
NEIGHBOURS = 3072
JITTER = 1e-3


class TasteExample(NamedTuple):
    item: TasteInput
    target: float
    weight: float  # the inverse of its noise
    votes: float = 0.0  # how many it stands for, once faded and bounded
    day: float = 0.0  # of the latest of them


class Prediction(NamedTuple):
    places: Places
    meaning: Tensor  # (items,): one part of each item's score
    traits: Tensor  # (items, kinds): the other parts

    @property
    def scores(self) -> Tensor:
        return self.meaning + self.traits.sum(1)


class TasteModel:
    def __init__(
        self,
        judged: Sequence[TasteExample],
        unjudged: Sequence[TasteExample],
        background: Crowd,
        multipliers: dict[str, float],
    ) -> None:
        """The first of `judged` become landmarks. `unjudged` can only temper what those teach."""
        examples = [*judged, *unjudged]
        items = [example.item for example in examples]
        self.space = Space(background, items[: min(len(judged), max(0, NEIGHBOURS - len(background.domains)))])
        self.traits, cells = Traits.fit(items, len(judged), multipliers)
        places = self.space.place(items)
        self.landmarks = places.take(slice(min(len(judged), LANDMARKS)))

        similarities = kernel(places, self.landmarks)  # (examples, landmarks)
        count = similarities.shape[1]
        root = torch.linalg.cholesky(similarities[:count].double() + JITTER * torch.eye(count)).float()
        features = torch.linalg.solve_triangular(root.T, similarities, upper=True, left=False)
        features = torch.cat([features, torch.full((len(items), 1), OFFSET_VARIANCE**0.5)], 1)
        targets, weights, votes, days = torch.tensor([example[1:] for example in examples], dtype=torch.float32).T
        if (voted := votes > 0).any():
            liked = targets[voted].clamp(0, 1)
            targets[voted] -= liked * (1 - still_true(places.topic[voted], liked, votes[voted], days[voted]))
        solution = _ridge(features, cells, targets, weights)
        self.pulls = torch.linalg.solve_triangular(root.T, solution[:count, None], upper=True)[:, 0]
        self.trait_weights = solution[count + 1 :]
        self.liked_traits = cells.transposed().times((targets > 0.5).float()) > 0
        self.examples_read = self._reading(places, cells, similarities)

    def read(self, items: Sequence[TasteInput]) -> Prediction:
        places = self.space.place(items)
        return self._reading(places, self.traits.matrix(items), kernel(places, self.landmarks))

    def _reading(self, places: Places, cells: Sparse, similarities: Tensor) -> Prediction:
        by_kind = torch.zeros(len(similarities), len(KINDS)).index_put_(
            (cells.rows, self.traits.kinds[cells.columns]),
            cells.values * self.trait_weights[cells.columns],
            accumulate=True,
        )
        # Counted from a story that is like none of the landmarks, so that 0 means "no opinion".
        meaning = similarities @ self.pulls - UNRELATED * self.pulls[self.landmarks.readable].sum()
        return Prediction(places, meaning * places.readable, by_kind)

    def strongest_traits(self, items: Sequence[TasteInput]) -> list[dict[str, str]]:
        """For each item and kind, the trait of a liked story that lifts it most."""
        cells = self.traits.matrix(items)
        lifts = cells.values * (self.trait_weights * self.liked_traits)[cells.columns]
        order = lifts.argsort(stable=True)[int((lifts <= 0).sum()) :]
        rows, columns = cells.rows[order], cells.columns[order]
        kinds = list(KINDS)
        strongest: list[dict[str, str]] = [{} for _ in items]
        for row, column, kind in zip(rows.tolist(), columns.tolist(), self.traits.kinds[columns].tolist(), strict=True):
            strongest[row][kinds[kind]] = self.traits.names[column]
        return strongest


def kernel(a: Places, b: Places) -> Tensor:
    """Unlike a linear model, this lets unrelated interests stand side by side without averaging them."""
    topic = (a.topic @ b.topic.T).sub_(1).mul_(TOPIC_SHARPNESS).exp_().mul_(TOPIC_VARIANCE)
    own = (a.own @ b.own.T).sub_(1).mul_(OWN_SHARPNESS).exp_().mul_(OWN_VARIANCE)
    return topic.add_(own).mul_(a.readable[:, None]).mul_(b.readable)


def _ridge(dense: Tensor, sparse: Sparse, targets: Tensor, weights: Tensor) -> Tensor:
    """Weighted least squares with a unit prior, over the columns of both matrices."""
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
