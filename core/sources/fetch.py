"""One poll of a source of any kind."""

import asyncio
from pathlib import Path

from core.sources.http.web import MAX_BYTES, Response, Web
from core.sources.networks.bluesky import poll_bluesky
from core.sources.networks.hacker_news import poll_hacker_news
from core.sources.networks.mastodon import poll_mastodon
from core.sources.syndication.feeds import parse_feed, poll_feed
from core.sources.types import Cursor, Entry, FetchError, Poll, Source

_POLLERS = {"feed": poll_feed, "hn": poll_hacker_news, "bluesky": poll_bluesky, "mastodon": poll_mastodon}


async def poll(web: Web, source: Source, cursor: Cursor) -> Poll:
    """`cursor` is empty at first, and then the last poll's."""
    return await _POLLERS[source.kind](web, source, cursor)


async def read_feed(web: Web, file_or_url: str | Path) -> tuple[str, tuple[Entry, ...]]:
    """A feed's title and entries. Only a trusted Web reads files."""
    if web.trusted and "://" not in str(file_or_url):
        feed = await asyncio.to_thread(_read_file, Path(file_or_url))
    else:
        feed = await poll_feed(web, Source("feed", str(file_or_url), ""), {})
    return feed.title, feed.entries


def _read_file(path: Path) -> Poll:
    try:
        with path.open("rb") as file:
            body = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise FetchError(
            f"{path}: {error.strerror}. Give a feed's file, or a link that starts with https://."
        ) from None
    if len(body) > MAX_BYTES:
        raise FetchError(f"{path} is larger than {MAX_BYTES // 2**20} MB. Use a shorter feed.")
    return parse_feed(Response("", 200, body).text(), "", path.name)
