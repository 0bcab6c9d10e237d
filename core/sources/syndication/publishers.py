"""Handles the services whose feeds mean more than they say: Reddit, Google News, arXiv and the SEC's EDGAR."""

import html
import re
from dataclasses import replace

from core.domain.links import domain_of
from core.sources.syndication.formats import FeedItem
from core.sources.text import plain_title
from core.sources.types import Entry

REDDIT_REFUSAL = (
    "Reddit allows a reader about one feed request a minute, and is reported to have ended its feeds. "
    "Follow the sites that the subreddit links to instead."
)

_REDDIT_LINKS = re.compile(r'<a href="([^"]+)">\[link\]</a>.{0,100}?<a href="([^"]+)">\[comments\]</a>', re.S)
_EDGAR_COMPANY = re.compile(r"(.+?) \((?:CIK )?\d{10}\)")


def reddit_links(item: FeedItem) -> tuple[str, str] | None:
    """Returns the article and the comments of a Reddit post, whose own link leads to the comments."""
    found = [links for text in item.texts if "[comments]" in text for links in _REDDIT_LINKS.findall(text)]
    return (html.unescape(found[-1][0]), html.unescape(found[-1][1])) if found else None


def is_revision(item: FeedItem) -> bool:
    """Tells whether arXiv lists an old paper again, under the date of its new version."""
    announced_in_text = any(text.startswith("arXiv:") and "Announce Type: replace" in text[:80] for text in item.texts)
    return item.announcement.startswith("replace") or announced_in_text


def with_company(headline: str, feed_title: str) -> str:
    """Names the company before a filing, which a company's feed on EDGAR titles only by its form."""
    company = _EDGAR_COMPANY.match(feed_title)
    if company is None or company[1].casefold() in headline.casefold():
        return headline
    return f"{company[1]}: {headline}"


def credit_publisher(entry: Entry, item: FeedItem) -> Entry:
    """Credits the publisher behind a Google News link, which the feed names in <source> and after the headline."""
    name, site = item.publisher
    if entry.domain != "news.google.com" or not (name or site):
        return entry
    headline = entry.headline.removesuffix(f" - {plain_title(name)}")
    return replace(entry, headline=headline, domain=domain_of(site) or entry.domain, summary="")
