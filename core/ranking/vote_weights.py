"""Says how much each vote counts: old ones fade, and no member outweighs the rest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from core.domain.story import Interest, Story, Vote

HALF_LIFE_DAYS = 45.0
FAINTEST = 0.02  # what is left of a vote, however old

# One member counts for at most so many times the median member: in all, and for or against one domain.
ALLOWANCE = 3.0
# Or for their even part of so many votes, if that is more: a few one-time voters must not silence the regulars.
DESK_VOTES, DESK_VOTES_ON_DOMAIN = 400.0, 50.0

# A member is contrary who votes down what at least this many others like, and most of those who can be compared.
FEWEST_OPPOSED = 2
CONTRARY_SHARE = 0.25  # Such a member counts for at most this share of those others' likes, or for one vote.
COMPARED_VOTES = 400  # the latest
ALIKE_FROM, ALIKE_FULL = 0.25, 0.6  # cosines
CLEAR_OPINION = 0.3  # of a mean vote, from -1 to 1
EDITORS = "editors"  # The typed interests count as the likes of one more member.


@dataclass(frozen=True, slots=True)
class Tally:
    """Sums up the votes on one story."""

    story: Story
    approval: float  # from 0, if all disliked it, to 1
    weight: float  # 1 for one fresh vote
    at: datetime  # of the latest


def identity(story: Story) -> tuple[str, str]:
    # The stories of a user's file, or of a preview, are not stored and have no `id`.
    return story.link_key, story.headline


def tallies(votes: Sequence[Vote], memory: float = 1.0, interests: Sequence[Interest] = ()) -> list[Tally]:
    weights = _bounded(votes, _faded(votes, HALF_LIFE_DAYS * memory), interests)
    totals: dict[tuple[str, str], tuple[Story, float, float, datetime]] = {}
    for vote, weight in zip(votes, weights, strict=True):
        key = identity(vote.story)
        story, liked, total, at = totals.get(key, (vote.story, 0.0, 0.0, vote.at))
        totals[key] = story, liked + weight * (vote.value > 0), total + weight, max(at, vote.at)
    # Ten votes on one story say less about a taste than one vote on each of ten.
    return [Tally(story, liked / total, min(total, total**0.5), at) for story, liked, total, at in totals.values()]


def _faded(votes: Sequence[Vote], half_life_days: float) -> list[float]:
    """Age counts from the latest vote, so that a holiday does not erase a taste."""
    if not votes:
        return []
    latest = max(vote.at for vote in votes)
    return [max(FAINTEST, 0.5 ** ((latest - vote.at).total_seconds() / 86400 / half_life_days)) for vote in votes]


def _bounded(votes: Sequence[Vote], weights: list[float], interests: Sequence[Interest]) -> list[float]:
    voters = len({vote.voter for vote in votes if vote.voter})
    if voters < 2:
        return weights
    on_domains = [vote.story.domain and f"{vote.value} {vote.story.domain}" for vote in votes]
    weights = _capped(votes, weights, on_domains, voters, DESK_VOTES_ON_DOMAIN)
    weights = _capped(votes, weights, ["all"] * len(votes), voters, DESK_VOTES)
    totals: defaultdict[str, float] = defaultdict(float)
    for vote, weight in zip(votes, weights, strict=True):
        totals[vote.voter] += weight
    scales = {voter: min(1.0, most / totals[voter]) for voter, most in _contrary_allowances(votes, interests).items()}
    return [weight * scales.get(vote.voter, 1.0) for vote, weight in zip(votes, weights, strict=True)]


def _contrary_allowances(votes: Sequence[Vote], interests: Sequence[Interest]) -> dict[str, float]:
    """Returns the most that each contrary member may count for.

    The other bounds grow from a desk's habits, which a new desk lacks. This one needs only two likes to compare with.
    """
    recent = sorted((vote for vote in votes if vote.voter and vote.story.english), key=lambda vote: vote.at)
    recent = recent[-COMPARED_VOTES:]
    likes = [(vote.voter, vote.story.vector) for vote in recent if vote.value > 0]
    likes += [(EDITORS, interest.vector) for interest in interests if not interest.disliked]
    if not (recent and likes):
        return {}
    members = np.array(sorted({EDITORS, *(vote.voter for vote in recent)}))
    cast = (members[:, None] == [vote.voter for vote in recent]).astype(np.float32)  # (members, votes)
    liked = (members[:, None] == [member for member, _ in likes]).astype(np.float32)  # (members, likes)
    cosines = np.array([vote.story.vector for vote in recent]) @ np.array([vector for _, vector in likes]).T
    alike = ((cosines - ALIKE_FROM) / (ALIKE_FULL - ALIKE_FROM)).clip(0, 1) @ liked.T  # (votes, members)

    # Each row has one member's mean vote on stories like those that each other member liked. Few votes say little.
    opinions = (cast * [vote.value for vote in recent]) @ alike / (cast @ alike + 1)
    np.fill_diagonal(opinions, 0)
    opposed, agreed = opinions <= -CLEAR_OPINION, opinions >= CLEAR_OPINION
    contrary = (opposed.sum(1) >= FEWEST_OPPOSED) & (opposed.sum(1) > agreed.sum(1))
    allowances = np.maximum(1.0, CONTRARY_SHARE * (opposed @ liked.sum(1)))
    return dict(zip(members[contrary].tolist(), allowances[contrary].tolist(), strict=True))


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
