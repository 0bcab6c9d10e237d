"""Lists of feeds, as feed readers export them."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from core.sources.types import Endpoints, Source

# Real exports leave quotes and tags unescaped in descriptions, which ends the outline before its xmlUrl.
_DESCRIPTION = re.compile(
    r'\sdescription="(?:(?!<outline|\sdescription=).){0,5000}?"(?=\s+(?:xmlUrl|htmlUrl|type)=)', re.S
)
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def parse_opml(text: str) -> list[tuple[str, str]]:
    """The title and the link of each feed."""
    outlines = _DESCRIPTION.sub("", text[max(text.lower().find("<opml"), 0) :])
    import listparser  # It brings an HTTP client of its own, and most processes never need either.

    # listparser takes bytes, and reads them as Latin-1 unless they begin with a byte-order mark.
    return [(feed["title"], feed["url"]) for feed in listparser.parse(outlines.encode("utf-8-sig"))["feeds"]]


def write_opml(sources: Sequence[Source], endpoints: Endpoints) -> bytes:
    """Lists sources for a feed reader. Accounts and Hacker News appear as their own feeds."""
    root = ElementTree.Element("opml", version="2.0")
    ElementTree.SubElement(ElementTree.SubElement(root, "head"), "title").text = "Newsdesk sources"
    body = ElementTree.SubElement(root, "body")
    for source in sources:
        title = _NOT_IN_XML.sub(" ", source.title)
        ElementTree.SubElement(body, "outline", type="rss", text=title, title=title, xmlUrl=_feed(source, endpoints))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document


def _feed(source: Source, endpoints: Endpoints) -> str:
    if source.kind == "hn":
        return "https://news.ycombinator.com/rss"
    if source.kind == "bluesky":
        return f"https://bsky.app/profile/{source.address}/rss"
    if source.kind == "mastodon":
        user, _, host = source.address.partition("@")
        return f"{endpoints.mastodon.format(host=host)}/@{user}.rss"
    return source.address
