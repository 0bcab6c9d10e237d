"""Plain text out of what sources send."""

import html
import re
from datetime import UTC, datetime
from html.entities import html5

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

MAX_HEADLINE = 300
MAX_EXCERPT = 140
MAX_SUMMARY = 500

_MAX_MARKUP = 20_000  # of an item's body; its opening is all that is kept
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")
_INLINE = "a|abbr|b|big|cite|code|del|div|em|font|h[1-6]|i|ins|mark|p|q|s|small|span|strike|strong|sub|sup|tt|u"
_PAIRED_TAG = re.compile(rf"<({_INLINE})(?:\s[^<>]*)?>(.*?)</\1\s*>", re.I | re.S)
_LONE_TAG = re.compile(r"<br\s*/?>|<img\s[^<>]*=[^<>]*>", re.I)
_CDATA = re.compile(r"^\s*<!\[CDATA\[(.*)\]\]>\s*$", re.S)
# Controls, marks that reverse the direction of what follows, and halves of surrogate pairs.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_BLOCK_EDGE = re.compile(r"<(?=/?(?:p|div|br|li|t[dhr]|blockquote|h[1-6]|pre|figcaption)\b)", re.I)
_SENTENCE = re.compile(r".{30,}?(?:(?<![A-Z])(?<!\b[A-Z][a-z])[.!?][\"”’)]?(?= [A-Z\"“])|[。！？])")


def plain_title(title: str) -> str:
    """No feed says reliably whether a title is HTML, so only evident markup goes: `Vec<T>` and `the <b> tag` stay."""
    title = _unescape(_unescape(_CDATA.sub(r"\1", title[: 10 * MAX_HEADLINE])))  # WordPress escapes twice
    title, replaced = _LONE_TAG.sub(" ", title), 1
    while replaced:
        title, replaced = _PAIRED_TAG.subn(r"\2", title)
    return shorten(title, MAX_HEADLINE)


def parse_html(markup: str) -> HtmlElement:
    root = etree.fromstring(markup.encode(errors="ignore"), HTMLParser(encoding="utf-8"))
    return HtmlElement() if root is None else root


def plain_body(markup: str) -> str:
    root = parse_html(_BLOCK_EDGE.sub(" <", markup[:_MAX_MARKUP]))
    text = "".join(root.xpath("//text()[not(parent::script or parent::style)]"))
    return shorten(_unescape(text), MAX_SUMMARY)


def excerpt(text: str) -> str:
    """A headline for something that has none: its first sentence."""
    sentence = _SENTENCE.match(shorten(text, MAX_SUMMARY))
    return shorten(sentence[0] if sentence else text, MAX_EXCERPT)


def shorten(text: str, limit: int) -> str:
    text = " ".join(_INVISIBLE.sub("", text).split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1].rstrip(",;:") + "…"


def parse_time(iso: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(iso))
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    return moment if moment.year > 1970 else None  # the zero of a clock means that no date was set


def _unescape(text: str) -> str:
    """Only whole entities: html.unescape alone would make "R&D&notes" into "R&D¬es"."""
    return _ENTITY.sub(
        lambda found: html.unescape(found[0]) if found[1] in html5 or "#" in found[1] else found[0], text
    )
