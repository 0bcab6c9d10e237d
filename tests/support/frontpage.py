"""A made-up site whose front page follows simple rules, for small and quick scorers."""

import random
from datetime import UTC, datetime, timedelta

from core.tables.table import write_table
from models.frontpage.items import Example, Item

START = datetime(2030, 1, 1, tzinfo=UTC)
SUBJECTS = ["compiler", "database", "telescope", "bicycle", "garden", "railway", "keyboard", "library"]


def archive(rows=300, liked="rust", start=START, seed=0):
    """A story makes it if its headline has the word `liked`, or if it is from good.example, which `ace` shares."""
    generator = random.Random(seed)
    examples = []
    for row in range(rows):
        word = generator.choice(["rust", "crypto", "cheese", "winter"])
        good = generator.random() < 0.15
        headline = f"{generator.choice(SUBJECTS)} {word} {generator.choice(SUBJECTS)}"
        item = Item(headline, "good.example", ("ace",), "/a") if good else Item(headline, "dull.example", ("bo",), "/a")
        examples.append(Example(item, good or word == liked, start + timedelta(hours=7 * row)))
    return examples


def write_archive(path, examples, columns=("posted_at", "headline", "url", "sharer", "frontpage")):
    def cells(example):
        item = example.item
        return {
            "posted_at": example.posted_at,
            "headline": item.headline,
            "url": f"https://{item.domain}{item.path}",
            "sharer": "|".join(item.sharers),
            "frontpage": int(example.label),
            "vote": 1 if example.label else -1,
        }

    path.write_bytes(write_table(columns, [[cells(example)[name] for name in columns] for example in examples]))
    return str(path)
