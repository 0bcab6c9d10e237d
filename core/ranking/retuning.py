"""Tunes and calibrates a desk's taste on its earlier votes, and keeps the result only if it wins on later ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.domain.story import Interest, Story, Vote
from core.ranking.evaluation import Holdout, Labels, comparable, estimate, outcomes_of, placements, split_by_time
from core.ranking.scores import Scores, own_scores
from core.ranking.tuning import Tuning

FEWEST_VOTES = 200
# These are shares of the stories. The trial has the rest, less any that shaped the champion.
TUNING_BOUNDS = (0.25, 0.4, 0.55, 0.7)
MULTIPLIERS = (0.3, 1.0, 3.0)
SMALLEST_GAIN = 0.005  # in AUC; less is noise
CALIBRATION_VARIANCE, NEWTON_STEPS = 30, 25


def retune(
    votes: Sequence[Vote], interests: Sequence[Interest], background: Sequence[Story], current: Tuning | None
) -> tuple[Tuning, dict[str, float]] | None:
    """Returns a better tuning and its figures, or None if the votes are too few or well served by `current`."""
    if len(votes) < FEWEST_VOTES:
        return None
    outcomes = outcomes_of(votes)
    champion = current or Tuning()
    seen = sum(outcome.at.timestamp() <= champion.seen_until for outcome in outcomes) / max(1, len(outcomes))
    cut = max(TUNING_BOUNDS[-1], seen)
    bounds = [bound * cut / TUNING_BOUNDS[-1] for bound in TUNING_BOUNDS]
    earlier = comparable(list(split_by_time(outcomes, votes, background, bounds)))
    later = comparable(list(split_by_time(outcomes, votes, background, (bounds[-1], (cut + 1) / 2, 1.0))))
    if not earlier or not later:
        return None

    liked = _labels(later)
    champion_scores = _scores(later, interests, champion)
    champion_auc = _auc(later, champion_scores)
    usual = np.full(len(liked), _labels(earlier).mean())
    champion_chances = champion.chances(np.concatenate(champion_scores))
    champion_loss = _log_loss(usual if champion_chances is None else champion_chances, liked)

    # If new settings lose, a new calibration of the present ones may still win.
    for settings in dict.fromkeys((_search(earlier, interests, champion), champion)):
        challenger = _calibrated(settings, earlier, interests)
        scores = _scores(later, interests, challenger)
        auc = estimate(*placements(later, scores))
        chances = challenger.chances(np.concatenate(scores))
        if chances is None or auc.low <= 0.5 or auc.value < champion_auc:
            continue
        if (loss := _log_loss(chances, liked)) < champion_loss:
            # Scores spread out as votes accrue, so the calibration that serves comes from the latest fits.
            winner = _calibrated(challenger, [earlier[-1], *later], interests)
            return replace(winner, seen_until=max(outcome.at for outcome in outcomes).timestamp()), {
                "stories": len(liked),
                "auc": auc.value,
                "previous_auc": champion_auc,
                "log_loss": loss,
                "previous_log_loss": champion_loss,
            }
    return None


def _search(periods: Sequence[Holdout], interests: Sequence[Interest], start: Tuning) -> Tuning:
    best, best_auc = start, _auc(periods, _scores(periods, interests, start))
    for name in ("origin", "words", "memory", "trust"):
        for multiplier in MULTIPLIERS:
            if multiplier != getattr(start, name):
                candidate = replace(best, **{name: multiplier})
                auc = _auc(periods, _scores(periods, interests, candidate))
                if auc > best_auc + SMALLEST_GAIN:
                    best, best_auc = candidate, auc
    return best


def _calibrated(tuning: Tuning, periods: Sequence[Holdout], interests: Sequence[Interest]) -> Tuning:
    """Fits Platt scaling to the scores of stories that the fit had not seen."""
    scores = np.concatenate(_scores(periods, interests, tuning))
    features, liked = np.column_stack([scores, np.ones(len(scores))]), _labels(periods)
    weights, penalty = np.zeros(2), np.eye(2) / CALIBRATION_VARIANCE
    # Two weights do not justify loading scikit-learn into the bot's process.
    for _ in range(NEWTON_STEPS):
        chances = 0.5 + 0.5 * np.tanh(features @ weights / 2)
        curvature = (features.T * chances * (1 - chances)) @ features + penalty
        weights -= np.linalg.solve(curvature, features.T @ (chances - liked) + penalty @ weights)
    slope, intercept = weights.tolist()
    return replace(tuning, slope=slope if slope > 0 else None, intercept=intercept)


def _scores(periods: Sequence[Holdout], interests: Sequence[Interest], tuning: Tuning) -> list[Scores]:
    return [own_scores(period.taste(interests, tuning), period.stories) for period in periods]


def _labels(periods: Sequence[Holdout]) -> Labels:
    return np.concatenate([period.liked for period in periods])


def _auc(periods: Sequence[Holdout], scores: Sequence[Scores]) -> float:
    return float(placements(periods, scores)[0].mean())


def _log_loss(chances: Scores, liked: Labels) -> float:
    return float(-np.log(np.where(liked, chances, 1 - chances).clip(1e-6)).mean())
