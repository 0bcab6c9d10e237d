"""Makes a calibrated scorer from an archive: it searches on the validation rows, and reports on the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from models.frontpage.calibration import Calibration
from models.frontpage.items import Example, Item
from models.frontpage.metrics import BETA, Figures, auc, best_threshold, measure
from models.frontpage.networks.base import ALONE, VIEWS, Network
from models.frontpage.outcomes import Floats, Outcomes
from models.frontpage.scorer import Scorer
from models.frontpage.train.builder import NetworkBuilder
from models.frontpage.train.recipe import Recipe
from models.frontpage.train.splits import Split
from models.training.loop import DivergedError, History


@dataclass(frozen=True)
class Candidate:
    recipe: Recipe
    history: History
    merit: float  # the mean validation AUC, from the headline alone and from all that is known


@dataclass(frozen=True)
class Result:
    scorer: Scorer
    best: Candidate
    tried: Sequence[Candidate]
    whole: Figures
    alone: Figures  # with the headline alone


def train_scorer(
    builder: NetworkBuilder, split: Split, recipes: Sequence[Recipe], audience: str, beta: float = BETA
) -> Result:
    network, best, tried = search(builder, split, recipes)
    scorer = calibrated(builder, network, split.valid, audience, beta)
    figures = measured(builder, scorer, split.test, beta)
    return Result(replace(scorer, seen_until=latest(split.test)), best, tried, *figures)


def refit_on_all(builder: NetworkBuilder, split: Split, result: Result) -> Scorer:
    """Trains the winning recipe on every row, since the latest ones say most about those to come.

    No rows are left to calibrate on, so it keeps the slopes and the threshold, and is centred on the latest rows.
    """
    recipe = replace(result.best.recipe, epochs=result.best.history.best_epoch + 1)
    recent = [*split.valid, *split.test]
    network, _ = builder.fit(recipe, [*split.train, *recent], name="Refitting on all rows")
    labels = Outcomes.of(recent).labels
    calibration = result.scorer.calibration.centred(network.logits(builder.read(network, recent), VIEWS), labels)
    return replace(result.scorer, network=network.cpu(), calibration=calibration, usual_rate=float(labels.mean()))


def calibrated(
    builder: NetworkBuilder, network: Network, rows: Sequence[Example], audience: str, beta: float = BETA
) -> Scorer:
    labels = Outcomes.of(rows).labels
    logits = network.logits(builder.read(network, rows), VIEWS)
    calibration = Calibration.fit(logits, labels)
    threshold = best_threshold(labels, calibration.chances(logits[-1], [row.item for row in rows]), beta)
    return Scorer(network, calibration, audience, float(labels.mean()), threshold, latest(rows))


def held_out_chances(builder: NetworkBuilder, scorer: Scorer, rows: Sequence[Example]) -> tuple[Floats, Floats]:
    """Returns the chances with link and sharers, and those from the headline alone."""
    alone, *_, whole = scorer.network.logits(builder.read(scorer.network, rows), VIEWS)
    chances = scorer.calibration.chances
    return chances(whole, [row.item for row in rows]), chances(alone, [Item(row.item.headline) for row in rows])


def measured(
    builder: NetworkBuilder, scorer: Scorer, rows: Sequence[Example], beta: float = BETA
) -> tuple[Figures, Figures]:
    """Returns the figures with link and sharers, and those from the headline alone."""
    labels = Outcomes.of(rows).labels
    whole, alone = held_out_chances(builder, scorer, rows)
    return measure(labels, whole, scorer.threshold, beta), measure(labels, alone, scorer.threshold, beta)


def seconds_for_each(recipes: Sequence[Recipe], seconds: float, refitted: bool) -> float:
    """Divides the time evenly among all the networks that will be trained, teachers too."""
    networks = [1 + recipe.teachers for recipe in recipes]
    return seconds / (sum(networks) + (max(networks) if refitted else 0))


def latest(rows: Sequence[Example]) -> float:
    return max((row.posted_at.timestamp() for row in rows if row.posted_at), default=0.0)


def search(
    builder: NetworkBuilder, split: Split, recipes: Sequence[Recipe]
) -> tuple[Network, Candidate, list[Candidate]]:
    tried: list[Candidate] = []
    winner = None
    for number, recipe in enumerate(recipes, 1):
        name = f"Candidate {number} of {len(recipes)}" if len(recipes) > 1 else "Training"
        try:
            network, history = builder.fit(recipe, split.train, split.valid, name)
        except DivergedError:
            if not tried and number == len(recipes):
                raise
            continue
        alone = network.logits(builder.read(network, split.valid), [ALONE])[0]
        tried.append(
            Candidate(recipe, history, (auc(Outcomes.of(split.valid).labels, alone) + history.best["AUC"]) / 2)
        )
        if winner is None or tried[-1].merit > winner[1].merit:
            winner = network, tried[-1]
    assert winner
    return *winner, tried
