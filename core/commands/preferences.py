"""`/newsdesk set`."""

import re
from collections.abc import Callable
from typing import Any

from emoji import emoji_list

from core.commands.call import Call, CommandError
from core.domain.chat import Command, Line, MemberName, Message, Span
from core.domain.desk import Desk
from core.domain.emoji import SENTIMENT_MEANINGS, VOTE_MEANINGS, plain_emoji
from core.domain.english import listed
from core.store import desks
from models.errors import UserError

LARGEST_DIGEST = 20
MOST_UNSURE = 5
MOST_EDITORS = 50
MOST_EMOJI = 100
MEANINGS = (*VOTE_MEANINGS, *SENTIMENT_MEANINGS)

_SWITCH = dict.fromkeys(("on", "yes", "true"), True) | dict.fromkeys(("off", "no", "false"), False)
_CUSTOM_EMOJI = re.compile(r":[\w+'-]{1,100}:")


async def change(call: Call) -> Message:
    desk = call.desk
    if call.text:
        name, _, value = re.sub(r"^(\w+) ?[=:] ?(?![\w+'-]+:)", r"\1 ", call.text).partition(" ")
        setter = _SETTERS.get(name.lower())
        if setter is None:
            raise CommandError(
                "The settings are size, thread, unsure, emoji and editors. See ", Command("newsdesk set"), "."
            )
        desk = await call.services.db.write(desks.prefer, desk.id, **setter(call, value))
    return Message([*([["Saved."]] if call.text else []), *_described(desk)])


def _size(call: Call, value: str) -> dict[str, Any]:
    return {"size": _number(value, 1, LARGEST_DIGEST, "The size")}


def _unsure(call: Call, value: str) -> dict[str, Any]:
    return {"unsure": _number(value, 0, MOST_UNSURE, "The number of unsure stories")}


def _thread(call: Call, value: str) -> dict[str, Any]:
    if value.lower() not in _SWITCH:
        raise CommandError("Threading is on or off: ", Command("newsdesk set thread on"), ".")
    return {"threaded": _SWITCH[value.lower()]}


def _emoji(call: Call, value: str) -> dict[str, Any]:
    given = [plain_emoji(found["emoji"]) for found in emoji_list(value)] + _CUSTOM_EMOJI.findall(value)
    words = re.findall(r"[a-z][a-z-]*", _CUSTOM_EMOJI.sub(" ", value).lower())
    if not given or len(words) != 1 or words[0] not in (*MEANINGS, "none"):
        raise CommandError(
            f"Give emoji and one of {', '.join(MEANINGS)} or none: ", Command("newsdesk set emoji 🚀 like"), "."
        )
    meanings = {emoji: meaning for emoji, meaning in call.desk.preferences.meanings.items() if emoji not in given}
    if words[0] != "none":
        meanings |= dict.fromkeys(given, words[0])
    if "like" not in meanings.values():
        raise UserError("That would leave no emoji that means like. Give another one that meaning first.")
    if len(meanings) > MOST_EMOJI:
        raise UserError(f"A desk gives meanings to {MOST_EMOJI} emoji at most. Set some to none first.")
    return {"meanings": meanings}


def _editors(call: Call, value: str) -> dict[str, Any]:
    if not (call.member and call.member.is_admin):
        raise UserError("Only an admin can name or remove editors.")
    named = re.findall(r"<@!?(\w+)[^>]*>", value)
    verb = value.partition("<")[0].strip().lower()
    if not named or verb not in ("", "add", "remove"):
        raise CommandError(
            "Mention the member: ", Command("newsdesk set editors add @name"), ", or remove in place of add."
        )
    editors = [member for member in call.desk.preferences.editors if member not in named]
    if verb != "remove":
        editors += dict.fromkeys(named)
    if len(editors) > MOST_EDITORS:
        raise UserError(f"A desk has {MOST_EDITORS} named editors at most.")
    return {"editors": editors}


_SETTERS: dict[str, Callable[[Call, str], dict[str, Any]]] = {
    "size": _size,
    "unsure": _unsure,
    "emoji": _emoji,
    **dict.fromkeys(("thread", "threading"), _thread),
    **dict.fromkeys(("editor", "editors"), _editors),
}


def _number(value: str, lowest: int, highest: int, what: str) -> int:
    if not (value.isdecimal() and lowest <= int(value) <= highest):
        raise UserError(f"{what} is a whole number from {lowest} to {highest}.")
    return int(value)


def _described(desk: Desk) -> list[Line]:
    now = desk.preferences
    by_meaning = {meaning: "".join(e for e, meant in now.meanings.items() if meant == meaning) for meaning in MEANINGS}
    editors: list[Span] = [span for member in now.editors for span in (", ", MemberName(member))]
    return [
        [f"Stories in a digest: {now.size}. ", Command("newsdesk set size 5")],
        [f"Stories in the header's thread: {'on' if now.threaded else 'off'}. ", Command("newsdesk set thread on")],
        [f"Unsure watchlist stories shown for labelling: {now.unsure}. ", Command("newsdesk set unsure 2")],
        [
            f"Emoji: {listed([f'{emoji} {meaning}' for meaning, emoji in by_meaning.items() if emoji], 6)}. ",
            Command("newsdesk set emoji 🚀 like"),
        ],
        ["Editors: admins", *editors, ". ", Command("newsdesk set editors add @name")],
    ]
