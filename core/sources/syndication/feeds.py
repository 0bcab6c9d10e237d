"""Polls a feed, and turns its items into entries."""

import asyncio
import re
import unicodedata
from dataclasses import replace
from urllib.parse import urljoin, urlsplit

from core.domain.bylines import split_byline
from core.domain.links import clean_link, domain_of
from core.sources.http.web import Response, Web
from core.sources.keys import reveals_key
from core.sources.syndication import publishers
from core.sources.syndication.dates import read_date
from core.sources.syndication.documents import FeedSyntaxError
from core.sources.syndication.formats import Feed, FeedItem, read_document
from core.sources.syndication.identity import distinguish
from core.sources.syndication.summaries import summary_of
from core.sources.text import MAX_SUMMARY, excerpt, plain_title, shorten, unescape
from core.sources.types import ASKED_WAIT, Cursor, Entry, FetchError, NotAFeedError, Poll, Source

MAX_TITLE = 80
MAX_AUTHORS = 50
MAX_AUTHOR = 80
MOST_UNCHANGED = 5  # Some servers answer 304 whatever has changed, so the poll after these asks unconditionally.

_ADDRESS_AND_NAME = re.compile(r"\S+@\S+ \((.+)\)")  # RSS's form: "ann@example.com (Ann Lee)"
# arXiv gives names as TeX: Jos\'e, M{\"u}ller, Fran\c{c}ois, {\L}ukasz.
_TEX_ACCENTS = dict(
    zip("`'^~=u.\"rHvck", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_TEX_LETTERS = dict(zip(["i", "o", "O", "l", "L", "ss", "aa", "AA", "ae", "AE"], "ıøØłŁßåÅæÆ", strict=True))
_TEX_ACCENT = re.compile(r"\\([`'^~=.\"]|[urHvck](?=[ {])) ?\{?\\?([A-Za-z])")
_TEX_LETTER = re.compile(rf"\\({'|'.join(_TEX_LETTERS)})\b ?")
_NOBODY = ("admin", "administrator", "staff", "editor", "unknown", "anonymous")


async def poll_feed(web: Web, source: Source, cursor: Cursor) -> Poll:
    unchanged = int(cursor.get("unchanged", 0))
    try:
        response = await web.get(source.address, cursor if unchanged < MOST_UNCHANGED else {})
        if response.status == 304:
            cursor = _cursor_after(response, cursor) | {"unchanged": str(unchanged + 1)}
            return Poll(cursor=cursor, moved_to=response.moved_to, unchanged=True, site=domain_of(response.url))
        return await feed_poll(response)
    except FetchError as error:
        refused = error.status or isinstance(error, NotAFeedError)
        if refused and source.address.startswith(f"{web.services.reddit}/"):
            status = f" (HTTP {error.status})" if error.status else ""
            cause = f"{source.host} gave no feed{status}. {publishers.REDDIT_REFUSAL}"
            raise FetchError(cause, error.retry_after, error.status) from None
        raise


async def feed_poll(response: Response) -> Poll:
    poll = await asyncio.to_thread(lambda: parse_feed(response.text(), response.url, domain_of(response.url)))
    return replace(
        poll, cursor=_cursor_after(response, poll.cursor), moved_to=response.moved_to, site=domain_of(response.url)
    )


def parse_feed(text: str, address: str, name: str) -> Poll:
    """`address` is empty for a file. `name` stands for the feed in errors, and for its title if it has none."""
    try:
        feed = read_document(text)
        base = _base(feed.site, address)
        title = safe_title(feed.title, address) or name
        own_domain = domain_of(address) or domain_of(base)
        items = [item for item in feed.items if not publishers.is_revision(item)]
        entries = [entry for item in items if (entry := _entry(item, feed, base, own_domain))]
        if items and not entries:
            raise FeedSyntaxError("a list of items that have no title, text or link")
    except FeedSyntaxError as kind:
        raise NotAFeedError(f"{name} gave no feed: it is {kind}. Give an RSS, Atom or JSON feed.") from None
    cursor = {ASKED_WAIT: str(60 * int(feed.ttl))} if re.fullmatch("[0-9]{1,6}", feed.ttl) else {}
    return Poll(distinguish(entries, title, [base, own_domain]), cursor, title)


def safe_title(title: str, address: str) -> str:
    """Returns nothing if the title repeats the feed's address, or a part of it that could be its key."""
    title = plain_title(title)
    return "" if reveals_key(title, address) else shorten(title, MAX_TITLE)


def _cursor_after(response: Response, cursor: Cursor) -> Cursor:
    """Adds the response's validators, and keeps the longer of the waits that the feed and its server ask for."""
    wait = max(response.max_age, int(cursor.get(ASKED_WAIT, 0)))
    return cursor | response.validators | ({ASKED_WAIT: str(wait)} if wait else {})


def _base(site_link: str, address: str) -> str:
    """Returns what relative links start from: the feed's site or server, never its path, which may hold a secret."""
    served_from = clean_link(address) or ""
    server = urljoin(served_from, "/") if served_from else ""
    site = clean_link(site_link, server)
    is_the_feed = site and (domain_of(site), urlsplit(site).path) == (
        domain_of(served_from),
        urlsplit(served_from).path,
    )
    return server if is_the_feed or not site else site


def _entry(item: FeedItem, feed: Feed, base: str, own_domain: str) -> Entry | None:
    if item.base:
        base = clean_link(item.base, base) or base
    article, comments = publishers.reddit_links(item) or ("", item.comments)
    url = _first_link([article, *item.links], base)
    summary = next(filter(None, map(summary_of, item.texts)), "")
    headline = plain_title(item.title) or excerpt(summary) or excerpt(url.partition("://")[2])
    if not headline:
        return None
    date = next(filter(None, (read_date(text, feed.language) for text in item.dates)), None)
    discussion = _first_link([comments], base) if "/" in comments else ""  # Some feeds put a count there.
    entry = Entry(
        headline=publishers.with_company(headline, shorten(feed.title[: 2 * MAX_TITLE], 2 * MAX_TITLE)),
        url=url,
        domain=domain_of(url) or own_domain,
        summary=summary,
        published_at=date.usual if date else None,
        item_id=shorten(item.id, MAX_SUMMARY),
        authors=_authors(item.authors) if not article else (),
        # A blog's anchor to the foot of the same page leads nowhere new.
        discussion=discussion if discussion.partition("#")[0] != url.partition("#")[0] else "",
        swapped_date=date.swapped if date else None,
        date_unreadable=date is None and any(item.dates),
    )
    return publishers.credit_publisher(entry, item)


def _first_link(links: list[str], base: str) -> str:
    return next((url for link in links if link and (url := clean_link(unescape(link), base))), "")


def _authors(bylines: list[str]) -> tuple[str, ...]:
    names: list[str] = []
    for byline in bylines[:MAX_AUTHORS]:
        byline = shorten(unescape(byline), MAX_AUTHORS * MAX_AUTHOR).removeprefix("By ").removeprefix("by ")
        byline = _without_tex(byline) if "\\" in byline else byline
        if found := _ADDRESS_AND_NAME.fullmatch(byline):
            byline = found[1]
        names += map(plain_title, split_byline(byline))
    people = (name for name in names if 0 < len(name) <= MAX_AUTHOR and "@" not in name and name.lower() not in _NOBODY)
    return tuple(dict.fromkeys(people))[:MAX_AUTHORS]


def _without_tex(byline: str) -> str:
    byline = _TEX_ACCENT.sub(lambda found: found[2] + _TEX_ACCENTS[found[1]], byline)
    byline = _TEX_LETTER.sub(lambda found: _TEX_LETTERS[found[1]], byline)
    return unicodedata.normalize("NFC", byline.replace("{", "").replace("}", ""))
