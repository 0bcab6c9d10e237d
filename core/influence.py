"""How much each vote counts: old ones fade, and no member outweighs the rest."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_low

from core.stories import Story, Vote

HALF_LIFE_DAYS = 45.0
FAINTEST = 0.02  # what is left of a vote, however old
VOTER_ALLOWANCE = 3.0  # times the median voter's votes
SMALLEST_ALLOWANCE = 20.0  # votes; or else a few one-time voters would silence the regulars
DOMAIN_ALLOWANCE = 0.25  # of one member's votes


@dataclass(frozen=True, slots=True)
class Verdict:
    """All the votes on one story."""

    story: Story
    approval: float  # from 0, if all disliked it, to 1
    weight: float  # 1 for one fresh vote


def identity(story: Story) -> tuple[str, str]:
    # Not `id`: the stories of a user's file, or of a preview, are not stored and have none.
    return story.link_key, story.headline


def verdicts(votes: Sequence[Vote], memory: float = 1.0) -> list[Verdict]:

    totals: dict[tuple[str, str], tuple[Story, float, float]] = {}
    for vote, weight in zip(votes, _bounded(votes, _faded(votes, HALF_LIFE_DAYS * memory)), strict=True):
        key = identity(vote.story)
        story, liked, total = totals.get(key, (vote.story, 0.0, 0.0))
        totals[key] = story, liked + weight * (vote.value > 0), total + weight
    # Ten votes on one story say less about a taste than one vote on each of ten.
    return [Verdict(story, liked / total, min(total, total**0.5)) for story, liked, total in totals.values()]


def _faded(votes: Sequence[Vote], half_life_days: float) -> list[float]:
    """Age counts from the latest vote, so that a holiday does not erase a taste."""
    if not votes:
        return []
    latest = max(vote.at for vote in votes)
    return [max(FAINTEST, 0.5 ** ((latest - vote.at).total_seconds() / 86400 / half_life_days)) for vote in votes]


def _bounded(votes: Sequence[Vote], weights: list[float]) -> list[float]:
    by_voter: dict[str, float] = {}
    for vote, weight in zip(votes, weights, strict=True):
        if vote.voter:
            by_voter[vote.voter] = by_voter.get(vote.voter, 0.0) + weight
    if len(by_voter) < 2:
        return weights
    allowance = max(SMALLEST_ALLOWANCE, VOTER_ALLOWANCE * median_low(by_voter.values()))
    counts = Counter(vote.voter for vote in votes)
    on_domain = Counter((vote.voter, vote.story.domain) for vote in votes)

    def share(vote: Vote) -> float:
        if not vote.voter:
            return 1.0
        overall = min(1.0, allowance / by_voter[vote.voter])
        if not vote.story.domain:
            return overall
        domain_allowance = max(2.0, DOMAIN_ALLOWANCE * min(counts[vote.voter], allowance))
        return min(overall, domain_allowance / on_domain[vote.voter, vote.story.domain])

    return [weight * share(vote) for vote, weight in zip(votes, weights, strict=True)]
