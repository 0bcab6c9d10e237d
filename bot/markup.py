"""Fits lines of spans into a platform's limits. Text is cut before it is escaped, so no entity or link is broken."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from urllib.parse import quote

from core.domain.chat import Bold, ChannelName, Code, Command, Line, Link, MemberName, Span

Render = Callable[[Span], str]

ZERO_WIDTH_SPACE = "\u200b"
CUT_NOTICE = "\n… (cut to fit)"
LONGEST_URL = 1800  # leaves room for a label in Discord's 2,000 characters

# A line break would let a stranger forge a line of the bot's, and a direction override would reverse the text after it.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_WEB_ADDRESS = re.compile(r"https?://[^/?#\s]", re.IGNORECASE)


def size(text: str) -> int:
    """In UTF-16 units, the stricter of the ways in which a platform may count."""
    return len(text.encode("utf-16-le")) // 2


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def safe_url(url: str) -> str | None:
    """The address with nothing in it that ends a link on either platform; None if it cannot be linked."""
    if not _WEB_ADDRESS.match(url):
        return None
    quoted = quote(url, safe="%/:?#@!$&'+,;=", errors="replace")
    return quoted if len(quoted) + 4 * quoted.count("&") <= LONGEST_URL else None


def wrap(text: str, mark: str) -> str:
    """Puts `mark` around the text, inside its outer spaces: neither platform formats a run that starts with one."""
    core = text.strip()
    return text.replace(core, f"{mark}{core}{mark}", 1) if core else text


def without_backticks(text: str) -> str:
    """Neither platform has an escape inside code."""
    return text.replace("`", "ˋ")


def text_of(span: Span) -> str:
    if isinstance(span, str):
        return span
    if isinstance(span, ChannelName):
        return span.channel
    return span.member if isinstance(span, MemberName) else span.text


def spell_out(lines: Iterable[Line], prefix: str = "", names: Mapping[str, str] | None = None) -> list[Line]:
    """Turns commands into code and, where `names` has them, members into plain names."""

    def spelled(span: Span) -> Span:
        if isinstance(span, Command):
            return Code(f"/{prefix}{span.text}")
        if isinstance(span, MemberName) and names:
            return names[span.member]
        return span

    return [[spelled(span) for span in line] for line in lines]


def shorten(text: str, escape: Callable[[str], str], limit: int) -> str:
    """The escaped text, or as much of its start as fits with an ellipsis."""
    kept = one_line(text[: limit + 1])
    if len(text) <= limit and size(escape(kept)) <= limit:
        return escape(kept)
    while (excess := size(escape(f"{kept}…")) - limit) > 0:
        kept = kept[: -max(1, excess // 8)]
    return escape(f"{kept}…")


def paginate(lines: Iterable[Line], render: Render, limit: int, most: int) -> list[str]:
    """At most `most` pages of at most `limit` each. Pages end between lines where they can; a cut says so."""
    room = limit - size(CUT_NOTICE)
    pages = [""]
    for row in (row for line in lines for row in _rows(line, render, room)):
        joined = f"{pages[-1]}\n{row}" if pages[-1].strip() else row
        if size(joined) <= room:
            pages[-1] = joined
        elif not row.strip():
            continue
        elif len(pages) < most:
            pages.append(row)
        else:
            pages[-1] += CUT_NOTICE
            break
    # Both platforms refuse an empty message.
    return pages if pages[0].strip() else ["…"]


def _rows(line: Line, render: Render, room: int) -> Iterator[str]:
    row = ""
    for piece in (piece for span in line for piece in _pieces(span, render, room)):
        if size(row + piece) > room:
            yield row
            row = ""
        row += piece
    yield row


def _pieces(span: Span, render: Render, room: int) -> Iterator[str]:
    text = text_of(span)
    if len(text) <= room and size(whole := render(_with_text(span, one_line(text)))) <= room:
        yield whole
    elif len(text) <= 1 or isinstance(span, MemberName | ChannelName):
        yield from _pieces(text, render, room)
    else:
        middle = len(text) // 2
        cut = text.rfind(" ", middle // 2, middle) + 1 or middle
        for half in (text[:cut], text[cut:]):
            yield from _pieces(_with_text(span, half), render, room)


def _with_text(span: Span, text: str) -> Span:
    if isinstance(span, Bold | Code | Command | Link):
        return replace(span, text=text)
    return text if isinstance(span, str) else type(span)(text)
