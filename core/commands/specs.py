"""The list of commands, from which help, Slack's manifest and Discord's application commands are all made."""

from functools import partial

from core.domain.chat import CommandSpec


def _open(name: str, summary: str, argument: str = "", usage: str = "", for_editors: bool = False) -> CommandSpec:
    required = bool(usage) and not usage.startswith("[")
    return CommandSpec(name, summary, argument, usage, required, for_editors)


_editors = partial(_open, for_editors=True)


COMMANDS = (
    _open("score", "How a headline fits this desk, and its front-page chance", "headline", "<headline or link>"),
    _open("sentiment", "Positive, negative, neutral or off-topic, for a company", "text", "<company: text>"),
    _open("generate title", "Three Kaggle-style notebook titles", "topic", "[topic]"),
    _editors(
        "newsdesk add", "Follow a starter pack, feed, site, OPML link, hn, r/name or account", "source", "<source>"
    ),
    _editors("newsdesk remove", "Stop following a source", "source", "<source>"),
    _open("newsdesk sources", "Each source's health and liked share"),
    _editors("newsdesk schedule", "When the digest comes", "when", "[07:30 weekdays America/New_York]"),
    _editors("newsdesk pause", "Stop the scheduled digest"),
    _editors("newsdesk resume", "Start the scheduled digest again"),
    _editors("newsdesk now", "Post an extra edition"),
    _open("newsdesk preview", "See the next digest privately"),
    _editors("newsdesk like", "Add an interest, or list them", "topic", "[topic or link]"),
    _editors("newsdesk unlike", "Drop an interest", "topic", "<topic or link>"),
    _editors("newsdesk mute", "Hide a word or domain, or list what is hidden", "word", "[word or domain]"),
    _editors("newsdesk unmute", "Show a word or domain again", "word", "<word or domain>"),
    _editors("newsdesk watch", "Track a company's sentiment, or chart the watchlist", "company", "[company] [list]"),
    _editors("newsdesk unwatch", "Stop tracking a company", "company", "<company>"),
    _open("newsdesk share", "Put a link into the pool for the next digest", "link", "<link> [headline]"),
    _open("newsdesk why", "Why a story was shown or missed", "link", "<link>"),
    _open("newsdesk stats", "Whether learning from reactions helps"),
    _editors("newsdesk set", "Digest size, threading, emoji meanings and editors", "setting", "[setting value]"),
    _editors("newsdesk export", "This desk's votes as CSV"),
    _open("newsdesk forget", "Erase your votes", "who", "me"),
    _open("newsdesk help", "What each command does"),
)
