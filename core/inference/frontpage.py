"""Links and users' tables as the front-page scorer takes them."""

import re
from collections.abc import Iterator
from pathlib import Path

from core.domain.links import domain_of
from core.tables.table import Row, read_table
from models.frontpage.items import Example, Item

LABEL = "frontpage|front_page|vote|label|liked"
_TEXT_POST = "news.ycombinator.com/item?"  # The scorer has learnt that such a post has no link.
_PATH = re.compile(r"\s*(?:(?:https?:)?//)?[^/?#]*([^\s]*)", re.I)


def item_of(headline: str, url: str = "", sharers: str = "") -> Item:
    """Several sharers are joined by |."""
    domain = domain_of(url) if url else ""
    found = _PATH.match(url) if domain else None
    path = "/" + found[1].removeprefix("/") if found else ""
    if f"{domain}{path}".startswith(_TEXT_POST):
        domain = path = ""
    return Item(headline, domain, tuple(sharers.split("|")) if sharers else (), path)


def read_items(path: Path) -> Iterator[tuple[Item, str]]:
    """Yields each row's item and its summary."""
    return ((_item(row), row["summary"]) for row in read_table(path, ["headline"], ["url", "sharer", "summary"]))


def read_examples(path: Path) -> list[Example]:
    """An archive, or a desk's export."""
    examples, zero, signed = [], None, False
    for row in read_table(path, ["headline", LABEL], ["url", "sharer", "posted_at", "final_points", "sample"]):
        examples.append(_example(row))
        if not row["frontpage"].strip("+-0.,"):
            zero = zero or row
        elif row["frontpage"].startswith(("-", "−")):
            signed = True
        if zero and signed:
            raise zero.error("frontpage", "may mean no opinion, since other rows have -1. Write -1, or delete the row.")
    return examples


def _example(row: Row) -> Example:
    return Example(
        item_of(row.text("headline"), row["url"], row["sharer"]),
        row.flag("frontpage"),
        row.date("posted_at") if row["posted_at"] else None,
        row.number("final_points") if row["final_points"] else None,
        row["sample"],
    )


def _item(row: Row) -> Item:
    return item_of(row["headline"], row["url"], row["sharer"])
