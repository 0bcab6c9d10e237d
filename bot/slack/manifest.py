"""Builds the Slack app's manifest."""

from collections.abc import Sequence
from typing import Any

from core.domain.command_spec import CommandSpec

SCOPES = {
    "commands": "receive slash commands",
    "chat:write": "post digests and direct messages",
    "reactions:read": "see votes",
    "reactions:write": "put 👍 and 👎 in place",
    "users:read": "tell who is an admin, and their time zone",
    "files:write": "send exports and charts",
    "channels:read": "tell whether it or a follower is in a public channel",
    "groups:read": "tell whether it or a follower is in a private channel",
}
EVENTS = ("reaction_added", "reaction_removed", "channel_id_changed", "app_uninstalled", "tokens_revoked")
# Each first word has its description and hint. They stand here because importing the commands loads the models' code.
SLASH_COMMANDS = {
    "generate": ("Three Kaggle-style notebook titles", "title [topic]"),
    "newsdesk": ("Choose this channel's sources, schedule and interests", "add | preview | like | watch | why | help"),
    "score": ("How big the news is, how it fits this desk, and its front-page chance", "<headline or link>"),
    "sentiment": ("Positive, negative, neutral or off-topic, for a company", "<company: text>"),
}


def slash_commands(specs: Sequence[CommandSpec]) -> dict[str, list[CommandSpec]]:
    """Slack has no subcommands, so the specs are grouped by their first word."""
    groups: dict[str, list[CommandSpec]] = {}
    for spec in specs:
        groups.setdefault(spec.name.split()[0], []).append(spec)
    return groups


def manifest(prefix: str) -> dict[str, Any]:
    commands = [
        # Without `should_escape`, a mention arrives as a name and not an id.
        {"command": f"/{prefix}{word}", "description": description, "usage_hint": hint, "should_escape": True}
        for word, (description, hint) in SLASH_COMMANDS.items()
    ]
    return {
        "display_information": {
            "name": "Newsdesk",
            "description": "Your team's own front page: a short daily digest that learns from your reactions.",
        },
        "features": {
            "bot_user": {"display_name": "Newsdesk", "always_online": True},
            # Direct messages from the bot need the tab. The bot reads none, so it takes no input.
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": True},
            "slash_commands": commands,
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "event_subscriptions": {"bot_events": list(EVENTS)},
            "interactivity": {"is_enabled": True},
            "socket_mode_enabled": True,
            "token_rotation_enabled": False,
        },
    }
