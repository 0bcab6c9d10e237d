"""Escapes and trims all text for Slack, and decodes what comes from it."""

import re
from collections.abc import Sequence
from typing import Any

from bot.markup import (
    SHORTEST_LINE,
    ZERO_WIDTH_SPACE,
    fit,
    header_lines,
    paginate,
    safe_url,
    shorten,
    size,
    text_of,
    without_backticks,
    wrap,
)
from bot.slack.emoji_names import to_unicode
from core.domain.chat import Bold, ChannelName, Code, Header, Line, Link, Span, StoryCard
from core.domain.emoji import number_emoji

Body = dict[str, Any]

SECTION_LIMIT = 3000
SECTIONS_A_MESSAGE = 4  # Slack allows 50 blocks, but refuses a message whose blocks are long in total
MESSAGE_LIMIT = SECTIONS_A_MESSAGE * SECTION_LIMIT
HEADLINE_LIMIT = 400
NOTIFICATION_LIMIT = 300

# An underscore inside a word formats nothing.
_FORMATTING = re.compile(r"[*~`]|(?<![^\W_])_|_(?![^\W_])|^\s*&gt;")
_BRACKETS = re.compile(r"<((?:https?://|mailto:|tel:|[@#][A-Z]|!)[^<>|\s]*)(?:\|([^<>]*))?>")
_EMOJI_NAME = re.compile(r"(?<![\w/=]):([a-z0-9_+-]+(?:::skin-tone-[\d-]+)?):(?![\w/])")


def messages(lines: Sequence[Line], most: int = 1) -> list[Body]:
    """Returns the bodies of up to `most` messages. Commands and members must be spelled out first."""
    pages = paginate(lines, _render, SECTION_LIMIT, most * SECTIONS_A_MESSAGE)
    sections = [_section(page) for page in pages]
    first = lines[0] if lines else []
    summary = "".join("a channel" if isinstance(span, ChannelName) else text_of(span) for span in first)
    starts = range(0, len(sections), SECTIONS_A_MESSAGE)
    return [_body(summary, sections[start : start + SECTIONS_A_MESSAGE]) for start in starts]


def story(marker: str, headline: str, url: str, details: Sequence[Line]) -> Body:
    title = _link(shorten(headline, _plain, HEADLINE_LIMIT), url)
    blocks: list[Body] = [{"type": "section", "text": _mrkdwn(f"{marker} {wrap(title, '*')}")}]
    if details:
        blocks.append({"type": "context", "elements": [_mrkdwn(fit(details, _render, SECTION_LIMIT))]})
    return _body(headline, blocks)


def opening(header: Header) -> Body:
    """Returns a digest's first message. Commands and members must be spelled out first."""
    (page,) = paginate(header_lines(header, headlines=not header.compact), _render, SECTION_LIMIT, 1)
    blocks = [_section(page)]
    if header.compact and header.stories:
        blocks += _listed(header.stories, MESSAGE_LIMIT - size(page))
    return _body(" · ".join(header.top_headlines) or header.title, blocks)


def announcement(title: str, body: Body) -> Body:
    """Returns what stands in for a message until it is written in. It notifies as that would, and shows no story."""
    return body | {"blocks": [_section(f"{_render(Bold(title))} follows.")]}


def _listed(stories: Sequence[StoryCard], room: int) -> list[Body]:
    """Every headline stays. The details give way first, and then the longest links, whole."""

    def title(story: StoryCard, url: str) -> str:
        return (
            f"{number_emoji(story.position)} {wrap(_link(shorten(story.headline, _plain, HEADLINE_LIMIT), url), '*')}"
        )

    titles = {story.position: title(story, story.url) for story in stories}
    longest_last = sorted(stories, key=lambda story: size(titles[story.position]))
    while (spare := room - sum(map(size, titles.values()))) < 0:
        unlinked = longest_last.pop()
        titles[unlinked.position] = title(unlinked, "")
    room_each = min(SECTION_LIMIT, spare // len(stories))
    blocks = []
    for story in stories:
        blocks.append(_section(titles[story.position]))
        if story.details and room_each >= SHORTEST_LINE:
            blocks.append({"type": "context", "elements": [_mrkdwn(fit(story.details, _render, room_each))]})
    return blocks


def as_typed(text: str) -> str:
    """Undoes Slack's encoding of a command's text."""
    text = _BRACKETS.sub(lambda match: _unbracket(match[1], match[2]), text)
    text = _EMOJI_NAME.sub(lambda match: to_unicode(match[1]), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unbracket(target: str, label: str | None) -> str:
    if target.startswith("@"):
        return f"<{target}>"
    if target.startswith("#"):
        return f"<{target}|{label}>" if label else f"<{target}>"
    if target.startswith("!"):
        return label or f"@{target[1:]}"
    # Slack links a bare `example.com` or `name@host` by itself, and keeps what was typed as the label.
    return label if label and target in (f"http://{label}", f"mailto:{label}", f"tel:{label}") else target


def _body(summary: str, blocks: list[Body]) -> Body:
    return {
        "text": shorten(summary, _escape, NOTIFICATION_LIMIT).strip() or "Newsdesk",
        "blocks": blocks,
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _section(text: str) -> Body:
    return {"type": "section", "text": _mrkdwn(text)}


def _mrkdwn(text: str) -> Body:
    # Without `verbatim`, Slack turns a bare @everyone into a real mention.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _render(span: Span) -> str:
    match span:
        case Bold(text):
            return wrap(_plain(text), "*")
        case Code(text):
            return wrap(_escape(without_backticks(text)), "`")
        case Link(text, url):
            return _link(_plain(text), url)
        case ChannelName(channel) if channel.isalnum():
            return f"<#{channel}>"
    return _plain(text_of(span))


def _link(label: str, url: str) -> str:
    address = safe_url(url)
    return f"<{_escape(address)}|{label if label.strip() else 'link'}>" if address else label


def _plain(text: str) -> str:
    """Slack has no escape for its formatting marks, but they act only at the edge of a word."""
    return _FORMATTING.sub(rf"{ZERO_WIDTH_SPACE}\g<0>{ZERO_WIDTH_SPACE}", _escape(text))


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
