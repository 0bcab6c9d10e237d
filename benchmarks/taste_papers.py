"""Hides papers behind vague titles on a desk that likes their subject: `python -m benchmarks.taste_papers`."""

import asyncio
import json
import os
import random
from collections.abc import Sequence
from itertools import product
from tempfile import TemporaryDirectory

from recipes.corpus import corpus_rows
from tests.support.office import headlines, open_office

SUBJECTS = ("reinforcement learning", "machine translation", "adversarial examples")
DAYS, DAILY, HIDDEN_DAILY = 5, 100, 5
VAGUE = [
    f"{first}: {second}"
    for first, second in product(
        ("Less is more", "A second look", "Back to basics", "Not so fast", "Size matters"),
        ("some lessons", "an open question", "the long way round", "what we missed", "a cautionary tale"),
    )
]

Paper = tuple[str, str]  # a title and an abstract


def days_of(subject: str) -> list[list[Paper]]:
    """The hidden papers' true titles name the subject. No other paper names it anywhere."""
    papers = [(row["headline"], " ".join(row["text"].split())) for row in corpus_rows("summaries/scitldr")]
    generator = random.Random(0)
    generator.shuffle(papers)
    hidden = list(zip(VAGUE, (text for title, text in papers if subject in title.lower()), strict=False))
    others = [paper for paper in papers if subject not in " ".join(paper).lower()]
    assert len(hidden) == DAYS * HIDDEN_DAILY
    days = (hidden[day::DAYS] + others[day::DAYS][: DAILY - HIDDEN_DAILY] for day in range(DAYS))
    return [generator.sample(day, DAILY) for day in days]


async def reached(subject: str, days: Sequence[Sequence[Paper]], abstracts: bool) -> int:
    """Counts the hidden papers in the digests of a desk on which nobody votes."""
    posted = []
    with TemporaryDirectory() as os.environ["NEWSDESK_HOME"]:
        async with open_office() as office:
            for day, papers in enumerate(days):
                items = [
                    {
                        "title": title,
                        "url": f"https://arxiv.org/abs/2401.{day}{number:04}",
                        "summary": text if abstracts else "",
                        "date_published": office.now.isoformat(),
                    }
                    for number, (title, text) in enumerate(papers)
                ]
                feed = json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Papers", "items": items})
                address = office.site.serve("/papers", feed, content_type="application/feed+json")
                if day == 0:
                    await office.say(f"add {address}")
                    await office.say(f"like {subject}")
                posted += headlines(await office.wait(hours=24 if day else 2))
    return len(set(posted) & set(VAGUE))


async def main() -> None:
    print(f"| Subject, {len(VAGUE)} papers each | With abstracts | Titles alone |\n|---|---|---|")
    for subject in SUBJECTS:
        days = days_of(subject)
        print(
            f"| {subject} | {await reached(subject, days, True)} | {await reached(subject, days, False)} |", flush=True
        )


if __name__ == "__main__":
    asyncio.run(main())
