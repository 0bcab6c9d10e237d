"""What the scorer reads. Free of torch."""

import re
from dataclasses import dataclass
from datetime import datetime

HACKER_NEWS = "Hacker News"
MAX_HEADLINE = 400  # characters; the rest is not read
# Moderators add the year to stories that already succeeded, so it would leak the label.
_YEAR_MARK = re.compile(r" ?[(\[](?:1[5-9]|20)\d\d[)\]]")


@dataclass(frozen=True, slots=True)
class Item:
    headline: str
    domain: str = ""
    sharers: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Example:
    item: Item
    label: bool
    posted_at: datetime | None = None
    points: int | None = None  # The outcome: a richer training target, never a feature.
    sample: str = ""  # Rows collected by different rules have different rates, so each rule gets its own offset.


def plain_headline(headline: str) -> str:
    return _YEAR_MARK.sub("", " ".join(headline.split())[:MAX_HEADLINE]).strip()
