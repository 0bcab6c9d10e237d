"""Renders messages and stories for a terminal."""

from rich.text import Text

from bot.cli.output import printable
from core.domain.chat import (
    Bold,
    ChannelName,
    Code,
    Command,
    Content,
    Header,
    Line,
    Link,
    MemberName,
    Message,
    Span,
)


def render(content: Content) -> Text:
    if isinstance(content, Message):
        return Text("\n").join(_line(line) for line in content.lines)
    if isinstance(content, Header):
        count, *notes = content.lines
        top = Message([[Bold(content.title), ": ", *count], *notes])
        return Text("\n").join([render(top), *map(render, content.stories if content.compact else ())])
    title = _line([f"{content.marker:>3} ", Bold(content.headline)])
    details = (_line(["    ", *line], "dim") for line in [*content.details, [content.url]])
    return Text("\n").join([title, *details])


def _line(line: Line, style: str = "") -> Text:
    return Text.assemble(*((printable(text), own) for text, own in map(_styled, line)), style=style)


def _styled(span: Span) -> tuple[str, str]:
    match span:
        case Bold(text):
            return text, "bold"
        case Code(text):
            return text, "cyan"
        case Command(text):
            return f"/{text}", "cyan"
        case Link(text, url):
            return f"{text} <{url}>", ""
        case MemberName(member):
            return f"@{member}", ""
        case ChannelName(channel):
            return f"#{channel}", ""
    return span, ""
