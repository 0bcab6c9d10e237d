"""Measures what a refit costs, against embedding 2,000 headlines: `python -m benchmarks.taste_cost`."""

import argparse
import time
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path

import torch

from benchmarks.taste_teams import START, load_pool
from core.domain.story import Story, Vote
from core.ranking.scores import fit_taste, rank
from models.nn.encoder import base_encoder
from models.taste.traits import read_traits

RANKED, EMBEDDED = 5000, 2000


def refit_and_rank(votes: Sequence[Vote], stories: Sequence[Story]) -> None:
    read_traits.cache_clear()
    rank(fit_taste(votes, [], stories, START), stories, START)


def seconds(work: Callable[[], object]) -> float:
    """Returns the least processor time of three runs."""
    times = []
    for _ in range(3):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path)
    torch.set_num_threads(1)
    pool = load_pool("taste/communities", "community", parser.parse_args().cache)
    stories = pool.stories[-RANKED:]
    embedding = seconds(partial(base_encoder().embed, [story.headline for story in stories[:EMBEDDED]]))
    print(f"Embedding {EMBEDDED:,} headlines: {embedding:.2f} s\n\n| Votes | Seconds | Ratio |\n|---|---|---|")
    for count in (100, 2500, 5000, 10_000, 20_000):
        votes = [
            Vote(story, f"member {n % 50}", 1 if pool.groups[n] % 3 == 0 else -1, START - timedelta(minutes=10 * n))
            for n, story in enumerate(pool.stories[:count])
        ]
        cost = seconds(partial(refit_and_rank, votes, stories))
        print(f"| {count:,} | {cost:.2f} | {cost / embedding:.2f} |", flush=True)


if __name__ == "__main__":
    main()
