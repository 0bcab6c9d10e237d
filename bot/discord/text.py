"""Escapes and trims all text for Discord, and decodes what comes from it."""

import re
from collections.abc import Sequence

import discord
import emoji

from bot.markup import (
    ZERO_WIDTH_SPACE,
    fit,
    header_lines,
    paginate,
    safe_url,
    shorten,
    size,
    spell_out,
    text_of,
    without_backticks,
    wrap,
)
from core.domain.chat import Bold, ChannelName, Code, Content, Header, Line, Link, MemberName, Span, StoryCard
from core.domain.emoji import number_emoji

CONTENT_LIMIT = 2000
TITLE_LIMIT = 256
DESCRIPTION_LIMIT = 4096
EMBEDS_LIMIT = 6000  # for the titles and descriptions of a message together; a title's link is free

_TITLE_MARKS = re.compile(r"[\\*_~`|<]")
# Also: link brackets; what starts a heading, list or quote; what makes a bare address or an invite live.
_MARKS = re.compile(r"[\\*_~`|<\[\]]|(?<!\S)[#>-]|:(?=//)|(?<=discord)\.|(?<=discordapp)\.", re.IGNORECASE)
_MENTION = re.compile("@(?=everyone|here)|(?<=<)@")
_UNFIT_FOR_LABEL = re.compile(r"[\\*_~`|<>\[\]@]|://|discord(app)?\.", re.IGNORECASE)
_CUSTOM_EMOJI = re.compile(r"<a?:\w+:(\d+)>")
_NICKNAME_MENTION = re.compile(r"<@!(\d+)>")
_QUIET_LINK = re.compile(r"<(https?://[^\s<>]+)>")


def messages(lines: Sequence[Line], most: int = 1) -> list[str]:
    return paginate(spell_out(lines), _render, CONTENT_LIMIT, most)


def story(card: StoryCard) -> discord.Embed:
    # A title shows no masked links or mentions, which makes it the place for a stranger's words.
    title = shorten(f"{card.marker} {card.headline}", lambda text: _escape(text, _TITLE_MARKS), TITLE_LIMIT)
    details = fit(spell_out(card.details), _render, DESCRIPTION_LIMIT) if card.details else None
    return discord.Embed(title=title, url=safe_url(card.url), description=details)


def content(posted: Content) -> str | None:
    if isinstance(posted, StoryCard):
        return None
    (page,) = messages(header_lines(posted) if isinstance(posted, Header) else posted.lines)
    return page


def embeds(posted: Content) -> list[discord.Embed]:
    if isinstance(posted, StoryCard):
        return [story(posted)]
    if not (isinstance(posted, Header) and posted.compact):
        return []
    listed: list[discord.Embed] = []
    for card in posted.stories:
        title = shorten(
            f"{number_emoji(card.position)} {card.headline}", lambda text: _escape(text, _TITLE_MARKS), TITLE_LIMIT
        )
        room = min(DESCRIPTION_LIMIT, EMBEDS_LIMIT // len(posted.stories) - size(title))
        url = safe_url(card.url)
        if url and url in [embed.url for embed in listed]:  # Discord would show only the first of them.
            url = f"{url.partition('#')[0]}#{card.position}"
        details = fit(spell_out(card.details), _render, room) if card.details else None
        listed.append(discord.Embed(title=title, url=url, description=details))
    return listed


def as_typed(text: str) -> str:
    text = _CUSTOM_EMOJI.sub(r":\1:", text)
    return _QUIET_LINK.sub(r"\1", _NICKNAME_MENTION.sub(r"<@\1>", text))


def emoji_symbol(used: discord.PartialEmoji | discord.Emoji | str) -> str:
    if isinstance(used, str):
        return used
    return f":{used.id}:" if used.id else used.name


def emoji_for_api(symbol: str) -> str:
    if symbol.startswith(":"):
        return f"custom:{symbol.strip(':')}"  # Discord finds it by its id, under any name.
    return emoji.emojize(emoji.demojize(symbol))  # Discord knows ❤ only with its U+FE0F


def _render(span: Span) -> str:
    match span:
        case Bold(text):
            return wrap(_escape(text), "**")
        case Code(text):
            return wrap(_quiet(without_backticks(text)).replace("<", f"<{ZERO_WIDTH_SPACE}"), "`")
        case Link(text, url) if address := safe_url(url):
            # Escapes do not work in a label, and an emoji there breaks the link.
            if text.strip() and not _UNFIT_FOR_LABEL.search(text) and not emoji.emoji_count(text):
                return f"[{text}](<{address}>)"
            return f"{_escape(text)} [(link)](<{address}>)"
        case MemberName(member) if member.isdecimal():
            return f"<@{member}>"  # This is silent, since the client allows no mentions.
        case ChannelName(channel) if channel.isdecimal():
            return f"<#{channel}>"
    return _escape(text_of(span))


def _escape(text: str, marks: re.Pattern[str] = _MARKS) -> str:
    return _quiet(marks.sub(r"\\\g<0>", text))


def _quiet(text: str) -> str:
    """A mention that pings nobody is still highlighted like one."""
    return _MENTION.sub(f"@{ZERO_WIDTH_SPACE}", text)
