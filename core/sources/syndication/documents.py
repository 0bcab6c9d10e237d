"""Finds the items of an XML feed, in any dialect, and keeps damage in one item from costing the rest."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import TypeAlias

from lxml import etree

MAX_ITEMS = 5000

Element: TypeAlias = etree._Element

_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:\w{1,20}:)?(rss|feed|rdf|channel|opml|html)(?:\s[^<>]{0,4000})?>", re.I | re.S
)
_ITEM = re.compile(r"<(?:\w{1,20}:)?(?:item|entry)[\s>]", re.I)
_ITEM_END = re.compile(r"</(?:\w{1,20}:)?(?:item|entry)\s*>", re.I)
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_STRAY = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&#(\d{1,7}|x[\da-fA-F]{1,6});|&(?!(?:amp|lt|gt|quot|apos);)|<(?![\w/!?])", re.S
)
_ESCAPES = {"&": "&amp;", "<": "&lt;"}
_TEXT_FIELDS = {
    name: re.compile(rf"<{name}(?:\s[^<>]*)?(?<!/)>")
    for name in ("title", "description", "summary", "content", "content:encoded")
}


class FeedSyntaxError(Exception):
    """The message says what the document is, to follow "it is"."""


def root_name(text: str) -> str:
    """Returns the kind of document, such as `rss`, `opml` or `html`, or nothing if it is of no known kind."""
    root = _find_root(text)
    return root[1].lower() if root else ""


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def read_xml(text: str) -> tuple[Element, list[Element]]:
    """Returns the element that holds the feed's own fields, and the feed's items."""
    root = _find_root(text)
    if root is None or root[1].lower() == "html":
        raise FeedSyntaxError("a web page or other text" if text.strip() else "empty")
    if root[1].lower() == "opml":
        raise FeedSyntaxError("an OPML list of feeds")
    xml = text[root.start() :]
    declares_entities = "<!ENTITY" in text[: root.start()]
    try:
        return _channel_and_items(_parse(text.strip() if declares_entities else xml))
    except etree.XMLSyntaxError as error:
        if declares_entities and re.search("amplification|loop|depth", str(error)):
            raise FeedSyntaxError("XML whose entities expand past the limit") from None
    # After one stray ampersand, libxml2's own recovery drops every later entity, also from links.
    with suppress(etree.XMLSyntaxError):
        return _channel_and_items(_parse(_escape_strays(xml)))
    return _read_item_by_item(xml, root[0])


def _find_root(text: str) -> re.Match[str] | None:
    return next((found for found in _ROOT.finditer(text, 0, 2**16) if found[1]), None)


def _parse(xml: str, recover: bool = False) -> Element:
    # Only entities that the document itself spells out are expanded, and libxml2 limits by how much.
    parser = etree.XMLParser(
        encoding="utf-8", recover=recover, resolve_entities="internal", remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(xml.encode(errors="ignore"), parser)
    if root is None:
        raise FeedSyntaxError("damaged XML")
    return root


def _channel_and_items(root: Element) -> tuple[Element, list[Element]]:
    channel = next((child for child in root.iterchildren("*") if local_name(child) == "channel"), root)
    return channel, list(islice(_items_under(root), MAX_ITEMS))


def _items_under(parent: Element) -> Iterator[Element]:
    for child in parent.iterchildren("*"):
        if local_name(child).rpartition(":")[2] in ("item", "entry"):
            yield child
        else:
            yield from _items_under(child)


def _read_item_by_item(xml: str, root_tag: str) -> tuple[Element, list[Element]]:
    starts = [found.start() for found in islice(_ITEM.finditer(xml), MAX_ITEMS + 1)] + [len(xml)]
    channel, _ = _channel_and_items(_parse(_escape_strays(xml[: starts[0]]), recover=True))
    items: list[Element] = []
    for start, end in islice(pairwise(starts), MAX_ITEMS):
        piece = xml[start:end]
        cut_short = end == len(xml) and not _ITEM_END.search(piece)  # It may end inside its link.
        if not cut_short:
            with suppress(etree.XMLSyntaxError, FeedSyntaxError):
                items += _items_under(_parse(root_tag + _escape_strays(_escape_texts(piece)), recover=True))
    if not items:
        raise FeedSyntaxError("damaged XML")
    return channel, items


def _escape_texts(item: str) -> str:
    """Escapes the raw HTML in an item's texts, whose unclosed tags would swallow the fields that follow."""
    before, opener, rest = item.rpartition("<![CDATA[")
    if opener and "]]>" not in rest:
        item = before + rest
    for name, opening_tag in _TEXT_FIELDS.items():
        if not (opening := opening_tag.search(item)):
            continue
        head = item[: opening.end()]
        text, closed, tail = item[opening.end() :].partition(f"</{name}>")
        if not closed:
            text, bracket, tail = text.partition("<")
            tail = bracket + tail
        if not text.lstrip().startswith("<![CDATA["):
            item = f"{head}{text.replace('<', '&lt;')}</{name}>{tail}"
    return item


def _escape_strays(xml: str) -> str:
    return _STRAY.sub(_escaped, _FORBIDDEN.sub("", xml))


def _escaped(found: re.Match[str]) -> str:
    if number := found[1]:
        code = int(number[1:], 16) if number.startswith("x") else int(number)
        allowed = code in (9, 10, 13) or 0x20 <= code < 0xD800 or 0xE000 <= code < 0xFFFE or 0xFFFF < code < 0x110000
        return found[0] if allowed else ""
    return _ESCAPES.get(found[0], found[0])
