"""Reads RSS, Atom, RDF, CDF and JSON Feed into one shape, with each field as the feed wrote it."""

import html
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from lxml import etree

from core.sources.syndication.documents import MAX_ITEMS, Element, FeedSyntaxError, read_xml

# A feed may bind these namespaces to any prefix. Others go by the prefix that the feed gives them.
_PREFIXES = {
    "http://www.w3.org/2005/Atom": "atom",
    "http://purl.org/atom/ns#": "atom",
    "http://purl.org/dc/elements/1.1/": "dc",
    "http://purl.org/dc/terms/": "dcterms",
    "http://purl.org/rss/1.0/modules/content/": "content",
    "http://search.yahoo.com/mrss/": "media",
    "http://arxiv.org/schemas/atom": "arxiv",
}
_RDF_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_RDF_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"

# Each list has the format's own fields first, so that an extension's never takes their place.
_TITLES = ("title", "atom:title", "dc:title", "itunes:title", "media:title")
_SUMMARIES = ("description", "summary", "abstract", "atom:summary", "dc:description", "itunes:summary")
_BODIES = ("content", "content:encoded", "atom:content", "xhtml:body", "body", "fullitem", "media:description")
_AUTHORS = ("dc:creator", "author", "atom:author", "dc:author", "itunes:author")
_PUBLISHED = ("pubdate", "published", "issued", "dc:date", "atom:published", "dcterms:issued", "date", "created")
_UPDATED = ("updated", "modified", "atom:updated", "dcterms:modified", "dcterms:created", "prism:publicationdate")


@dataclass(slots=True)
class FeedItem:
    title: str
    id: str
    links: list[str]  # the likeliest to be the item's web page first
    texts: list[str]  # as HTML, the summary before the body
    dates: list[str]  # that of publication first
    authors: list[str]
    comments: str = ""
    base: str = ""
    publisher: tuple[str, str] = ("", "")  # the name and site that an aggregator credits
    announcement: str = ""  # why arXiv lists a paper: new, cross, replace or replace-cross


@dataclass(slots=True)
class Feed:
    title: str
    site: str
    language: str
    items: list[FeedItem] = field(default_factory=list)
    ttl: str = ""  # the minutes for which RSS asks to be cached


def read_document(text: str) -> Feed:
    if text.lstrip().startswith("{"):
        return _json_feed(text)
    channel, items = read_xml(text)
    fields = _Fields(channel)
    language = fields.text("language", "dc:language") or channel.get("{http://www.w3.org/XML/1998/namespace}lang", "")
    site = next(iter(fields.page_links()), "")
    return Feed(fields.text(*_TITLES), site, language, [_xml_item(item) for item in items], fields.text("ttl"))


class _Fields:
    """Holds an element's children by name: `title` in the element's own namespace, and `media:title` in another."""

    def __init__(self, parent: Element) -> None:
        self._by_name: dict[str, list[Element]] = {}
        parent_tag = parent.tag
        for child in parent.iterchildren("*"):
            name = _field_name(child.tag, child.prefix, parent_tag)
            self._by_name.setdefault(name, []).append(child)
            if name == "media:group":
                self._by_name.setdefault("media:description", []).extend(child.iterchildren("{*}description"))

    def all(self, *names: str) -> list[Element]:
        return [element for name in names if name in self._by_name for element in self._by_name[name]]

    def texts(self, *names: str) -> list[str]:
        return [text for element in self.all(*names) if (text := _text(element))]

    def text(self, *names: str) -> str:
        return next(filter(None, map(_text, self.all(*names))), "")

    def page_links(self) -> list[str]:
        """Returns the links that stand for the element itself, with web pages before files and other feeds."""
        links = [link for link in self.all("link", "atom:link") if (link.get("rel") or "alternate") == "alternate"]
        links.sort(key=lambda link: "html" not in (link.get("type") or "html"))
        return [target for link in links if (target := _target(link))]

    def related_links(self, *relations: str) -> list[Element]:
        return [link for link in self.all("link", "atom:link") if link.get("rel") in relations]


