"""Tells apart the items of one feed that share a link, as on a status page or in a changelog, or that have none."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from core.domain.links import domain_of, link_key
from core.sources.types import Entry

_COPIES_WITHIN = timedelta(days=1)


def distinguish(entries: Sequence[Entry], feed_title: str, home_pages: Sequence[str]) -> tuple[Entry, ...]:
    """Drops an item's second listing, and gives a `part` to each item whose link is not its own."""
    by_page: dict[str, list[Entry]] = defaultdict(list)
    latest: dict[tuple[str, ...], Entry] = {}
    kept = []
    for entry in entries:
        page = link_key(entry.url)
        content = (page, entry.url.partition("#")[2], entry.headline, entry.summary)
        if content not in latest or not _close_in_time(latest[content], entry):
            latest[content] = entry
            by_page[page].append(entry)
            kept.append((page, entry))
    common_pages = {"", *map(link_key, home_pages)} | {page for page, sharing in by_page.items() if len(sharing) > 1}
    id_uses = Counter(entry.item_id for _, entry in kept)
    return tuple(
        with_part(entry, feed_title, entry.item_id if id_uses[entry.item_id] == 1 else "")
        if page in common_pages and not _is_submission(entry)
        else entry
        for page, entry in kept
    )


def with_part(entry: Entry, scope: str, item_id: str) -> Entry:
    """Names the entry by `item_id`, which outlasts an edit, or else by all that it says."""
    name = item_id or f"{entry.url} {entry.headline} {entry.published_at}"
    part = hashlib.blake2b(f"{scope} {entry.domain} {name}".encode(), digest_size=8).hexdigest()
    return replace(entry, part=part)


def _close_in_time(one: Entry, other: Entry) -> bool:
    if one.published_at and other.published_at:
        return abs(one.published_at - other.published_at) < _COPIES_WITHIN
    return True


def _is_submission(entry: Entry) -> bool:
    """Tells whether a forum passes on another site's page, which stays one story however often it is submitted."""
    return bool(entry.url and entry.discussion) and domain_of(entry.discussion) != entry.domain
