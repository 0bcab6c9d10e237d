"""Makes pools of stories whose events are known, as desks of several kinds and sizes would hold them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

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
WRITTEN_DESKS = 900
PLACES = ("Texas", "Poland", "Vietnam", "Leipzig", "Ontario", "Chile", "Glasgow", "Kenya", "Gujarat", "Malmo")


def read_pool(models: Models, stories: Sequence[LabelledStory]) -> Pool:
    drafts = [
        Draft(Entry(s.headline, s.url, domain_of(s.url), s.summary), s.posted_at or START, (Share(s.source),))
        for s in stories
    ]
    return list(zip(read_drafts(models, drafts), stories, strict=True))


def read_pools(models: Models, desks: Sequence[Sequence[LabelledStory]]) -> list[Pool]:
    read = iter(read_pool(models, [story for desk in desks for story in desk]))
    return [list(islice(read, len(desk))) for desk in desks]


def company_names(generator: random.Random) -> list[str]:
    """Returns real names, and as many invented ones, since most companies of a later year are new to the reader."""
    real = sorted({row["entity"] for row in corpus_rows("sentiment/company-mentions")})
    syllables = ("al", "bre", "cor", "dex", "fin", "gro", "kal", "lum", "mer", "nov", "pra", "sol", "tek", "vey", "zan")
    return real + ["".join(generator.sample(syllables, generator.choice((2, 3)))).title() for _ in real]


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


def written_desks(generator: random.Random, companies: Sequence[str]) -> Iterator[list[LabelledStory]]:
    """Yields small desks on which several things happen to one company, as real days too seldom show."""
    text = Path(__file__).with_name("written.txt").read_text(encoding="utf-8")
    threads = [[line for line in part.splitlines() if line[0] != "#"] for part in text.strip().split("\n\n")]
    for _ in range(WRITTEN_DESKS):
        first, second = generator.sample(companies, 2)
        names = {"A": first, "B": second, "P": generator.choice(PLACES), "N": generator.randrange(12, 900)}
        lines = [line for thread in generator.sample(threads, generator.choice((1, 2, 3))) for line in thread]
        stories = []
        for line in generator.sample(lines, min(len(lines), generator.choice((2, 2, 3, 4)))):
            wordings, began = line.split(" | "), generator.choice((0, 0, 24))
            for wording in generator.sample(wordings, generator.choice((1, 1, 2, 3))):
                at = START + timedelta(hours=began + generator.choice((0, 0, 1, 5, 24)))
                url = f"https://outlet{len(stories)}.example/"
                stories.append(LabelledStory(wording.format(**names), url=url, posted_at=at, event=line))
        yield stories