@lru_cache(maxsize=1024)
def _field_name(tag: str, prefix: str | None, parent_tag: str) -> str:
    namespace, _, name = tag.removeprefix("{").rpartition("}")
    if not namespace or parent_tag.startswith(f"{{{namespace}}}"):
        return name.lower()
    return f"{_PREFIXES.get(namespace, prefix)}:{name}".lower()


def _text(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def _target(link: Element) -> str:
    return link.get("href") or link.get("url") or link.get(_RDF_RESOURCE) or _text(link)


def _markup(element: Element) -> str:
    kind = element.get("type", "")
    if kind.endswith("/xml"):  # It holds data, such as a filing's numbers, and no prose.
        return ""
    if len(element):
        children = (etree.tostring(child, encoding="unicode") for child in element)
        return html.escape(element.text or "") + "".join(children)
    return element.text or ""


def _author(element: Element) -> str:
    return _Fields(element).text("name") if len(element) else _text(element)


def _xml_item(element: Element) -> FeedItem:
    fields = _Fields(element)
    item_id = fields.text("guid", "id", "atom:id") or element.get(_RDF_ABOUT, "")
    links = [*fields.texts("feedburner:origlink"), *fields.page_links(), element.get("HREF") or element.get("href", "")]
    if item_id.startswith(("http://", "https://")):
        links.append(item_id)
    links += fields.texts("url")
    links += map(_target, fields.related_links("related", "via", "amphtml", "self", "enclosure"))
    links += map(_target, fields.all("enclosure"))
    replies = [_target(link) for link in fields.related_links("replies") if link.get("type") == "text/html"]
    credited = [(_text(source), source.get("url", "")) for source in fields.all("source")]
    return FeedItem(
        title=fields.text(*_TITLES),
        id=item_id,
        links=links,
        texts=[_markup(text) for text in fields.all(*_SUMMARIES, *_BODIES)],
        dates=fields.texts(*_PUBLISHED, *_UPDATED),
        authors=[_author(author) for author in fields.all(*_AUTHORS)],
        comments=fields.text("comments") or next(iter(replies), ""),
        base=element.base or "",
        publisher=credited[0] if credited else ("", ""),
        announcement=fields.text("arxiv:announce_type"),
    )


def _json_feed(text: str) -> Feed:
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise FeedSyntaxError("damaged JSON") from None
    if "jsonfeed.org" not in str(document.get("version")) or not isinstance(document.get("items"), list):
        raise FeedSyntaxError("JSON of another kind than JSON Feed")
    items = [_json_item(item) for item in _objects(document["items"][:MAX_ITEMS])]
    return Feed(_string(document, "title"), _string(document, "home_page_url"), _string(document, "language"), items)


def _json_item(item: dict[str, Any]) -> FeedItem:
    item_id = str(item.get("id") or "")
    links = [_string(item, "url"), _string(item, "external_url")]
    if item_id.startswith(("http://", "https://")):
        links.append(item_id)
    links += [_string(attachment, "url") for attachment in _objects(item.get("attachments"))]
    summary, plain_text = html.escape(_string(item, "summary")), html.escape(_string(item, "content_text"))
    return FeedItem(
        title=_string(item, "title"),
        id=item_id,
        links=links,
        texts=[summary, _string(item, "content_html"), plain_text],
        dates=[date for name in ("date_published", "date_modified") if (date := _string(item, name))],
        authors=[_string(author, "name") for author in _objects(item.get("authors") or [item.get("author")])],
    )


def _objects(values: object) -> Iterable[dict[str, Any]]:
    return [value for value in values if isinstance(value, dict)] if isinstance(values, list) else []


def _string(mapping: dict[str, Any], name: str) -> str:
    value = mapping.get(name)
    return value if isinstance(value, str) else ""
