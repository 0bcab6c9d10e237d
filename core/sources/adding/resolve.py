"""From what someone types after `add` to sources that are known to work."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from core.sources.adding.names import feed_source, named_source
from core.sources.adding.opml import parse_opml
from core.sources.adding.packs import pack_names, packs
from core.sources.fetch import poll
from core.sources.http.pages import feed_links, is_comments_feed
from core.sources.http.web import Response, Web
from core.sources.keys import reveals_key
from core.sources.syndication.documents import root_name
from core.sources.syndication.feeds import feed_poll, safe_title
from core.sources.types import FetchError, NotAFeedError, Poll, Source, UnreachableError
from models.errors import UserError

MAX_OPML_FEEDS = 250


@dataclass(frozen=True, slots=True)
class Resolved:
    sources: tuple[tuple[Source, Poll], ...]  # each with its first poll
    failed: tuple[tuple[str, str], ...] = ()  # a name that is fit to show, and the cause
    interests: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()  # the labels of the other feeds that a page names


async def resolve(web: Web, text: str) -> Resolved:
    text = text.strip()
    if pack := packs().get(text.lower()):
        return replace(await _try_each(web, pack.sources, keep_titles=True), interests=pack.interests)
    source = named_source(text, web.services)
    if source is None:
        raise UserError(
            f"That names no source. Give a starter pack ({', '.join(pack_names())}), a link to a feed, site or OPML "
            "file, hn, r/name, @name.bsky.social or @name@mastodon.social."
        )
    link = feed_source(text)
    if link and link.address == source.address and not source.title.startswith("r/"):
        return await _resolve_link(web, source, guessed_scheme="://" not in text)
    try:
        return Resolved((_settled(source, await poll(web, source, {}), keep_title=source.kind == "feed"),))
    except FetchError:
        if source.kind == "mastodon" and link:  # Medium's and YouTube's profile links look like Mastodon's
            with suppress(FetchError):
                return await _resolve_link(web, link, guessed_scheme="://" not in text)
        raise


async def _resolve_link(web: Web, source: Source, guessed_scheme: bool) -> Resolved:
    try:
        response = await web.get(source.address)
    except UnreachableError:
        if not guessed_scheme:
            raise
        source = replace(source, address=source.address.replace("https", "http", 1))
        response = await web.get(source.address)
    text = await asyncio.to_thread(response.text)
    kind = root_name(text)
    if kind == "opml":
        return await _resolve_opml(web, source, await asyncio.to_thread(parse_opml, text))
    try:
        return Resolved((_settled(source, await feed_poll(response)),))
    except NotAFeedError:
        if kind != "html" and "html" not in response.content_type and "<link" not in text[:4096]:
            raise
    return await _discover(web, source, response)


async def _discover(web: Web, site: Source, page: Response) -> Resolved:
    named, usual = await asyncio.to_thread(feed_links, page)
    causes = []
    for links in (named, usual):
        tried = await _try_each(web, filter(None, map(feed_source, links)))
        if tried.sources:
            return Resolved(tried.sources[:1], passed_over=_other_feeds(tried) if links is named else ())
        causes += [cause for _, cause in tried.failed]
    if named and causes:
        raise FetchError(f"{site.host} names a feed, but it cannot be read: {causes[0]}")
    raise NotAFeedError(f"That page of {site.host} is no feed, and I found none there. Give the feed's own address.")


def _other_feeds(tried: Resolved) -> tuple[str, ...]:
    """Leaves out the chosen feed's copies in other formats, which bear its title, and feeds of comments."""
    chosen, *others = (source for source, _ in tried.sources)
    labels = (source.label for source in others if not is_comments_feed(source.address, source.title))
    return tuple(label for label in dict.fromkeys(labels) if label != chosen.label)


async def _resolve_opml(web: Web, opml: Source, listed: list[tuple[str, str]]) -> Resolved:
    if not listed:
        raise UserError(f"The OPML file at {opml.host} lists no feeds. Export it again from your feed reader.")
    if len(listed) > MAX_OPML_FEEDS:
        raise UserError(
            f"The OPML file at {opml.host} lists {len(listed)} feeds, and I take {MAX_OPML_FEEDS} at a time. Split it."
        )
    sources, invalid = [], []
    for title, link in listed:
        if source := feed_source(link):
            sources.append(replace(source, title=safe_title(title, source.address) or source.title))
        else:
            invalid.append((safe_title(title, "") or "An untitled feed", "Its address is no web link."))
    tried = await _try_each(web, sources)
    failed = (*tried.failed, *invalid)
    if not tried.sources:
        raise UserError(f"No feed in the OPML file at {opml.host} could be read. The first: {failed[0][1]}")
    return Resolved(tried.sources, failed)


async def _try_each(web: Web, sources: Iterable[Source], keep_titles: bool = False) -> Resolved:
    async def attempt(source: Source) -> Resolved:
        try:
            return Resolved((_settled(source, await poll(web, source, {}), keep_titles),))
        except FetchError as error:
            return Resolved((), ((source.label, str(error)),))

    attempts = await asyncio.gather(*map(attempt, sources))
    working: dict[str, tuple[Source, Poll]] = {}
    for tried in attempts:
        for source, first in tried.sources:
            working.setdefault(first.moved_to or source.address, (source, first))
    return Resolved(tuple(working.values()), tuple(failure for tried in attempts for failure in tried.failed))


def _settled(source: Source, first: Poll, keep_title: bool = False) -> tuple[Source, Poll]:
    """Titles the source. It keeps the address that was given, wherever that redirects, which may hold a key."""
    untitled = first.title in ("", source.host, first.site) or reveals_key(first.title, source.address)
    keep_title = keep_title or (untitled and source.title != source.host)
    title = source.title if keep_title or untitled else first.title
    return replace(source, title=title, keeps_title=keep_title, site=first.site), first
