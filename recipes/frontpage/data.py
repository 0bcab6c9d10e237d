"""Reads the three sites as training examples."""

from collections import defaultdict
from datetime import datetime
from functools import cache

from core.inference.frontpage import item_of
from models.frontpage.items import Example
from models.frontpage.train.splits import Split, plain_examples
from recipes.corpus import corpus_rows

SITES = ("hn", "lobsters", "proggit")
PARTS = ("train", "valid", "test")


@cache
def examples(site: str, part: str, commented: bool = False) -> list[Example]:
    """hn's `2-comments` rows come only when asked for, and then alone: they end in 2020 and would double the time."""
    sample = {"hn": "unfiltered" if part == "unfiltered" else "3-points"}.get(site, site)
    return plain_examples(
        Example(
            item_of(row["headline"], row["url"], row["sharer"]),
            row["frontpage"] == "1",
            datetime.fromisoformat(row["posted_at"]),
            float(row["final_points"]) if row["final_points"] else None,
            sample,
        )
        for row in corpus_rows(f"frontpage/{site}/{part}")
        if (row.get("sample") == "2-comments") == commented
    )


def resubmissions() -> list[list[Example]]:
    """Returns the copies of each link that has several titles in the `2-comments` rows, and is in no other hn row."""
    elsewhere = {link_of(row) for part in (*PARTS, "unfiltered") for row in examples("hn", part)}
    by_link = defaultdict(list)
    for row in examples("hn", "train", commented=True):
        if len(row.item.path) > 1 and link_of(row) not in elsewhere:
            by_link[link_of(row)].append(row)
    return [copies for copies in by_link.values() if len({row.item.headline.lower() for row in copies}) > 1]


def link_of(example: Example) -> str:
    return example.item.domain + example.item.path


def site_split(site: str) -> Split:
    return Split(*(examples(site, part) for part in PARTS))


def year_of(example: Example) -> int:
    return posted(example).year


def posted(example: Example) -> datetime:
    assert example.posted_at
    return example.posted_at
