"""Simulates teams: what they like, what reaches their desk, and how they vote."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.taste_readings import CachedModels
from core.domain.links import domain_of
from core.domain.story import Interest, Story, Vote
from core.inference.drafts import Draft, read_drafts
from core.sources.types import Entry
from core.tables.table import read_table
from recipes.corpus import corpus_rows

DAYS, DAILY, DIGEST = 28, 200, 8
VOTED, FLIPPED = 0.4, 0.1
START = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class StoryPool:
    stories: list[Story]
    groups: NDArray[np.int64]  # each story's community or sharer, which no ranker sees
    names: list[str]


@dataclass(frozen=True)
class SimulatedTeam:
    stories: list[Story]  # in the order of their arrival; a story's `id` is its position
    liked: NDArray[np.bool_]
    votes: NDArray[np.int64]  # what each story would get if shown, drawn beforehand so that all rankers meet one team
    examples: list[Story]
    interests: list[Interest] = field(default_factory=list)


@dataclass(frozen=True)
class Day:
    """Holds all that a ranker knows."""

    now: datetime
    candidates: list[Story]
    seen: list[Story]  # newest first, the candidates included
    shown: list[Story]  # newest first
    votes: list[Vote]
    interests: list[Interest]


@dataclass(frozen=True)
class Digest:
    ranked: list[Story]
    exploring: list[Story] = field(default_factory=list)

    @property
    def stories(self) -> list[Story]:
        return self.ranked + self.exploring


Ranker = Callable[[Day], Digest]
Voting = Callable[[Day, list[Story]], list[Vote]]  # given the stories that were posted


def load_pool(source: str | Path, group: str, cache: Path | None = None) -> StoryPool:
    """Reads a set of the corpus, or any table with `headline`, `url` and the column `group`."""
    rows = corpus_rows(source) if isinstance(source, str) else list(read_table(source, ["headline", group], ["url"]))
    names, groups = np.unique([row[group] for row in rows], return_inverse=True)
    entries = [Entry(row["headline"], row["url"], domain_of(row["url"])) for row in rows]
    return StoryPool(_read(entries, cache), groups, names.tolist())


def community_team(
    pool: StoryPool, seed: int, *, likes_only: bool = False, examples: int = 2, topics: bool = False, changed: int = 0
) -> SimulatedTeam:
    """At the start of week 3, `changed` of its three communities give way to others."""
    if len(pool.stories) < 1.1 * DAYS * DAILY or len(pool.names) < 6:
        sys.exit(f"The simulation needs {1.1 * DAYS * DAILY:,.0f} stories from six communities or more.")
    random = np.random.default_rng(seed)
    communities = random.choice(len(pool.names), 6, replace=False)
    rows, outside = np.split(random.permutation(len(pool.stories)), [DAYS * DAILY])
    liked = np.isin(pool.groups[rows], communities[:3])
    liked[14 * DAILY :] = np.isin(pool.groups[rows[14 * DAILY :]], communities[changed : changed + 3])
    team = _team(pool, rows, liked, _examples(pool, outside, communities[:3], examples), random)
    if topics:
        texts = [re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", pool.names[c]) for c in communities[:3]]
        typed = _read([Entry(text, "", "") for text in texts])
        team = replace(team, interests=[Interest(each.headline, each.vector) for each in typed])
    return replace(team, votes=team.votes.clip(0)) if likes_only else team


def people_team(pool: StoryPool, seed: int) -> SimulatedTeam:
    random = np.random.default_rng(seed)
    totals = np.bincount(pool.groups)
    for _ in range(1000 if len(pool.stories) > DAYS * DAILY else 0):
        rows = random.integers(len(pool.stories) - DAYS * DAILY) + np.arange(DAYS * DAILY)
        counts = np.bincount(pool.groups[rows], minlength=len(totals))
        eligible = np.flatnonzero((counts >= 50) & (counts <= 220) & (totals - counts >= 2))
        if len(eligible) >= 3:
            people = random.choice(eligible, 3, replace=False)
            outside = random.permutation(np.delete(np.arange(len(pool.stories)), rows))
            return _team(pool, rows, np.isin(pool.groups[rows], people), _examples(pool, outside, people, 2), random)
    sys.exit(f"No {DAYS * DAILY:,} consecutive rows have three sharers with 50 to 220 stories each.")


def simulate(team: SimulatedTeam, ranker: Ranker, voting: Voting | None = None) -> list[Digest]:
    """Returns each day's digest."""

    def as_one(day: Day, posted: list[Story]) -> list[Vote]:
        return [Vote(story, "", int(team.votes[story.id]), day.now) for story in posted if team.votes[story.id]]

    votes = [Vote(story, "", 1, START) for story in team.examples]
    shown: list[Story] = []
    digests = []
    for number in range(DAYS):
        seen = team.stories[: (number + 1) * DAILY]
        day = Day(START + timedelta(days=number), seen[-DAILY:], seen[::-1], shown, votes, team.interests)
        digests.append(ranker(day))
        posted = digests[-1].stories
        votes, shown = votes + (voting or as_one)(day, posted), posted + shown
    return digests


def liked_share(team: SimulatedTeam, slots: Iterable[list[Story]]) -> float:
    return float(np.mean([team.liked[story.id] for stories in slots for story in stories]))


def mean_with_interval(values: Sequence[float] | NDArray[np.floating]) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


def _examples(pool: StoryPool, outside: NDArray[np.int64], groups: NDArray[np.int64], each: int) -> list[Story]:
    rows = [row for group in groups for row in outside[pool.groups[outside] == group][:each]]
    return [replace(pool.stories[row], id=DAYS * DAILY + number) for number, row in enumerate(rows)]


def _team(
    pool: StoryPool,
    rows: NDArray[np.int64],
    liked: NDArray[np.bool_],
    examples: list[Story],
    random: np.random.Generator,
) -> SimulatedTeam:
    stories = [
        replace(pool.stories[row], id=number, dated_at=START + timedelta(days=number // DAILY))
        for number, row in enumerate(rows)
    ]
    votes = (random.random(len(rows)) < VOTED) * np.where(liked ^ (random.random(len(rows)) < FLIPPED), 1, -1)
    return SimulatedTeam(stories, liked, votes, examples)


def _read(entries: Sequence[Entry], cache: Path | None = None) -> list[Story]:
    return read_drafts(CachedModels(cache), [Draft(entry, START) for entry in entries])
