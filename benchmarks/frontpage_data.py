"""The three sites as training examples."""

from datetime import datetime
from functools import cache

from benchmarks.corpus import corpus_rows
from core.items import item_of
from models.frontpage.items import Example
from models.frontpage.splitting import Split, plain_examples

SITES = ("hn", "lobsters", "proggit")
PARTS = ("train", "valid", "test")


@cache
def examples(site: str, part: str) -> list[Example]:
    sample = {"hn": "unfiltered" if part == "unfiltered" else "3-points"}.get(site, site)
    return plain_examples(
        Example(
            item_of(row["headline"], row["url"], row["sharer"]),
            row["frontpage"] == "1",
            datetime.fromisoformat(row["posted_at"]),
            float(row["final_points"]) if row["final_points"] else None,
            row.get("sample", sample),
        )
        for row in corpus_rows(f"frontpage/{site}/{part}")
    )


def site_split(site: str) -> Split:
    return Split(*(examples(site, part) for part in PARTS))


def year_of(example: Example) -> int:
    return posted(example).year


def posted(example: Example) -> datetime:
    assert example.posted_at
    return example.posted_at


def other_sites(site: str, until: datetime) -> list[list[Example]]:
    """Their rows up to that time. A later one could be the very story that is to be predicted."""
    rows = ([row for part in PARTS for row in examples(other, part)] for other in SITES if other != site)
    return [[row for row in other if posted(row) <= until and row.sample != "2-comments"] for other in rows]
