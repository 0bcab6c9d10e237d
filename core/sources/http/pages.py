"""Reads what a web page says of itself: its headline, its summary and its feeds."""

import asyncio
import html
import re
from urllib.parse import urljoin, urlsplit

from lxml.html import HtmlElement

from core.domain.links import clean_link, domain_of
from core.sources.http.web import Response, Web
from core.sources.syndication.summaries import summary_of
from core.sources.text import parse_html, plain_title, shorten, unescape
from core.sources.types import FetchError, Page
from models.errors import UserError
from models.summary.sentences import stems_of

PAGE_BYTES = 2**20
_OPENING_KEPT = 600  # characters of a page's text
_SHORTEST_PROSE = 60  # characters. Headings, bylines and slogans have fewer.
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
_USUAL_FEEDS = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml")
_FEED_LINK = re.compile(r"(?:[/.](?:rss|atom)|/feed/?|/(?:feed|rss|atom)\.xml)$", re.I)
_COMMENTS = re.compile(r"comments|[ck]ommentare|commentaires|comentarios", re.I)
_WORD = re.compile(r"[^\W_]+")
_SEPARATOR = re.compile(r"\s+(?:[|·•»–—-]|::)\s+")
_ARXIV_PDF = re.compile(r"^(https?://(?:www\.)?arxiv\.org)/pdf/(.+?)(?:\.pdf)?$")
# Whole titles, so that "Access denied: how banks shut out the poor" is still a headline.
_BARRIER = re.compile(
    r"(?:just a moment|one moment,? please|please wait.{0,25}|attention required|access (?:denied|restricted)"
    r"|access to this page has been denied|are you (?:a robot|a? ?human)|(?:robot|security|bot) check(?:point)?"
    r"|(?:please )?verify(?:ing)? (?:that )?you are (?:a )?human|human verification|client challenge|captcha"
    r"|checking your browser.*|making sure you.re not a bot|pardon our interruption|request (?:rejected|blocked)"
    r"|(?:please )?enable (?:javascript|js|cookies).*|javascript is (?:not available|disabled|required)"
    r"|subscribe(?: now| today| to (?:read|continue|unlock).*)?|subscription required|subscribers only"
    r"|become an? .{0,20}subscriber.*|(?:log ?in|sign ?in|sign up|register)(?: to (?:continue|read|your) ?.*)?"
    r"|log in or sign up.*|before you continue.*|your privacy choices|cookie consent|redirecting|loading|blocked"
    r"|(?:error )?(?:40[134]|429|50[023])(?: error| forbidden| not found)?|forbidden|(?:page )?not found|error"
    r"|too many requests|service unavailable|untitled|home)[.…!?]*",
    re.I,
)


async def read_page(web: Web, url: str) -> Page:
    try:
        response = await web.get(_ARXIV_PDF.sub(r"\1/abs/\2", url), first=PAGE_BYTES)
    except FetchError as error:
        if error.status in (401, 402, 403, 429, 451, 503):
            raise _no_headline(url) from None
        raise
    page = await asyncio.to_thread(_page, response)
    if page is None:
        raise _no_headline(url)
    return page


def page_summary(response: Response, headline: str) -> str:
    """Returns the page's description, or else the opening of its text. A barrier or a file gives nothing."""
    page = _page(response)
    if page is None:
        return ""
    root = parse_html(response.text())
    if "nosnippet" in _meta(root, "robots").lower():
        return ""
    if _is_about(page.summary, headline):
        return page.summary
    import trafilatura  # It takes a second and some memory to load, which most commands never need.

    text = trafilatura.extract(root, fast=True, favor_precision=True, include_comments=False, include_tables=False)
    prose = [line for line in (text or "").splitlines() if len(line) >= _SHORTEST_PROSE and line != page.headline]
    opening = shorten(summary_of("".join(f"<p>{html.escape(line)}</p>" for line in prose)), _OPENING_KEPT)
    return opening if _is_about(opening, headline) else ""


def _is_about(text: str, headline: str) -> bool:
    """A site's slogan, a paywall's offer and a cookie notice have no word in common with the headline."""
    known, own = set(stems_of(headline)), set(stems_of(text))
    return len(text) >= _SHORTEST_PROSE and bool(own & known) and not own <= known


