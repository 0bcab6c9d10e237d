"""The ways in which people write a source's name. Nothing here fetches."""

import re

from yarl import URL

from core.domain.links import MAX_LINK_LENGTH
from core.sources.types import HACKER_NEWS, Endpoints, Source

_SITE = r"(?:https?://)?(?:www\.)?"
_DOMAIN = r"[a-z0-9-]+(?:\.[a-z0-9-]+)+"
_HACKER_NEWS = re.compile(rf"hn|hacker ?news|{_SITE}news\.ycombinator\.com(?:/|/news|/newest)?")
_SUBREDDIT = re.compile(rf"(?:{_SITE}(?:old\.)?reddit\.com)?/?r/(\w[\w+]{{1,200}})/?(?:\.rss)?", re.ASCII)
_BLUESKY = re.compile(
    rf"@({_DOMAIN})|([a-z0-9-]+\.bsky\.social|did:plc:\w+)|{_SITE}bsky\.app/profile/({_DOMAIN}|did:[\w:.]+)/?(?:\?.*)?"
)
_MASTODON_HANDLE = re.compile(rf"@?([\w.-]+)@({_DOMAIN})|{_SITE}{_DOMAIN}/@([\w.-]+)@({_DOMAIN})/?")
_MASTODON_PROFILE = re.compile(rf"{_SITE}({_DOMAIN})/(?:@|users/)(\w+)/?")
_SCHEMELESS = re.compile(r"(?:[\w-]+(?:\.[\w-]+)+|localhost)(?::\d+)?(?:[/?#].*)?")


def named_source(text: str, services: Endpoints) -> Source | None:
    """The source that `text` names. A link is taken for a feed's, though it may prove to be a site's or a list's."""
    text = text.strip()
    if len(text) > MAX_LINK_LENGTH:
        return None
    name = text.lower()
    if _HACKER_NEWS.fullmatch(name):
        return HACKER_NEWS
    if found := _SUBREDDIT.fullmatch(name):
        return Source("feed", f"{services.reddit}/r/{found[1]}/.rss", f"r/{found[1]}")
    if found := _BLUESKY.fullmatch(name):
        handle = next(filter(None, found.groups()))
        return Source("bluesky", handle, f"@{handle}")
    if found := _MASTODON_HANDLE.fullmatch(name):
        return _mastodon(*filter(None, found.groups()))
    if found := _MASTODON_PROFILE.fullmatch(name):
        return _mastodon(found[2], found[1])
    return feed_source(text)


def feed_source(link: str) -> Source | None:
    """Keeps the query and the password, which a private feed needs."""
    link = re.sub(r"^feed:(?://)?", "", link.strip())
    try:
        url = URL(f"https://{link}" if _SCHEMELESS.fullmatch(link) else link)
        if url.scheme not in ("http", "https") or not url.host or " " in url.host or len(link) > MAX_LINK_LENGTH:
            return None
        address = url.with_path(url.raw_path, encoded=True, keep_query=True)
        return Source("feed", str(address), url.host.removeprefix("www."))
    except (ValueError, IndexError):  # yarl raises the second for some stray brackets
        return None


def _mastodon(user: str, host: str) -> Source:
    return Source("mastodon", f"{user}@{host}", f"@{user}@{host}")
