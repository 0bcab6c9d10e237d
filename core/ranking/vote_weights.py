"""How much each vote counts: old ones fade, and no member outweighs the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from core.domain.story import Story, Vote

HALF_LIFE_DAYS = 45.0
FAINTEST = 0.02  # what is left of a vote, however old

# One member counts for at most so many times the median member: in all, and for or against one domain.
ALLOWANCE = 3.0
# Or for their even part of so many votes, if that is more: a few one-time voters must not silence the regulars.
DESK_VOTES, DESK_VOTES_ON_DOMAIN = 400.0, 50.0


@dataclass(frozen=True, slots=True)
class Verdict:
    """All the votes on one story."""

    story: Story
    approval: float  # from 0, if all disliked it, to 1
    weight: float  # 1 for one fresh vote
    at: datetime  # of the latest


def identity(story: Story) -> tuple[str, str]:
    # Not `id`: the stories of a user's file, or of a preview, are not stored and have none.
    return story.link_key, story.headline


def verdicts(votes: Sequence[Vote], memory: float = 1.0) -> list[Verdict]:

    totals: dict[tuple[str, str], tuple[Story, float, float, datetime]] = {}
    for vote, weight in zip(votes, _bounded(votes, _faded(votes, HALF_LIFE_DAYS * memory)), strict=True):
        key = identity(vote.story)
        story, liked, total, at = totals.get(key, (vote.story, 0.0, 0.0, vote.at))
        totals[key] = story, liked + weight * (vote.value > 0), total + weight, max(at, vote.at)
    # Ten votes on one story say less about a taste than one vote on each of ten.
    return [Verdict(story, liked / total, min(total, total**0.5), at) for story, liked, total, at in totals.values()]


def _faded(votes: Sequence[Vote], half_life_days: float) -> list[float]:
    """Age counts from the latest vote, so that a holiday does not erase a taste."""
    if not votes:
        return []
    latest = max(vote.at for vote in votes)
    return [max(FAINTEST, 0.5 ** ((latest - vote.at).total_seconds() / 86400 / half_life_days)) for vote in votes]


def _bounded(votes: Sequence[Vote], weights: list[float]) -> list[float]:
    voters = len({vote.voter for vote in votes if vote.voter})
    if voters < 2:
        return weights
    weights = _capped(
        votes,
        weights,
        [vote.story.domain and f"{vote.value} {vote.story.domain}" for vote in votes],
        voters,
        DESK_VOTES_ON_DOMAIN,
    )
    return _capped(votes, weights, ["all"] * len(votes), voters, DESK_VOTES)


def _capped(
    votes: Sequence[Vote], weights: list[float], groups: Sequence[str], voters: int, desk_votes: float
) -> list[float]:
    """Scales down the votes of each member who is over the allowance within a group of votes."""
    totals: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    for vote, weight, group in zip(votes, weights, groups, strict=True):
        if vote.voter and group:
            totals[group][vote.voter] += weight
    scales: dict[tuple[str, str], float] = {}
    for group, by_voter in totals.items():
        # Members who cast no vote in the group count as zeros.
        median = sorted(by_voter.values(), reverse=True)[voters // 2] if len(by_voter) > voters // 2 else 0.0
        allowance = max(1.0, desk_votes / voters, ALLOWANCE * median)
        scales |= {(group, voter): allowance / total for voter, total in by_voter.items() if total > allowance}
    return [w * scales.get((group, vote.voter), 1.0) for vote, w, group in zip(votes, weights, groups, strict=True)]
