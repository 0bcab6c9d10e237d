"""Measures the simulated desks: `python -m benchmarks.taste`. A team takes about two seconds on one core."""

import argparse
import gc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

from benchmarks.taste_rankers import arxiv_sanity, nearest_like, newsdesk
from benchmarks.taste_teams import (
    SimulatedTeam,
    community_team,
    liked_share,
    load_pool,
    mean_with_interval,
    people_team,
    simulate,
)

VARIANTS: dict[str, Callable[..., SimulatedTeam]] = {
    "communities": community_team,
    "likes-only": partial(community_team, likes_only=True),
    "people": people_team,
    "no-examples": partial(community_team, examples=0),
    "typed-topics": partial(community_team, examples=0, topics=True),
    "one-changes": partial(community_team, changed=1),
    "all-change": partial(community_team, changed=3),
}
COLUMNS = (
    "Newsdesk",
    "arxiv-sanity-lite",
    "Nearest like",
    "Newsdesk, exploring slot",
    "Newsdesk, all 8 slots",
    "Newsdesk, week 1",
)

cached_pool = cache(load_pool)


def liked_shares(variant: str, pool: tuple[str | Path, str, Path | None], seed: int) -> list[float]:
    """Returns one share for each of `COLUMNS`."""
    team = VARIANTS[variant](cached_pool(*pool), seed)
    own, *others = (simulate(team, ranker) for ranker in (newsdesk, arxiv_sanity(team), nearest_like))
    slots = [[digest.ranked for digest in digests[-7:]] for digests in (own, *others)]
    slots += [[d.exploring for d in own[-7:]], [d.stories for d in own[-7:]], [d.ranked for d in own[:7]]]
    return [liked_share(team, each) for each in slots]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--communities", type=Path, help="a table with headline, url and community")
    parser.add_argument("--people", type=Path, help="a table with headline, url and sharer, oldest first")
    parser.add_argument("--teams", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0, help="0 to 99 are reported; tune on 1000 and above")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--cache", type=Path, help="a folder that keeps the stories' readings between runs")
    options = parser.parse_args()
    torch.set_num_threads(1)  # A process that has started threads cannot be forked safely.

    print(f"| Variant | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for variant in options.variants:
        if variant == "people":
            pool = options.people or "frontpage/lobsters/train", "sharer", options.cache
        else:
            pool = options.communities or "taste/communities", "community", options.cache
        cached_pool(*pool)  # Before the fork, so that the workers share it.
        gc.freeze()  # Otherwise each collection would walk through the whole pool.
        with ProcessPoolExecutor(options.jobs, get_context("fork")) as workers:
            seeds = range(options.first_seed, options.first_seed + options.teams)
            shares = np.array(list(workers.map(partial(liked_shares, variant, pool), seeds)))
        print(f"| {variant} | {' | '.join(map(mean_with_interval, shares.T))} |", flush=True)


if __name__ == "__main__":
    main()
