"""Simulated teams: what they like, what reaches their desk, and how they vote."""

import hashlib
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.domain.links import domain_of, link_key
from core.domain.story import Interest, Reading, Story, Vote
from core.inference.serving import Models
from core.tables.table import read_table
from models.frontpage.items import Item
from recipes.corpus import corpus_rows

DAYS, DAILY, DIGEST = 28, 200, 8
VOTED, FLIPPED = 0.4, 0.1
START = datetime(2030, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Pool:
    stories: list[Story]
    groups: NDArray[np.int64]  # each story's community or sharer, which no ranker sees
    names: list[str]


@dataclass(frozen=True)
class Team:
    stories: list[Story]  # in the order of their arrival; a story's `id` is its position
    liked: NDArray[np.bool_]
    votes: NDArray[np.int64]  # what each story would get if shown, drawn beforehand so that all rankers meet one team
    examples: list[Story]
    interests: list[Interest] = field(default_factory=list)


@dataclass(frozen=True)
class Day:
    """All that a ranker knows."""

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


def load_pool(source: str | Path, group: str, cache: Path | None = None) -> Pool:
    """From a set of the corpus, or any table with `headline`, `url` and the column `group`."""
    rows = corpus_rows(source) if isinstance(source, str) else list(read_table(source, ["headline", group], ["url"]))
    names, groups = np.unique([row[group] for row in rows], return_inverse=True)
    items = [Item(row["headline"], domain_of(row["url"])) for row in rows]
    stories = [
        Story(
            id=number,
            headline=item.headline,
            url=row["url"],
            link_key=link_key(row["url"]),
            domain=item.domain,
            dated_at=START,
            vector=reading.vector,
            chance=reading.chance,
            english=reading.english,
            significance=reading.significance,
            profile=reading.profile,
        )
        for number, (row, item, reading) in enumerate(zip(rows, items, _read(items, cache), strict=True))
    ]
    return Pool(stories, groups, names.tolist())


def community_team(
    pool: Pool, seed: int, *, likes_only: bool = False, examples: int = 2, topics: bool = False, changed: int = 0
) -> Team:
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
        team = replace(
            team, interests=[Interest(t, r.vector) for t, r in zip(texts, _read(list(map(Item, texts))), strict=True)]
        )
    return replace(team, votes=team.votes.clip(0)) if likes_only else team


def people_team(pool: Pool, seed: int) -> Team:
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


def simulate(team: Team, ranker: Ranker, voting: Voting | None = None) -> list[Digest]:
    """Each day's digest."""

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


def liked_share(team: Team, slots: Iterable[list[Story]]) -> float:
    return float(np.mean([team.liked[story.id] for stories in slots for story in stories]))


def mean_with_interval(values: Sequence[float] | NDArray[np.floating]) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


def _examples(pool: Pool, outside: NDArray[np.int64], groups: NDArray[np.int64], each: int) -> list[Story]:
    rows = [row for group in groups for row in outside[pool.groups[outside] == group][:each]]
    return [replace(pool.stories[row], id=DAYS * DAILY + number) for number, row in enumerate(rows)]


def _team(
    pool: Pool, rows: NDArray[np.int64], liked: NDArray[np.bool_], examples: list[Story], random: np.random.Generator
) -> Team:
    stories = [
        replace(pool.stories[row], id=number, dated_at=START + timedelta(days=number // DAILY))
        for number, row in enumerate(rows)
    ]
    votes = (random.random(len(rows)) < VOTED) * np.where(liked ^ (random.random(len(rows)) < FLIPPED), 1, -1)
    return Team(stories, liked, votes, examples)


def _read(items: Sequence[Item], cache: Path | None = None) -> list[Reading]:
    with tempfile.TemporaryDirectory() as empty_home:
        models = Models(Path(empty_home))
        reader = models.reader_identity()
        name = hashlib.sha256(repr([reader, *((item.headline, item.domain) for item in items)]).encode()).hexdigest()
        file = (cache or Path(empty_home)) / f"taste-{name[:16]}.npz"
        if not file.exists():
            readings = models.read(items, [""] * len(items))
            file.parent.mkdir(parents=True, exist_ok=True)
            np.savez(
                file, *zip(*((r.vector, r.english, r.chance, r.significance, r.profile) for r in readings), strict=True)
            )
        vectors, *others = np.load(file).values()
    rows = zip(vectors, *(column.tolist() for column in others), strict=True)
    return [
        Reading(reader, vector, english, chance, size, tuple(profile))
        for vector, english, chance, size, profile in rows
    ]