def feed_links(response: Response) -> tuple[list[str], list[str]]:
    """Returns the feeds that a page names, the likeliest first, and the places where a site may keep one unnamed."""
    root = parse_html(response.text()[:PAGE_BYTES])
    declared = [
        link
        for link in root.iterfind(".//link[@href]")
        if link.get("type", "").lower().partition(";")[0] in _FEED_TYPES
        or (link.get("type") == "application/json" and "feed" in link.get("href"))
    ]
    linked = [link for link in root.iterfind(".//a[@href]") if _FEED_LINK.search(link.get("href"))]
    base = clean_link("".join(root.xpath("(//base/@href)[1]")), response.url) or response.url
    titles = _targets(declared, base)
    titles |= {url: "" for url in _targets(linked, base) if _same_site(url, base) and url not in titles}
    named = sorted(titles, key=lambda url: _distance(response.url, url, titles[url]))
    folder = response.url.partition("?")[0].rstrip("/") + "/"
    return named[:4], [urljoin(folder, name) for name in _USUAL_FEEDS]


def is_comments_feed(url: str, title: str) -> bool:
    return bool(_COMMENTS.search(f"{title} {url}"))


def _targets(links: list[HtmlElement], base: str) -> dict[str, str]:
    """Returns titles by address. Those are uncleaned, since `?mod=rss` tracks readers but selects a forum's feed."""
    usable = [link for link in links if clean_link(link.get("href"), base)]
    return {urljoin(base, link.get("href").strip()): link.get("title", "") for link in usable}


def _distance(page: str, feed: str, title: str) -> tuple[bool, int, int]:
    """Orders feeds so that the one which shares the most of a section's address comes before the whole site's."""
    section, own = _address_words(page), _address_words(feed)
    named_in_title = section & set(_WORD.findall(title.lower()))
    return is_comments_feed(feed, title), -len(section & own), -len(named_in_title)


def _address_words(url: str) -> set[str]:
    parts = urlsplit(url)
    return set(_WORD.findall(f"{parts.path} {parts.query}".lower())) - {"index", "html", "php", "feed", "rss"}


def _same_site(url: str, site: str) -> bool:
    return f".{domain_of(url)}".endswith(f".{domain_of(site)}")


def _no_headline(url: str) -> UserError:
    return UserError(
        f"{domain_of(url)} shows me no headline: it may be a paywall, a bot check or a file. Give the headline as text."
    )


def _page(response: Response) -> Page | None:
    url = clean_link(response.url)
    if url is None or "html" not in (response.content_type.lower() or "html") or response.body.startswith(b"%PDF"):
        return None
    root, domain = parse_html(response.text()), domain_of(url)
    if domain.startswith(("consent.", "login.", "accounts.")):
        return None
    site = _meta(root, "og:site_name") or _meta(root, "application-name")
    headings = {plain_title(heading.text_content()) for heading in root.iter("h1")}
    titles = [_meta(root, name) for name in ("citation_title", "og:title", "twitter:title")]
    titles.append(plain_title("".join(root.xpath("(//title[not(ancestor::svg)])[1]/text()"))))
    for title in filter(None, titles):
        headline = _without_site(title, site, domain, headings)
        if not _is_barrier(headline) and not _is_site_name(headline, site, domain):
            description = _content(root, "og:description") or _content(root, "description")
            return Page(headline, url, domain, summary_of(html.escape(unescape(description))))
    return None


def _is_barrier(title: str) -> bool:
    """A barrier's words, with at most a short name beside them: "Bloomberg - Are you a robot?"."""
    parts = _SEPARATOR.split(title)
    others = [part for part in parts if not _BARRIER.fullmatch(part)]
    return len(others) < len(parts) and len(" ".join(others).split()) <= 3


def _meta(root: HtmlElement, name: str) -> str:
    return plain_title(_content(root, name))


def _content(root: HtmlElement, name: str) -> str:
    return "".join(root.xpath("(//meta[@property=$name or @name=$name]/@content)[1]", name=name))


def _without_site(title: str, site: str, domain: str, headings: set[str]) -> str:
    for cut in reversed(list(_SEPARATOR.finditer(title))):
        before, after = title[: cut.start()], title[cut.end() :]
        labelled = "|" in cut[0] and len(after.split()) <= 4 and len(after) < len(before)
        if _is_site_name(after, site, domain) or (title not in headings and labelled):
            title = before
        elif before in headings and len(before) > len(after) and not _is_site_name(before, site, domain):
            return before
        elif _is_site_name(before, site, domain):
            return after
    return title


def _is_site_name(text: str, site: str, domain: str) -> bool:
    words = re.findall(r"\w+", text.lower())
    names = {re.sub(r"\W", "", name) for name in (site.lower(), domain, *domain.split(".")[:-1])} - {""}
    unprefixed = words[1:] if words[:1] == ["the"] else words
    spellings = {"".join(words), "".join(unprefixed)}
    if 1 < len(unprefixed) <= 3:  # The Wall Street Journal, The New York Times, BBC News
        initials = "".join(word[0] for word in unprefixed)
        spellings |= {initials, initials[:-1] + unprefixed[-1], "".join(unprefixed).removesuffix("news")}
    return bool(spellings & names)
