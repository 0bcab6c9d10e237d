"""From an archive to a calibrated scorer: a search on the validation rows, and figures from the test rows."""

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
class Trial:
    recipe: Recipe
    history: History
    merit: float  # the mean validation AUC, from the headline alone and from all that is known


@dataclass(frozen=True)
class Result:
    scorer: Scorer
    best: Trial
    trials: Sequence[Trial]
    whole: Figures
    alone: Figures  # with the headline alone


def train_scorer(
    workshop: NetworkBuilder, split: Split, recipes: Sequence[Recipe], audience: str, beta: float = BETA
) -> Result:
    network, best, trials = search(workshop, split, recipes)
    scorer = calibrated(workshop, network, split.valid, audience, beta)
    labels = Outcomes.of(split.test).labels
    whole, alone = held_out_chances(workshop, scorer, split.test)
    figures = (measure(labels, chances, scorer.threshold, beta) for chances in (whole, alone))
    return Result(replace(scorer, seen_until=latest(split.test)), best, trials, *figures)


def refit(workshop: NetworkBuilder, split: Split, result: Result) -> Scorer:
    """The winning recipe on every row, since the latest ones say most about those to come.

    No rows are left to calibrate on, so it keeps the slopes and the threshold, and is centred on the latest rows.
    """
    recipe = replace(result.best.recipe, epochs=result.best.history.best_epoch + 1)
    recent = [*split.valid, *split.test]
    network, _ = workshop.fit(recipe, [*split.train, *recent], name="Refitting on all rows")
    labels = Outcomes.of(recent).labels
    calibration = result.scorer.calibration.centred(network.logits(workshop.read(network, recent), VIEWS), labels)
    return replace(result.scorer, network=network.cpu(), calibration=calibration, usual_rate=float(labels.mean()))


def calibrated(
    workshop: NetworkBuilder, network: Network, rows: Sequence[Example], audience: str, beta: float = BETA
) -> Scorer:
    labels = Outcomes.of(rows).labels
    logits = network.logits(workshop.read(network, rows), VIEWS)
    calibration = Calibration.fit(logits, labels)
    threshold = best_threshold(labels, calibration.chances(logits[-1], [row.item for row in rows]), beta)
    return Scorer(network, calibration, audience, float(labels.mean()), threshold, latest(rows))


def held_out_chances(workshop: NetworkBuilder, scorer: Scorer, rows: Sequence[Example]) -> tuple[Floats, Floats]:
    """With link and sharers, and from the headline alone."""
    alone, *_, whole = scorer.network.logits(workshop.read(scorer.network, rows), VIEWS)
    chances = scorer.calibration.chances
    return chances(whole, [row.item for row in rows]), chances(alone, [Item(row.item.headline) for row in rows])


def latest(rows: Sequence[Example]) -> float:
    return max((row.posted_at.timestamp() for row in rows if row.posted_at), default=0.0)


def search(workshop: NetworkBuilder, split: Split, recipes: Sequence[Recipe]) -> tuple[Network, Trial, list[Trial]]:
    trials: list[Trial] = []
    winner = None
    for number, recipe in enumerate(recipes, 1):
        name = f"Candidate {number} of {len(recipes)}" if len(recipes) > 1 else "Training"
        try:
            network, history = workshop.fit(recipe, split.train, split.valid, name)
        except DivergedError:
            if not trials and number == len(recipes):
                raise
            continue
        alone = network.logits(workshop.read(network, split.valid), [ALONE])[0]
        trials.append(Trial(recipe, history, (auc(Outcomes.of(split.valid).labels, alone) + history.best["AUC"]) / 2))
        if winner is None or trials[-1].merit > winner[1].merit:
            winner = network, trials[-1]
    assert winner
    return *winner, trials
