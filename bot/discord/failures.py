"""Turns discord.py's exceptions into causes and fixes."""

import discord

from bot.connection import NETWORK_ERRORS, network_failure
from bot.discord.permissions import FOR_A_DESK
from core.domain.chat import ChatError, NotSent, OutcomeUnknown, Refused

ERRORS = (discord.DiscordException, *NETWORK_ERRORS)

NEW_TOKEN = "On the app's Bot page at discord.com/developers/applications, reset the token and put it in DISCORD_TOKEN."
NO_TOKEN = f"DISCORD_TOKEN is not set. {NEW_TOKEN}"
DEAD_TOKEN = f"Discord rejected DISCORD_TOKEN. {NEW_TOKEN}"
NOT_IN_SERVER = "The bot is not in this server. Invite it with the link from `newsdesk setup discord`."

UNKNOWN_CHANNEL = 10003
UNKNOWN_MESSAGE = 10008
THREAD_EXISTS = 160004
_EMPTY_MESSAGE = 50006  # what is left of a story without Embed Links
_AUTHENTICATION_FAILED = 4004
_CLOSED_TO_DIRECT_MESSAGES = {50007, 50278}
_ONE_MESSAGE_FORBIDDEN = {30010, 90001, 200000}  # too many reactions, reaction blocked, stopped by AutoMod


def is_dead_token(error: Exception) -> bool:
    return (
        isinstance(error, discord.LoginFailure)
        or (isinstance(error, discord.ConnectionClosed) and error.code == _AUTHENTICATION_FAILED)
        or (isinstance(error, discord.HTTPException) and error.status == 401)
    )


def failure(error: Exception) -> ChatError:
    if is_dead_token(error):
        return Refused(DEAD_TOKEN, "workspace")
    if isinstance(error, discord.RateLimited):
        return NotSent("Discord asked the bot to slow down.", error.retry_after)
    if isinstance(error, discord.HTTPException):
        return _http_failure(error)
    if isinstance(error, discord.DiscordException):
        return NotSent(f"The connection to Discord ended ({type(error).__name__}).")
    return network_failure("Discord", error)


def _http_failure(error: discord.HTTPException) -> ChatError:
    if error.status == 429:
        wait = error.response.headers.get("Retry-After", "")
        return NotSent("Discord asked the bot to slow down.", float(wait) if wait.isdecimal() else None)
    if error.status >= 500:
        return OutcomeUnknown(f"Discord failed while handling the request (HTTP {error.status}).")
    if error.code in _CLOSED_TO_DIRECT_MESSAGES:
        return Refused("This member takes no direct messages. They can allow them in Privacy Settings.", "member")
    if error.code == UNKNOWN_CHANNEL:
        return Refused("This channel no longer exists. Start a desk in another channel.")
    if error.code == _EMPTY_MESSAGE or (error.status == 403 and error.code not in _ONE_MESSAGE_FORBIDDEN):
        return Refused(
            f"Discord denied the bot access here. Allow it {', '.join(FOR_A_DESK.values())} in this channel."
        )
    return Refused(f"Discord refused the request ({error.code}: {' '.join(error.text.split())[:200]}).", "message")
