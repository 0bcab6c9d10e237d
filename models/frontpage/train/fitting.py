"""Fits one network with the shared training loop."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from sklearn.metrics import log_loss
from torch import Tensor
from torch.nn import functional

from models.frontpage.calibration import sigmoid
from models.frontpage.metrics import auc
from models.frontpage.networks.base import ALONE, LINK_ONLY, SHARERS_ONLY, VIEWS, WHOLE, Inputs, Network, Rows, View
from models.frontpage.outcomes import Floats, Outcomes, log_odds
from models.frontpage.train.recipe import Recipe
from models.nn.batching import similar_length_rows
from models.training.loop import History, Plan, fit, training_device

# Each step trains on whole rows and, in turn, on one of these.
PARTIAL_VIEWS = (ALONE, LINK_ONLY, ALONE, ALONE, LINK_ONLY, ALONE, SHARERS_ONLY)
POINT_QUANTILES = (0.7, 0.76, 0.82, 0.88, 0.93, 0.97)  # Lower bars measure another kind of appeal, and did harm.
POINTS_WEIGHT = 0.7  # against 1 for the label
LAST_EPOCH_JITTER = 2.0  # years
FAINT = 0.2  # of the heaviest row's weight
CURVE_ROWS = 3000
USUAL_ERROR = 0.25  # between a chance and its label


@dataclass(frozen=True)
class TrainingSet:
    inputs: Inputs
    wanted: Floats  # (views or 1, rows, targets)
    weights: Floats  # (rows, targets)
    offsets: Floats  # (rows, targets): the log-odds that are usual for the row's sample
    ages: Floats  # years
    labels: Floats  # Any rows beyond these are unlabelled.
    distilled: bool = False  # `wanted` holds teachers' chances.


@dataclass(frozen=True)
class ValidationSet:
    inputs: Inputs
    labels: Floats
    offsets: Floats | float

    @classmethod
    def of(cls, inputs: Inputs, labels: Floats) -> "ValidationSet":
        return cls(inputs, labels, log_odds(float(labels.mean())))

    def figures(self, network: Network) -> dict[str, float]:
        logits = network.logits(self.inputs)[0]
        if not np.isfinite(logits).all():
            return {"loss": np.nan, "AUC": np.nan}  # The loop reports that as divergence.
        loss = log_loss(self.labels, sigmoid(logits + self.offsets), labels=[0, 1])
        return {"loss": float(loss), "AUC": auc(self.labels, logits)}


def labelled_set(inputs: Inputs, outcomes: Outcomes, targets: int, half_life: float) -> TrainingSet:
    """Beyond the label, each target is whether the story passed a number of points."""
    known = ~np.isnan(outcomes.points)
    wanted, weights = [outcomes.labels], [np.ones(len(known))]
    if targets > 1 and known.any():
        for bar in np.quantile(outcomes.points[known], POINT_QUANTILES):
            wanted.append(np.where(known, outcomes.points > bar, (outcomes.points[known] > bar).mean()))
            weights.append(known * POINTS_WEIGHT / len(POINT_QUANTILES))
    weighted = np.column_stack(weights) * 0.5 ** (outcomes.ages[:, None] / half_life)
    offsets = log_odds(np.column_stack([outcomes.usual(target) for target in wanted]))
    scaled = weighted / weighted.sum(1).mean()
    return TrainingSet(inputs, np.column_stack(wanted)[None], scaled, offsets, outcomes.ages, outcomes.labels)


def fit_network(
    network: Network,
    data: TrainingSet,
    validation: ValidationSet | None,
    recipe: Recipe,
    plan: Plan,
    name: str = "Training",
) -> History:
    """The recipe says how to learn. `plan` adds only the time allowed, the checkpoints, and whether to be quiet."""
    device = training_device()
    inputs = data.inputs.to(device)
    # Leaving negatives out raises the odds by a known factor, which the network then need not learn.
    thinning = 0.0 if data.distilled else np.log(recipe.keep_negatives)
    sampling = _sampling_rates(data, recipe)
    wanted, weights, offsets = (
        torch.as_tensor(array, dtype=torch.float32, device=device)
        for array in (data.wanted, data.weights / sampling[:, None], data.offsets - thinning)
    )
    wanted = wanted.expand(len(VIEWS), -1, -1)

    def loss(step: tuple[Rows, Sequence[View]]) -> Tensor:
        rows, views = step
        index = torch.from_numpy(rows).to(device, non_blocking=True)
        logits = network(inputs.take(rows), views)[..., : wanted.shape[2]].float() + offsets[index]
        target = torch.stack([wanted[VIEWS.index(view), index] for view in views])
        error = functional.binary_cross_entropy_with_logits(logits, target, weights[index]) * wanted.shape[2]
        return error + recipe.l1 * sum(weight.abs().sum() for weight in network.penalized()) if recipe.l1 else error

    def set_embeddings(epoch: int) -> None:
        frozen_from = {"trained": recipe.epochs, "frozen": 0, "trained-then-frozen": max(1, recipe.epochs // 4)}
        if embeddings := network.word_embeddings():
            embeddings.requires_grad_(epoch < frozen_from[recipe.embeddings])

    validation = validation and replace(validation, inputs=validation.inputs.to(device))
    recent = _recent_rows(inputs, data)

    def validate() -> dict[str, float]:
        assert validation
        seen = recent.figures(network)
        return validation.figures(network) | {f"training {figure}": value for figure, value in seen.items()}

    row_gradient = USUAL_ERROR * float(data.weights.sum(1).max()) / _batch_size(data)
    plan = replace(plan, epochs=recipe.epochs, learning_rate=recipe.learning_rate, seed=recipe.seed)
    plan = replace(plan, patience=recipe.patience, monitor="AUC", maximize=True, bfloat16_on_cpu=bool(recipe.layers))
    return fit(
        network,
        lambda epoch: _steps(data, recipe, sampling, epoch),
        loss,
        validate if validation else None,
        plan,
        name=name,
        groups=network.parameter_groups(recipe, row_gradient),
        before_epoch=set_embeddings,
        data=(recipe, *_fingerprints(data, validation)) if plan.checkpoints else (),
    )


def _fingerprints(data: TrainingSet, validation: ValidationSet | None) -> list[object]:
    taught = [data.inputs.digest(), *(array.tobytes() for array in (data.wanted, data.weights, data.offsets))]
    return [*taught, validation.inputs.digest(), validation.labels.tobytes()] if validation else [*taught]


def _recent_rows(inputs: Inputs, data: TrainingSet) -> ValidationSet:
    """Takes the latest training rows, to be measured as the validation rows are, so that the two curves compare."""
    rows = np.argsort(data.ages, kind="stable")[:CURVE_ROWS]
    return ValidationSet(inputs.take(rows), data.labels[rows], data.offsets[rows, 0])


def _batch_size(data: TrainingSet) -> int:
    return int(np.clip(len(data.inputs) // 300, 32, 512 if training_device().type == "cuda" else 256))


def _sampling_rates(data: TrainingSet, recipe: Recipe) -> Floats:
    """Returns each row's chance of being in an epoch. Layers are slow, so they read old rows seldom, not faintly."""
    weights = data.weights[:, 0]
    return (weights / (FAINT * weights.max())).clip(1e-9, 1) if recipe.layers else np.ones(len(weights))


def _steps(data: TrainingSet, recipe: Recipe, sampling: Floats, epoch: int) -> list[tuple[Rows, Sequence[View]]]:
    random = np.random.default_rng([recipe.seed, epoch])
    rows = random.permutation(len(data.inputs))
    if not data.distilled:
        chances = sampling * np.where(data.labels == 1, 1, recipe.keep_negatives)
        rows = rows[random.random(len(rows)) < chances[rows]]
        if epoch == recipe.epochs - 1:  # Ends on the recent rows, which are most like those to come.
            rows = rows[np.argsort(random.normal(-data.ages[rows], LAST_EPOCH_JITTER))]
    size = _batch_size(data)
    batches = []
    for start in range(0, len(rows), 8 * size):  # Sorted within a few batches, so that little is padding.
        near = rows[start : start + 8 * size]
        batches += [near[alike] for alike in similar_length_rows(data.inputs.lengths[near], size, shuffle=True)]
    return [(batch, (WHOLE, PARTIAL_VIEWS[step % len(PARTIAL_VIEWS)])) for step, batch in enumerate(batches)]
