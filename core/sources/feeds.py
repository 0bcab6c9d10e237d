"""RSS, Atom, RDF and JSON Feed, as entries."""

import asyncio
import html
import re
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from core.domain.links import clean_link, domain_of
from core.sources.documents import FeedItem, FeedSyntaxError, read_document
from core.sources.keys import reveals_key
from core.sources.text import MAX_SUMMARY, excerpt, parse_time, plain_body, plain_title, shorten
from core.sources.types import Cursor, Entry, NotAFeedError, Poll, Source
from core.sources.web import Response, Web

MAX_TITLE = 80

_AGGREGATORS = ("news.google.com", "bing.com")
_REDDIT_LINK = re.compile(r'<a href="([^"]+)">\[link\]</a>')
_DATE_TAG = re.compile(r"(?:date|published|updated|issued|modified)$", re.I)
_NO_SUMMARY = re.compile(r"^Comments$|\s*submitted by /u/.*|^Article URL: .*")


async def poll_feed(web: Web, source: Source, cursor: Cursor) -> Poll:
    response = await web.get(source.address, cursor)
    if response.status == 304:
        return Poll(
            cursor=cursor | response.validators,
            moved_to=response.moved_to,
            unchanged=True,
            site=domain_of(response.url),
        )
    return await feed_poll(response)


async def feed_poll(response: Response) -> Poll:
    poll = await asyncio.to_thread(lambda: parse_feed(response.text(), response.url, domain_of(response.url)))
    return replace(poll, cursor=response.validators, moved_to=response.moved_to, site=domain_of(response.url))


def parse_feed(text: str, address: str, name: str) -> Poll:
    """`address` is empty for a file. `name` stands for the feed in errors, and for its title if it has none."""
    try:
        head, items = read_document(text)
        base = _base(head, address)
        entries = tuple(entry for item in items if (entry := _entry(item, base)))
        if items and not entries:
            raise FeedSyntaxError("a list of items that have no web links")
    except FeedSyntaxError as kind:
        raise NotAFeedError(f"{name} gave no feed: it is {kind}. Give an RSS, Atom or JSON feed.") from None
    return Poll(entries, title=safe_title(head.get("title") or "", address) or name)


def safe_title(title: str, address: str) -> str:
    """Empty if the title repeats the feed's address, or a part of it that could be its key."""
    title = plain_title(title)
    return "" if reveals_key(title, address) else shorten(title, MAX_TITLE)


def _base(head: dict[str, Any], address: str) -> str:
    """What relative links start from: the feed's site, or its server. Never its own path, which may hold a secret."""
    served_from = clean_link(address) or ""
    server = urljoin(served_from, "/") if served_from else ""
    site = clean_link(head.get("link") or "", server)
    is_the_feed = site and (domain_of(site), urlsplit(site).path) == (
        domain_of(served_from),
        urlsplit(served_from).path,
    )
    return server if is_the_feed or not site else site


def _entry(item: FeedItem, base: str) -> Entry | None:
    fields = item.fields
    content = (fields.get("content") or [{}])[0]
    body = content.get("value") or ""
    url = _link(item, body, base)
    if url is None:
        return None
    description = fields.get("description") or ""
    if content.get("type") == "text/plain":
        summary = shorten(description or body, MAX_SUMMARY)
    else:
        summary = plain_body(description) or plain_body(body)
    summary = _NO_SUMMARY.sub("", summary)
    headline = plain_title(_title(item)) or excerpt(summary) or excerpt(url.partition("://")[2])
    entry = Entry(
        headline,
        url,
        domain_of(url),
        summary,
        _date(item),
        item_id=shorten(fields.get("id") or "", MAX_SUMMARY),
    )
    return _credit_publisher(entry, item) if entry.domain in _AGGREGATORS else entry


def _title(item: FeedItem) -> str:
    if item.element is not None:
        for title in item.element.iterchildren("{*}title"):
            if len(title) and title.prefix == item.element.prefix:
                return "".join(title.itertext())
    return item.fields.get("title") or ""


def _date(item: FeedItem) -> datetime | None:
    # For an item with no date, fastfeedparser reads one into any GUID that could be one, such as 20190305.
    if item.element is not None and not any(_DATE_TAG.search(str(child.tag)) for child in item.element):
        return None
    return parse_time(item.fields.get("published")) or parse_time(item.fields.get("updated"))


def _link(item: FeedItem, body: str, base: str) -> str | None:
    fields = item.fields
    if item.element is not None and item.element.base:
        base = clean_link(item.element.base, base) or base
    candidates = [html.unescape(link) for link in _REDDIT_LINK.findall(body)[-1:] if "[comments]" in body]
    candidates += [link.get("href") for link in fields.get("links", ()) if link.get("rel") in (None, "alternate")]
    candidates.append(fields.get("link") or "")
    if str(fields.get("id")).startswith(("http://", "https://")):
        candidates.append(fields["id"])
    candidates += [enclosure.get("url") for enclosure in fields.get("enclosures", ())]
    return next((url for link in candidates if link and (url := clean_link(link.replace("&amp;", "&"), base))), None)


def _credit_publisher(entry: Entry, item: FeedItem) -> Entry:
    """Google News names the publisher in <source> and after the headline. Bing has the article in its link's query."""
    if article := clean_link(dict(parse_qsl(urlsplit(entry.url).query)).get("url", "")):
        return replace(entry, url=article, domain=domain_of(article))
    source = None if item.element is None else item.element.find("source")
    if source is None:
        return entry
    headline = entry.headline.removesuffix(f" - {plain_title(source.text or '')}")
    return replace(entry, headline=headline, domain=domain_of(source.get("url", "")) or entry.domain, summary="")
