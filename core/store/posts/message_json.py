"""Turns a message and its story's shares into the outbox's JSON and back. The keys here are the stored format."""

from collections.abc import Iterable
from typing import Any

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
    StoryCard,
)
from core.domain.story import Share

# The first release stored a share as a list, in this order.
_LISTED_SHARE = ("source", "source_id", "account", "weight", "by_member")


def to_json(content: Content) -> dict[str, Any]:
    if isinstance(content, Message):
        return {"lines": [_line_to_json(line) for line in content.lines]}
    if isinstance(content, Header):
        lines = [_line_to_json(line) for line in content.lines]
        return {"title": content.title, "compact": content.compact, "lines": lines}
    return {
        "headline": content.headline,
        "url": content.url,
        "position": content.position,
        "lines": [_line_to_json(line) for line in content.details],
    }


def from_json(stored: dict[str, Any]) -> Content:
    lines = [[_span_from_json(span) for span in line] for line in stored["lines"]]
    if "headline" in stored:
        return StoryCard(headline=stored["headline"], url=stored["url"], details=lines, position=stored["position"])
    if "title" in stored:
        return Header(title=stored["title"], lines=lines, compact=stored["compact"])
    return Message(lines)


def shares_to_json(shares: Iterable[Share]) -> list[dict[str, Any]]:
    return [
        {
            "source": share.source,
            "source_id": share.source_id,
            "account": share.account,
            "weight": share.weight,
            "by_member": share.by_member,
            "typed": share.typed,
            "member": share.member,
        }
        for share in shares
    ]


def shares_from_json(stored: Iterable[dict[str, Any] | list[Any]]) -> tuple[Share, ...]:
    keyed = [each if isinstance(each, dict) else dict(zip(_LISTED_SHARE, each, strict=False)) for each in stored]
    return tuple(
        Share(
            source=each["source"],
            source_id=each["source_id"],
            account=each["account"],
            weight=each["weight"],
            by_member=each["by_member"],
            typed=each.get("typed", False),
            member=each.get("member", ""),
        )
        for each in keyed
    )


def _line_to_json(line: Line) -> list[Any]:
    return [_span_to_json(span) for span in line]


def _span_to_json(span: Span) -> str | list[Any]:
    match span:
        case str():
            return span
        case Bold():
            return ["Bold", {"text": span.text}]
        case Code():
            return ["Code", {"text": span.text}]
        case Command():
            return ["Command", {"text": span.text}]
        case Link():
            return ["Link", {"text": span.text, "url": span.url}]
        case MemberName():
            return ["MemberName", {"member": span.member}]
        case ChannelName():
            return ["ChannelName", {"channel": span.channel}]


def _span_from_json(stored: str | list[Any]) -> Span:
    match stored:
        case str():
            return stored
        case ["Bold", {"text": text}]:
            return Bold(text)
        case ["Code", {"text": text}]:
            return Code(text)
        case ["Command", {"text": text}]:
            return Command(text)
        case ["Link", {"text": text, "url": url}]:
            return Link(text=text, url=url)
        case ["MemberName", {"member": member}]:
            return MemberName(member)
        case ["ChannelName", {"channel": channel}]:
            return ChannelName(channel)
    raise ValueError(f"The outbox holds a span of an unknown kind: {stored[0]}")
