"""A message to and from the JSON that waits in the outbox."""

from dataclasses import asdict
from typing import Any

from core.domain.chat import Bold, Code, Command, Line, Link, MemberName, Message, StoryCard

_SPANS = {kind.__name__: kind for kind in (Bold, Code, Command, Link, MemberName)}


def to_json(content: Message | StoryCard) -> dict[str, Any]:
    if isinstance(content, Message):
        return {"lines": [_line_to_json(line) for line in content.lines]}
    return {
        "headline": content.headline,
        "url": content.url,
        "position": content.position,
        "lines": [_line_to_json(line) for line in content.details],
    }


def from_json(stored: dict[str, Any]) -> Message | StoryCard:
    lines = [
        [span if isinstance(span, str) else _SPANS[span[0]](**span[1]) for span in line] for line in stored["lines"]
    ]
    if "headline" in stored:
        return StoryCard(stored["headline"], stored["url"], lines, stored["position"])
    return Message(lines)


def _line_to_json(line: Line) -> list[Any]:
    return [span if isinstance(span, str) else [type(span).__name__, asdict(span)] for span in line]
