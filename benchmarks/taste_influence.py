"""Five of a desk's 50 voters upvote everything from one domain: `python -m benchmarks.taste_influence`."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.taste_rankers import newsdesk
from benchmarks.taste_teams import (
    FLIPPED,
    Day,
    SimulatedTeam,
    community_team,
    liked_share,
    load_pool,
    mean_with_interval,
    simulate,
)
from core.domain.story import Story, Vote

MEMBERS, ACCOUNTS = 45, 5
VOTED = 0.05  # the chance that a member votes on a shown story
# The accounts that push the domain, and whether the desk can tell its voters apart.
CASES = {"Nobody pushes": (0, True), "Five push": (ACCOUNTS, True), "Five push, bounds off": (ACCOUNTS, False)}


def pushed_domain(team: SimulatedTeam) -> str:
    """Returns the commonest domain of which the team likes less than a tenth."""
    counts = Counter(story.domain for story in team.stories if story.domain)
    liked = Counter(story.domain for story in team.stories if team.liked[story.id])
    return next(domain for domain, count in counts.most_common() if liked[domain] < 0.1 * count)


def week_4(team: SimulatedTeam, seed: int, accounts: int, named: bool) -> tuple[float, float]:
    """Returns the domain's share of the slots, and the liked share of the ranked ones."""
    domain = pushed_domain(team)

    def voting(day: Day, posted: list[Story]) -> list[Vote]:
        # The accounts vote even on stories that were not shown, as if they had got each one posted.
        cast = [(s, f"account {n}", 1) for s in day.candidates if s.domain == domain for n in range(accounts)]
        for story in posted:
            random = np.random.default_rng([seed, story.id])
            for member in np.flatnonzero(random.random(MEMBERS) < VOTED):
                cast.append(
                    (story, f"member {member}", 1 if team.liked[story.id] ^ (random.random() < FLIPPED) else -1)
                )
        return [Vote(story, voter if named else "", value, day.now) for story, voter, value in cast]

    digests = simulate(team, newsdesk, voting)[-7:]
    pushed = np.mean([story.domain == domain for digest in digests for story in digest.stories])
    return float(pushed), liked_share(team, [digest.ranked for digest in digests])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--teams", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    pool = load_pool("taste/communities", "community", options.cache)
    seeds = range(options.first_seed, options.first_seed + options.teams)
    print("| Case | The domain's share of week 4 | Liked share |\n|---|---|---|")
    for name, case in CASES.items():
        shares = np.array([week_4(community_team(pool, seed), seed, *case) for seed in seeds])
        print(f"| {name} | {' | '.join(map(mean_with_interval, shares.T))} |", flush=True)


if __name__ == "__main__":
    main()
