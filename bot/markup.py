"""Fits lines of spans into a platform's limits. Text is cut before it is escaped, so no entity or link is broken."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from urllib.parse import quote

from yarl import URL

from core.domain.chat import Bold, ChannelName, Code, Command, Header, Line, Link, MemberName, Span

Render = Callable[[Span], str]

ZERO_WIDTH_SPACE = "\u200b"
CUT_NOTICE = "\n… (cut to fit)"
ELLIPSIS = "…"
LONGEST_TOP_HEADLINE = 120
SHORTEST_LINE = 80  # Cut to less than this, a line would say nothing.
LONGEST_URL = 1800  # This leaves room for a label in Discord's 2,000 characters.

# A line break would let a stranger forge a line of the bot's, and a direction override would reverse the text after it.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")
_ORIGIN = re.compile(r"https?://[^/?#\s]+", re.IGNORECASE)


def size(text: str) -> int:
    """Counts UTF-16 units, the stricter of the ways in which a platform may count."""
    return len(text.encode("utf-16-le")) // 2


def one_line(text: str) -> str:
    return _CONTROLS.sub(" ", text)


def safe_url(url: str) -> str | None:
    """Returns the address with nothing in it that ends a link on either platform, or None if it cannot be linked."""
    origin = _ORIGIN.match(url)
    if not origin:
        return None
    if not origin[0].isascii():
        try:
            url = str(URL(origin[0])) + url[origin.end() :]  # A host takes IDNA, and not percent signs.
        except (ValueError, IndexError):  # yarl raises the second for some stray brackets.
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


def header_lines(header: Header, headlines: bool = True) -> list[Line]:
    """Puts the top headlines right after the title, since a notification shows only a message's start."""
    top = [[f"• {shorten(headline, str, LONGEST_TOP_HEADLINE)}"] for headline in header.top_headlines if headlines]
    return [[Bold(header.title)], *top, *([[]] if top else []), *header.lines]


def shorten(text: str, escape: Callable[[str], str], limit: int) -> str:
    """Returns the escaped text, or as much of its start as fits with an ellipsis."""
    kept = one_line(text[: limit + 1])
    if len(text) <= limit and size(escape(kept)) <= limit:
        return escape(kept)
    while (excess := size(escape(f"{kept}…")) - limit) > 0:
        kept = kept[: -max(1, excess // 8)]
    return escape(f"{kept}…")


def paginate(lines: Iterable[Line], render: Render, limit: int, most: int) -> list[str]:
    """Returns at most `most` pages of at most `limit` each. Pages end between lines where they can; a cut says so."""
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


def fit(lines: Sequence[Line], render: Render, limit: int) -> str:
    """Returns the lines as one text within `limit`. Short lines stay whole, and long ones share the room left."""
    lines = [[_with_text(span, one_line(text_of(span))) for span in line] for line in lines[: limit // SHORTEST_LINE]]
    sizes = [_rendered_size(line, render) for line in lines]
    room = limit - len(lines)  # Each line may end in a line break.
    rows = {}
    for done, number in enumerate(sorted(range(len(lines)), key=sizes.__getitem__)):
        rows[number] = _trimmed(lines[number], render, room // (len(lines) - done))
        room -= size(rows[number])
    text = "\n".join(rows[number] for number in range(len(lines)))
    return text if text.strip() else ELLIPSIS


def _trimmed(line: Line, render: Render, room: int) -> str:
    """Drops a line's links whole, the last first, so that the words after them stay. Then it cuts the words."""
    spans = list(line)
    links = [number for number, span in enumerate(spans) if isinstance(span, Link)]
    ending = spans[links[-1] + 1 :] if links else []
    while links and _rendered_size(spans, render) > room:
        spans = [*line[: links.pop()], ELLIPSIS, *ending]
    if _rendered_size(spans, render) <= room:
        return "".join(map(render, spans))
    words = "".join(text_of(span) for span in spans)
    return shorten(words, render, room)


def _rendered_size(line: Line, render: Render) -> int:
    return sum(size(render(span)) for span in line)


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
