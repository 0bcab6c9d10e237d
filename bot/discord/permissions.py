"""Names the permissions that the Discord app asks for."""

import base64
import binascii

import discord

FOR_A_DESK = {
    "view_channel": "View Channel",
    "send_messages": "Send Messages",
    "embed_links": "Embed Links",
    "add_reactions": "Add Reactions",
    "read_message_history": "Read Message History",
}
FOR_THREADS_AND_FILES = {
    "create_public_threads": "Create Public Threads",
    "send_messages_in_threads": "Send Messages in Threads",
    "attach_files": "Attach Files",
}
EVERY_PERMISSION = FOR_A_DESK | FOR_THREADS_AND_FILES


def lacking(held: discord.Permissions, wanted: dict[str, str]) -> str:
    """Lists the missing permissions, as Discord's settings name them."""
    return "" if held.administrator else ", ".join(name for flag, name in wanted.items() if not getattr(held, flag))


def invite_link(application_id: int | str) -> str:
    permissions = discord.Permissions(**dict.fromkeys(EVERY_PERMISSION, True))
    return discord.utils.oauth_url(application_id, permissions=permissions, scopes=("bot", "applications.commands"))


def application_id_in(token: str) -> int | None:
    """Reads the application's id from the start of a bot token, where it stands in Base64."""
    try:
        return int(base64.b64decode(token.partition(".")[0] + "=="))
    except (binascii.Error, ValueError):
        return None
