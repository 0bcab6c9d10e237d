"""Measures whether a desk's taste, fitted only on earlier votes, ranks its later ones well."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from core.domain.story import Interest, Story, Vote
from core.ranking.scores import Scores, Taste, fit_taste, scores_at
from core.ranking.tuning import Tuning
from core.ranking.vote_weights import identity, tallies

ENOUGH = 10  # liked stories, and as many others
PERIOD_BOUNDS = (0.25, 0.5, 0.75, 1.0)  # The first quarter of the stories only trains.


Labels = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Estimate:
    """Holds a value with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Each estimate is how often a liked story ranks above another one (AUC); None with too few votes to tell."""

    likes: int
    dislikes: int
    unvoted: int  # shown stories that stood in for dislikes
    taste: Estimate | None = None
    newest: Estimate | None = None
    shared: Estimate | None = None
    lead: Estimate | None = None  # the taste's, over the better of the other two


@dataclass(frozen=True, slots=True)
class Outcome:
    story: Story
    at: datetime  # when the desk first saw it
    liked: bool


@dataclass(frozen=True, slots=True)
class Holdout:
    """Holds some outcomes, and the votes cast before the first of them."""

    outcomes: Sequence[Outcome]
    votes: Sequence[Vote]
    background: Sequence[Story]

    @property
    def stories(self) -> list[Story]:
        return [outcome.story for outcome in self.outcomes]

    @property
    def liked(self) -> Labels:
        return np.array([outcome.liked for outcome in self.outcomes])

    def taste(self, interests: Sequence[Interest], tuning: Tuning | None = None) -> Taste:
        return fit_taste(self.votes, interests, self.background, self.outcomes[0].at, tuning)


def evaluate(
    votes: Sequence[Vote],
    interests: Sequence[Interest] = (),
    background: Sequence[Story] = (),
    shown: Sequence[tuple[Story, datetime]] = (),
) -> Evaluation:
    """Uses the default tuning, since a desk's own was chosen on these very votes."""
    outcomes = outcomes_of(votes, shown)
    periods = list(split_by_time(outcomes, votes, background, PERIOD_BOUNDS))
    voted = {identity(vote.story) for vote in votes}
    if _count(periods, liked=False) < ENOUGH:
        outcomes += [Outcome(story, at, liked=False) for story, at in shown if identity(story) not in voted]
        periods = list(split_by_time(outcomes, votes, background, PERIOD_BOUNDS))
    unvoted = sum(identity(story) not in voted for period in periods for story in period.stories)
    counts = _count(periods, liked=True), _count(periods, liked=False) - unvoted, unvoted
    periods = comparable(periods)
    if not periods:
        return Evaluation(*counts)

    taste, newest, shared = [], [], []
    for period in periods:
        moments = [outcome.at for outcome in period.outcomes]
        taste.append(scores_at(period.taste(interests), period.stories, moments))
        shared.append(scores_at(fit_taste([], [], [], moments[0]), period.stories, moments))
        newest.append(np.array([(o.story.dated_at - o.at).total_seconds() for o in period.outcomes]))
    own, *baselines = (placements(periods, scores) for scores in (taste, newest, shared))
    best = max(baselines, key=lambda placed: placed[0].mean())
    lead = estimate(own[0] - best[0], own[1] - best[1], lowest=-1.0)
    return Evaluation(*counts, estimate(*own), estimate(*baselines[0]), estimate(*baselines[1]), lead)


def outcomes_of(votes: Sequence[Vote], shown: Sequence[tuple[Story, datetime]] = ()) -> list[Outcome]:
    """Returns one outcome for each story on which the votes do not tie."""
    first_seen: dict[tuple[str, str], datetime] = {}
    for story, at in [*shown, *((vote.story, vote.at) for vote in votes)]:
        first_seen[identity(story)] = min(at, first_seen.get(identity(story), at))
    return [
        Outcome(tally.story, first_seen[identity(tally.story)], tally.approval > 0.5)
        for tally in tallies(votes)
        if abs(tally.approval - 0.5) > 0.01
    ]


def split_by_time(
    outcomes: Sequence[Outcome], votes: Sequence[Vote], background: Sequence[Story], bounds: Sequence[float]
) -> Iterator[Holdout]:
    """Yields a period between each two bounds, which are shares of the outcomes."""
    ordered = sorted(outcomes, key=lambda outcome: outcome.at)
    for start, end in pairwise(round(bound * len(ordered)) for bound in bounds):
        if start == end:
            continue
        cut = ordered[start].at
        tested = {identity(outcome.story) for outcome in ordered[start:end]}
        yield Holdout(
            ordered[start:end],
            [vote for vote in votes if vote.at < cut and identity(vote.story) not in tested],
            # Today's background stands for that day's, which is no longer kept. It tells nothing of any vote.
            [story for story in background if identity(story) not in tested],
        )


def comparable(periods: Sequence[Holdout]) -> list[Holdout]:
    """Returns the periods with both outcomes, or none if they hold too few."""
    mixed = [period for period in periods if period.liked.any() and not period.liked.all()]
    return mixed if min(_count(mixed, liked=True), _count(mixed, liked=False)) >= ENOUGH else []


def placements(periods: Sequence[Holdout], scores: Sequence[Scores]) -> tuple[Scores, Scores]:
    """Returns, for each liked story and each other one, the share of its pairs that are in the right order (DeLong).

    Pairs stay within a period, since the scores of two fits are not on one scale.
    """
    of_liked, of_others = [], []
    for period, score in zip(periods, scores, strict=True):
        liked, others = score[period.liked], score[~period.liked]
        of_liked.append(share_below(liked, others))
        of_others.append(1 - share_below(others, liked))
    return np.concatenate(of_liked), np.concatenate(of_others)


def share_below(values: Scores, others: Scores) -> Scores:
    """Returns the share of `others` below each value. A tie counts half."""
    ordered = np.sort(others)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(others))


def estimate(of_liked: Scores, of_others: Scores, lowest: float = 0.0) -> Estimate:
    # The second term is one surprise a class, so that a short flawless record does not claim certainty.
    variance = sum(placed.var(ddof=1) / len(placed) + 1 / len(placed) ** 2 for placed in (of_liked, of_others))
    value, margin = float(of_liked.mean()), 1.96 * float(variance) ** 0.5
    return Estimate(value, max(lowest, value - margin), min(1.0, value + margin))


def _count(periods: Sequence[Holdout], liked: bool) -> int:
    return sum(outcome.liked == liked for period in periods for outcome in period.outcomes)
