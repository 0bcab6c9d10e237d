"""Hands fastfeedparser only what it reads without loss, so that one bad item never costs the rest."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import fastfeedparser
from lxml import etree

MAX_ITEMS = 5000

_ROOT = re.compile(r"<!--.*?(?:-->|\Z)|<(rss|feed|rdf:RDF|opml|html)(?:\s[^<>]{0,4000})?>", re.I | re.S)
_ITEM = re.compile(r"<(?:item|entry)[\s>]")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STRAY = re.compile(r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)|<(?![\w/!?])", re.S)
_TITLE = re.compile(r"(?<=<title>)(?!\s*<!\[CDATA\[)(?:(?!<title>).){0,1000}?(?=</title>)")
_ESCAPES = {"&": "&amp;", "<": "&lt;"}
_JSON_FIELDS = ("title", "url", "content_html", "content_text", "summary", "date_published", "date_modified")


class FeedSyntaxError(Exception):
    """The message says what the document is, to follow "it is"."""


@dataclass(frozen=True, slots=True)
class FeedItem:
    fields: dict[str, Any]  # fastfeedparser's
    element: etree._Element | None = None  # for what it leaves out: xml:base, <source>, XHTML titles


def root_name(text: str) -> str:
    root = _find_root(text)
    return root[1].lower() if root else ""


def read_document(text: str) -> tuple[dict[str, Any], list[FeedItem]]:
    """A feed's own fields, and its items."""
    if text.lstrip().startswith("{"):
        return _read_json(text)
    root = _find_root(text)
    if root is None or root[1].lower() == "html":
        raise FeedSyntaxError("a web page or other text" if text.strip() else "empty")
    if root[1].lower() == "opml":
        raise FeedSyntaxError("an OPML list of feeds")
    xml = _expand_entities(text, root.start())
    with suppress(etree.XMLSyntaxError, ValueError):
        return _read_xml(xml, recover=False)
    # After one stray ampersand, libxml2's recovery drops every later entity, also from links.
    xml = _mend(xml)
    with suppress(etree.XMLSyntaxError, ValueError):
        return _read_xml(xml, recover=False)
    return _read_item_by_item(xml, root)


def _find_root(text: str) -> re.Match[str] | None:
    return next((found for found in _ROOT.finditer(text, 0, 2**16) if found[1]), None)


def _expand_entities(text: str, root_start: int) -> str:
    """The document from its root on. Without its DOCTYPE, nothing in it can expand or name a file."""
    if "<!ENTITY" not in text[:root_start]:
        return text[root_start:]
    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal")  # libxml2 limits the expansion
    try:
        return etree.tostring(etree.fromstring(text.strip().encode(), parser), encoding="unicode")
    except etree.XMLSyntaxError as error:
        if re.search("amplification|loop|depth", str(error)):
            raise FeedSyntaxError("XML whose entities expand past the limit") from None
        return text[root_start:]


def _mend(xml: str) -> str:
    return _STRAY.sub(lambda found: _ESCAPES.get(found[0], found[0]), _FORBIDDEN.sub("", xml))


def _read_xml(xml: str, recover: bool) -> tuple[dict[str, Any], list[FeedItem]]:
    root = etree.fromstring(xml.encode(), etree.XMLParser(recover=recover, resolve_entities=False))
    if root is None:
        raise ValueError("no element")
    elements = list(root.iter("{*}entry" if root.tag.endswith("feed") else "{*}item"))
    for surplus in elements[MAX_ITEMS:]:
        surplus.getparent().remove(surplus)
    feed = _parse(etree.tostring(root, encoding="utf-8"))
    aligned = len(feed["entries"]) == len(elements[:MAX_ITEMS])
    return feed["feed"], [
        FeedItem(fields, elements[i] if aligned else None) for i, fields in enumerate(feed["entries"])
    ]


def _read_item_by_item(xml: str, root: re.Match[str]) -> tuple[dict[str, Any], list[FeedItem]]:
    xml = _TITLE.sub(lambda found: found[0].replace("<", "&lt;"), xml)
    starts = [found.start() for found in islice(_ITEM.finditer(xml), MAX_ITEMS + 1)] + [len(xml)]
    try:
        head, _ = _read_xml(xml[: starts[0]], recover=True)
    except (etree.XMLSyntaxError, ValueError):
        raise FeedSyntaxError("damaged XML") from None
    opening = root[0] + ("<channel>" if root[1].lower() == "rss" else "")
    items = []
    for start, end in islice(pairwise(starts), MAX_ITEMS):
        piece = xml[start:end]
        if "</item" in piece or "</entry" in piece or end < len(xml):  # a download cut short may end inside a link
            with suppress(etree.XMLSyntaxError, ValueError):
                items += _read_xml(opening + _close_cdata(piece), recover=True)[1]
    if not items:
        raise FeedSyntaxError("damaged XML")
    return head, items


def _close_cdata(piece: str) -> str:
    before, opener, rest = piece.rpartition("<![CDATA[")
    return _mend(before + rest) if opener and "]]>" not in rest else piece


def _read_json(text: str) -> tuple[dict[str, Any], list[FeedItem]]:
    try:
        document = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        raise FeedSyntaxError("damaged JSON") from None
    if "jsonfeed.org" not in str(document.get("version")) or not isinstance(document.get("items"), list):
        raise FeedSyntaxError("JSON of another kind than JSON Feed")
    items = list(_json_items(document["items"][:MAX_ITEMS]))
    feed = _parse(json.dumps({**_strings(document, ("title", "home_page_url")), "items": items}).encode())
    return feed["feed"], [FeedItem(fields) for fields in feed["entries"]]


def _json_items(items: list[Any]) -> Iterator[dict[str, str]]:
    for item in items:
        if isinstance(item, dict):
            fields = _strings(item, _JSON_FIELDS) | {"id": str(item.get("id", ""))}
            yield {"url": _strings(item, ("external_url",)).get("external_url", "")} | fields


def _strings(mapping: dict[str, Any], names: tuple[str, ...]) -> dict[str, str]:
    return {name: mapping[name] for name in names if isinstance(mapping.get(name), str)}


def _parse(document: bytes) -> dict[str, Any]:
    # Bytes, always: fastfeedparser would fetch a string that looks like a link, past the guard.
    return fastfeedparser.parse(document, include_tags=False, include_media=False)
