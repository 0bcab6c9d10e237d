"""Hacker News, through its Firebase API: two lists of ids, then one request for each story not met before."""

import asyncio
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from core.domain.links import clean_link, domain_of
from core.sources.http.web import Web, unexpected_reply
from core.sources.text import plain_body, plain_title
from core.sources.types import HACKER_NEWS, Cursor, Entry, FetchError, Poll, Source

FRONT_PAGE = 30
TOP_STORIES = 90
NEW_AT_FIRST = 60  # of the 500 listed, so that `add hn` answers in seconds


async def poll_hacker_news(web: Web, source: Source, cursor: Cursor) -> Poll:
    top, new = await _list(web, "topstories"), await _list(web, "newstories")
    front = top[:FRONT_PAGE]
    seen = _ids(cursor["seen"]) if "seen" in cursor else set(new[NEW_AT_FIRST:]) - set(top[:TOP_STORIES])
    announced = _ids(cursor.get("front", ""))
    wanted = [item for item in front if item not in announced]
    wanted += [item for item in new + top[:TOP_STORIES] if item not in seen]
    items = await _fetch_items(web, dict.fromkeys(wanted))
    entries = tuple(entry for number, item in items.items() if (entry := _entry(number, item)))
    listed = {*top, *new}
    return Poll(
        entries,
        {
            "seen": ",".join(sorted((seen | set(items)) & listed)),
            "front": ",".join(sorted((announced | (set(items) & set(front))) & listed)),
        },
        HACKER_NEWS.title,
        front_page=frozenset(front),
        new_ids=frozenset({entry.item_id for entry in entries} & set(new) - seen),
    )


def _ids(joined: str) -> set[str]:
    return set(filter(None, joined.split(",")))


async def _list(web: Web, name: str) -> list[str]:
    ids = await web.get_json(f"{web.services.hacker_news}/{name}.json")
    if not isinstance(ids, list) or not all(isinstance(number, int) for number in ids):
        raise unexpected_reply(HACKER_NEWS.host)
    return [str(number) for number in ids[:500]]


async def _fetch_items(web: Web, ids: Iterable[str]) -> dict[str, dict[str, Any]]:
    """Leaves out the items that fail or come back null, as live ones sometimes do. The next poll asks again."""
    items: dict[str, Any] = dict.fromkeys(ids)
    failures: list[FetchError] = []

    async def fetch(number: str) -> None:
        try:
            items[number] = await web.get_json(f"{web.services.hacker_news}/item/{number}.json")
        except FetchError as error:
            failures.append(error)

    try:
        async with asyncio.timeout(2 * web.deadline):
            await asyncio.gather(*map(fetch, items))
    except TimeoutError:
        failures.append(FetchError(f"{HACKER_NEWS.host} answers too slowly. Try again later."))
    fetched = {number: item for number, item in items.items() if isinstance(item, dict)}
    if failures and not fetched:
        raise failures[0]
    return fetched


def _entry(number: str, item: dict[str, Any]) -> Entry | None:
    headline = plain_title(str(item.get("title") or ""))
    if not headline or item.get("dead") or item.get("deleted") or item.get("type") == "job":
        return None
    comments = f"https://{HACKER_NEWS.host}/item?id={number}"
    url = clean_link(str(item.get("url") or "")) or comments
    time = item.get("time")
    return Entry(
        headline,
        url,
        domain_of(url),
        plain_body(str(item.get("text") or "")) if url == comments else "",  # Beside a link, it is not the publisher's.
        datetime.fromtimestamp(time, UTC) if isinstance(time, int) and 0 < time < 2**33 else None,
        account=str(item.get("by") or ""),
        item_id=number,
        discussion=comments if comments != url else "",
    )
