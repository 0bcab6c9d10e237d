"""Plain text out of what sources send."""

import html
import re
from collections import defaultdict
from collections.abc import Iterator
from html.entities import html5

from lxml import etree
from lxml.html import HtmlElement, HTMLParser

MAX_HEADLINE = 300
MAX_EXCERPT = 140
MAX_SUMMARY = 2000  # arXiv allows an abstract 1,920 characters.

_MAX_MARKUP = 20_000  # of an item's body; its opening is all that is kept
_MAX_TEXT = MAX_SUMMARY + 1000
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|\w{2,32};)")
_INLINE = "a|abbr|b|big|cite|code|del|div|em|font|h[1-6]|i|ins|mark|p|q|s|small|span|strike|strong|sub|sup|tt|u"
_INLINE_TAG = re.compile(rf"<(/?)({_INLINE})(\s[^<>]*)?>", re.I)
_LONE_TAG = re.compile(r"<br\s*/?>|<img\s(?=[^<>]*=)[^<>]*>", re.I)
_CDATA = re.compile(r"^\s*<!\[CDATA\[(.*)\]\]>\s*$", re.S)
# Controls, marks that reverse the direction of what follows, and halves of surrogate pairs.
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]")
_BLOCK_EDGE = re.compile(r"<(?=/?(?:p|div|br|li|t[dhr]|blockquote|h[1-6]|pre|figcaption)\b)", re.I)
_SENTENCE = re.compile(r".{30,}?(?:(?<![A-Z])(?<!\b[A-Z][a-z])[.!?][\"”’)]?(?= [A-Z\"“])|[。！？])")


def plain_title(title: str) -> str:
    """Removes only evident markup, since no feed says reliably whether a title is HTML: `Vec<T>` stays."""
    title = unescape(unescape(_CDATA.sub(r"\1", title[: 10 * MAX_HEADLINE])))  # WordPress escapes twice.
    if "<" in title:
        title = _without_inline_tags(_LONE_TAG.sub(" ", title))
    return shorten(title, MAX_HEADLINE)


def _without_inline_tags(title: str) -> str:
    """Removes, in one pass, the tags that are closed or have attributes. That leaves "the <b> tag" alone."""
    pieces: list[str] = []
    open_tags: dict[str, list[int]] = defaultdict(list)  # each one's place among the pieces
    position = 0
    for tag in _INLINE_TAG.finditer(title):
        closing, name, attributes = tag[1], tag[2].lower(), tag[3] or ""
        pieces.append(title[position : tag.start()])
        position = tag.end()
        if not closing:
            open_tags[name].append(len(pieces))
            pieces.append("" if "=" in attributes else tag[0])
        elif open_tags[name]:
            pieces[open_tags[name].pop()] = ""
        else:
            pieces.append(tag[0])
    return "".join(pieces) + title[position:]


def parse_html(markup: str) -> HtmlElement:
    root = etree.fromstring(markup.encode(errors="ignore"), HTMLParser(encoding="utf-8"))
    return HtmlElement() if root is None else root


def paragraphs(markup: str) -> Iterator[str]:
    """Yields the visible paragraphs that open an HTML text, enough of them for a summary."""
    text = markup[:_MAX_MARKUP]
    if "<" in text:
        root = etree.HTML(_BLOCK_EDGE.sub("\u2029<", text).encode(errors="ignore"), etree.HTMLParser(encoding="utf-8"))
        if root is None:
            return
        etree.strip_elements(root, "script", "style", "figcaption", with_tail=False)
        text = etree.tostring(root, method="text", encoding="unicode")
    elif "&" in text:
        text = unescape(text)
    length = 0
    for paragraph in text.split("\u2029"):
        if words := " ".join(unescape(paragraph[:_MAX_TEXT]).split()):
            yield words
        length += len(words)
        if length > _MAX_TEXT:
            return


def plain_body(markup: str) -> str:
    return shorten(" ".join(paragraphs(markup)), MAX_SUMMARY)


def excerpt(text: str) -> str:
    """Returns the first sentence, as a headline for something that has none."""
    sentence = _SENTENCE.match(shorten(text, MAX_SUMMARY))
    return shorten(sentence[0] if sentence else text, MAX_EXCERPT)


def shorten(text: str, limit: int) -> str:
    text = " ".join((text if text.isprintable() else _INVISIBLE.sub("", text)).split())
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit)
    return text[: space if space > 0 else limit - 1].rstrip(",;:") + "…"


def unescape(text: str) -> str:
    """Decodes only whole entities: html.unescape alone would make "R&D&notes" into "R&D¬es"."""
    return _ENTITY.sub(
        lambda found: html.unescape(found[0]) if found[1] in html5 or "#" in found[1] else found[0], text
    )
