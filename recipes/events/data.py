"""Makes pools of stories whose events are known, as desks of several kinds and sizes would hold them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np

from core.domain.links import domain_of
from core.domain.story import Share, Story
from core.inference.drafts import Draft, read_drafts
from core.inference.serving import Models
from core.sources.types import Entry
from recipes.corpus import corpus_rows
from recipes.reader.data import LabelledStory, story_of

Pool = list[tuple[Story, LabelledStory]]

START = datetime(2023, 1, 1, tzinfo=UTC)
PAPERS = 400


def read_pool(models: Models, stories: Sequence[LabelledStory]) -> Pool:
    drafts = [
        Draft(Entry(s.headline, s.url, domain_of(s.url), s.summary), s.posted_at or START, (Share(s.source),))
        for s in stories
    ]
    return list(zip(read_drafts(models, drafts), stories, strict=True))


def headlines_alone(stories: Sequence[LabelledStory], generator: random.Random) -> list[LabelledStory]:
    return [replace(story, summary="") if generator.random() < 0.75 else story for story in stories]


def small_pools(pool: Pool, generator: random.Random) -> Iterator[Pool]:
    """Yields what desks with few sources would hold: some of the stories, a few events, or a few on each subject."""
    for _ in range(3):
        yield generator.sample(pool, len(pool) // 6)
    events = sorted({label.event or label.key for _, label in pool})
    for _ in range(4):
        kept = set(generator.sample(events, 40))
        yield [(story, label) for story, label in pool if (label.event or label.key) in kept]
    vectors = np.array([story.vector for story, _ in pool])
    for subjects in (1, 2, 4, 12) * 25:
        rows: set[int] = set()
        for seed in generator.sample(range(len(pool)), subjects):
            nearest = np.argsort(-vectors @ vectors[seed])[1 : generator.choice((4, 8, 20))].tolist()
            rows |= {seed, *generator.sample(nearest, generator.choice((1, 2, 3)))}
        yield [pool[row] for row in sorted(rows)]


def papers(generator: random.Random) -> Iterator[list[LabelledStory]]:
    """Yields a research desk's day: many stories on one subject, of which no two are one event."""
    rows = [row for row in corpus_rows("summaries/scitldr") if row["split"] == "train"]
    for with_abstracts in (True, False):
        yield [
            replace(
                story,
                summary=story.summary * with_abstracts,
                url=f"https://journal{generator.randrange(6)}.example/{number}",
                posted_at=START + timedelta(hours=generator.uniform(0, 30)),
            )
            for number, story in enumerate(map(story_of, generator.sample(rows, PAPERS)))
        ]
