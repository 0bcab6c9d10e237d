"""Describes what the scorer reads, without importing torch."""

import re
from dataclasses import dataclass
from datetime import datetime

HACKER_NEWS = "Hacker News"
# The rest is not read.
MAX_CHARACTERS = 400
MAX_SHARERS = 32
# Moderators add the year to stories that already succeeded, so it would leak the label.
_YEAR_MARK = re.compile(r" ?[(\[](?:1[5-9]|20)\d\d[)\]]")
_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True, slots=True)
class Item:
    headline: str
    domain: str = ""
    sharers: tuple[str, ...] = ()
    path: str = ""  # what follows the domain in the link: "/" for a home page, empty if unknown


@dataclass(frozen=True, slots=True)
class Example:
    item: Item
    label: bool
    posted_at: datetime | None = None
    points: float | None = None  # The outcome: a richer training target, never a feature.
    sample: str = ""  # Rows collected by different rules have different rates, so each rule gets its own offset.


def plain_item(item: Item) -> Item:
    """Returns the item as every network reads it, in training and in serving."""
    headline = _YEAR_MARK.sub("", " ".join(_readable(item.headline).split())).strip()
    headline = headline if headline.isascii() else headline.translate(_PLAIN_QUOTES)
    sharers = sorted({_readable(sharer).strip().lower() for sharer in item.sharers} - {""})
    domain = _readable(item.domain).lower()
    return Item(headline, domain, tuple(sharers[:MAX_SHARERS]), _readable(item.path).lower() if domain else "")


def _readable(text: str) -> str:
    """Half a surrogate pair, which JSON or a command line can carry, would stop the tokenizer."""
    return text[:MAX_CHARACTERS] if text.isascii() else text[:MAX_CHARACTERS].encode(errors="replace").decode()
