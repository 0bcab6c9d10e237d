"""Retrains the scorer weekly. The challenger serves only if it beats the champion on stories new to both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from sklearn.metrics import log_loss

from models.errors import UserError
from models.frontpage.items import HACKER_NEWS, Example
from models.frontpage.metrics import auc, calibration_error, resampled_aucs
from models.frontpage.outcomes import Outcomes
from models.frontpage.scorer import Scorer, load_scorer
from models.frontpage.train.builder import NetworkBuilder, Resources
from models.frontpage.train.headline_vectors import HeadlineVectors
from models.frontpage.train.recipe import CONTINUATION, Recipe
from models.frontpage.train.search import calibrated, latest
from models.frontpage.train.splits import Split, has_each_label, plain_examples
from models.training.loop import Plan
from models.versions import BY_RETRAINING, SHIPPED, Versions

TASK = "frontpage"
MOST_ROWS = 100_000  # the latest; about three months of Hacker News
TRIAL_SHARE, MOST_TRIAL_ROWS = 0.25, 6000
VALIDATION_SHARE, MOST_VALIDATION_ROWS = 0.15, 2000
LEAST_OF_EACH = 30  # positive and negative rows, in each of the three parts
CONFIDENCE = 0.9  # The share of resamples that the challenger must win.
KEPT_VERSIONS = 5


@dataclass(frozen=True)
class ChallengeResult:
    promoted: bool
    reason: str
    figures: Mapping[str, float] = field(default_factory=dict)


def challenge(
    versions: Versions, examples: Sequence[Example], start: Path | None = None, recipe: Recipe = CONTINUATION
) -> ChallengeResult:
    """The challenger goes on from `start`, the shipped model by default. Nothing is written unless it wins."""
    try:
        serving = versions.current(TASK)
        champion = load_scorer(serving.path)
        if champion.audience != HACKER_NEWS:
            return ChallengeResult(False, f"The operator's model for {champion.audience} serves, so it stays.")
        start = start or versions.get(TASK, SHIPPED).path
        split = split_for_trial(examples, load_scorer(start).seen_until, champion.seen_until)
        challenger = train_challenger(split, start, recipe)
    except UserError as error:
        return ChallengeResult(False, str(error))
    outcome = compare(champion, challenger, split.test)
    if not outcome.promoted:
        return outcome
    # The trial chose it, so those stories cannot judge it again.
    winner = replace(challenger, seen_until=latest(split.test))
    note = f"{len(split.train):,} collected stories, for {HACKER_NEWS}"
    version = versions.add(TASK, winner.save, outcome.figures, note, BY_RETRAINING)
    if not versions.promote(TASK, version.number, instead_of=serving.number):
        return replace(outcome, promoted=False, reason="Another version was promoted meanwhile, so it stays.")
    versions.prune(TASK, KEPT_VERSIONS)
    return outcome


def split_for_trial(examples: Sequence[Example], start_seen_until: float, champion_seen_until: float) -> Split:
    rows = plain_examples(row for row in examples if latest([row]) > start_seen_until)[-MOST_ROWS:]
    unseen = sum(latest([row]) > champion_seen_until for row in rows)
    trial = len(rows) - min(unseen, MOST_TRIAL_ROWS, int(len(rows) * TRIAL_SHARE))
    valid = trial - min(MOST_VALIDATION_ROWS, int(len(rows) * VALIDATION_SHARE))
    parts = rows[:valid], rows[valid:trial], rows[trial:]
    if not all(has_each_label(part, LEAST_OF_EACH) for part in parts):
        raise UserError(f"Too few stories for a fair trial: {len(rows):,} collected, {unseen:,} new to the champion.")
    return Split(*parts)


def train_challenger(split: Split, start: Path, recipe: Recipe = CONTINUATION) -> Scorer:
    builder = NetworkBuilder(split.train, Resources(start=start, plan=Plan(quiet=True)), HeadlineVectors(quiet=True))
    network, _ = builder.fit(recipe, split.train, split.valid)
    return calibrated(builder, network, split.valid, HACKER_NEWS)


def compare(champion: Scorer, challenger: Scorer, rows: Sequence[Example]) -> ChallengeResult:
    """The challenger must rank better beyond luck, with chances that are no worse."""
    labels = Outcomes.of(rows).labels
    old, new = (np.array(scorer.chances([row.item for row in rows])) for scorer in (champion, challenger))
    if not np.isfinite(new).all():
        return ChallengeResult(False, "The challenger diverged.")
    figures = {
        "auc": auc(labels, new),
        "champion_auc": auc(labels, old),
        "log_loss": log_loss(labels, new),
        "champion_log_loss": log_loss(labels, old),
        "calibration_error": calibration_error(labels, new),
    }
    draws = resampled_aucs(labels, new)
    # Beating a champion is no merit where the labels are noise and both are guessing.
    surely_better = (draws > resampled_aucs(labels, old).clip(0.5)).mean() >= CONFIDENCE and draws.min() > 0.5
    wins = bool(surely_better) and figures["log_loss"] <= figures["champion_log_loss"]
    return ChallengeResult(
        wins,
        f"The challenger was {'promoted' if wins else 'refused'}: on {len(rows):,} later stories its AUC was "
        f"{figures['auc']:.3f} against {figures['champion_auc']:.3f}, and its log loss {figures['log_loss']:.3f} "
        f"against {figures['champion_log_loss']:.3f}.",
        figures,
    )
