"""Links in social posts, as entries."""

import asyncio
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from core.domain.links import clean_link, domain_of, link_key
from core.sources.http.pages import read_page
from core.sources.http.web import Web
from core.sources.text import MAX_SUMMARY, excerpt, plain_title, shorten
from core.sources.types import Entry, FetchError
from models.errors import UserError

MAX_PAGES = 5  # of an account's posts, when catching up
LINKS_PER_POST = 4

_SHORTENERS = frozenset(
    "aje.io apne.ws ars.to bbc.in bit.ly bloom.bg buff.ly cnb.cx cnn.it cutt.ly dlvr.it econ.st flip.it goo.gl "  # noqa: SIM905
    "ift.tt is.gd j.mp lnkd.in n.pr nyti.ms on.ft.com on.wsj.com ow.ly politi.co rb.gy rebrand.ly reut.rs "
    "shorturl.at t.co t.ly tcrn.ch tinyurl.com trib.al wapo.st wp.me zurl.co".split()
)
_SHORT_LINK = re.compile(r"https?://[\w.-]{1,10}\.[a-z]{2}/(?=\w*[A-Z\d])\w{4,10}")  # a publisher's own shortener
_LINK_IN_TEXT = re.compile(r"(?:https?://|\b[\w-]+(?:\.[\w-]+)+/)\S*")


@dataclass(frozen=True, slots=True)
class SocialPost:
    item_id: str
    account: str
    reshared_from: str
    at: datetime | None
    text: str
    links: list[str]
    card: tuple[str, str, str] | None = None  # the link, title and description of the service's preview
    url: str = ""  # of the post itself


def readable_posts(items: Iterable[Any], read: Callable[[Any], SocialPost | None]) -> Iterator[SocialPost]:
    for item in items:
        with suppress(LookupError, TypeError, AttributeError):  # one odd post never costs the rest
            if post := read(item):
                yield post


async def shared_links(web: Web, posts: Iterable[SocialPost]) -> tuple[Entry, ...]:
    until = asyncio.get_running_loop().time() + web.deadline
    found = await asyncio.gather(*(_entry(web, post, link, until) for post in posts for link in _links(post)))
    return tuple({(entry.item_id, link_key(entry.url)): entry for entry in reversed(found)}.values())[::-1]


def _links(post: SocialPost) -> list[str]:
    # A card is the preview of the post's only link, even where that is written in its shortened form.
    written = [] if post.card and len(set(post.links)) == 1 else post.links
    links = filter(None, map(clean_link, [post.card[0], *written] if post.card else written))
    return list({link_key(link): link for link in links}.values())[:LINKS_PER_POST]


async def _entry(web: Web, post: SocialPost, url: str, until: float) -> Entry:
    headline = summary = ""
    if post.card and link_key(post.card[0]) == link_key(url):
        headline, summary = plain_title(post.card[1]), shorten(post.card[2], MAX_SUMMARY)
    with suppress(UserError, TimeoutError):  # the share counts even if its page cannot be read
        async with asyncio.timeout_at(until):
            url = await _lengthened(web, url)
            if not headline:
                page = await read_page(web, url)
                headline, url, summary = page.headline, page.url, page.summary
    headline = headline or excerpt(_LINK_IN_TEXT.sub("", post.text)) or excerpt(url.partition("://")[2])
    return Entry(
        headline,
        url,
        domain_of(url),
        summary,
        published_at=post.at,
        account=post.account,
        reshared_from=post.reshared_from,
        item_id=post.item_id,
        discussion=clean_link(post.url) or "",
    )


async def _lengthened(web: Web, url: str) -> str:
    """Asks only the shorteners, since the publisher may redirect a bot on to a login."""
    with suppress(FetchError):
        for _ in range(3):
            if domain_of(url) not in _SHORTENERS and not _SHORT_LINK.fullmatch(url):
                break
            target = clean_link((await web.get(url, first=1, follow=False)).location, url)
            if target is None:
                break
            url = target
    return url
