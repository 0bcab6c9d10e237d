"""`/newsdesk set` shows and changes a desk's settings. Each is defined once, by the `setting` decorator."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from emoji import emoji_list
from sqlalchemy import Connection

from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.domain.chat import Command, Line, MemberName, Message, Span
from core.domain.command_spec import Option, Suggestion
from core.domain.desk import Desk, Preferences
from core.domain.emoji import NUMBERS, SENTIMENT_MEANINGS, VOTE_MEANINGS, plain_emoji
from core.domain.english import listed
from core.store.desk import desks
from core.store.news import member_shares
from models.errors import UserError

LARGEST_DIGEST = 20
MOST_UNSURE = 5
MOST_EDITORS = 50
MOST_EMOJI = 100
COMPACT = "compact, with up to ten stories in one message, liked by their numbers, and no thread, dislikes or labelling"
MEANINGS = (*VOTE_MEANINGS, *SENTIMENT_MEANINGS)

_SWITCH = dict.fromkeys(("on", "yes", "true"), True) | dict.fromkeys(("off", "no", "false"), False)
_LAYOUTS = {"compact": True} | dict.fromkeys(("full", "default", "normal", "cards"), False)
_CUSTOM_EMOJI = re.compile(r":[\w+'-]{1,100}:")


Changes = dict[str, Any]
Parser = Callable[[Call, str], Changes]


@dataclass(frozen=True)
class Setting:
    """One of a desk's settings, as `set` lists it and suggests values for it."""

    name: str
    label: str
    shown: Callable[[Preferences], Line]
    values: Sequence[str]

    def described(self, desk: Desk) -> Line:
        return [f"{self.label}: ", *self.shown(desk.preferences), "."]


SETTINGS: dict[str, Setting] = {}

SET = ChatCommand(
    "newsdesk set",
    "See or change this desk's settings",
    Option("setting", "The setting to change; leave it out to see them all"),
    Option("value", "Its new value"),
    mistaken_for=["settings", "config"],
)


def setting(
    usage: str,
    label: str,
    *,
    shown: Callable[[Preferences], Line],
    values: Sequence[str],
    does: str = "",
    synonyms: Sequence[str] = (),
    access: Access = Access.EDITORS,
    then: Callable[[Connection, Desk], None] | None = None,
) -> Callable[[Parser], Parser]:
    """Makes a form of `set` from a function that turns the typed value into changes to the desk's preferences.

    `usage` is the setting's name and its value's description. The first of the suggested `values` is the example.
    `does` is for help, where the label says too little.
    `then` is what else the change does to the store, given the changed desk.
    """
    name = usage.split()[0]

    def add(parse: Parser) -> Parser:
        SETTINGS[name] = Setting(name, label, shown, values)
        spellings = [re.compile(rf" {word}(?:$|[ =:] ?)(.*)", re.IGNORECASE) for word in (name, *synonyms)]

        @SET.form(usage, does or label, example=f"{name} {values[0]}", access=access, synonyms=spellings)
        async def change(call: Call, value: str) -> Message:
            changes = parse(call, re.sub(r"^(?:to |= ?|: )", "", value))
            desk = await call.services.db.write(desks.prefer, call.desk.id, **changes)
            if then:
                await call.services.db.write(then, desk)
            return Message([["Saved. ", *SETTINGS[name].described(desk)]])

        return parse

    return add


@SET.form("", "Shows every setting", synonyms=["list"])
async def show_settings(call: Call) -> Message:
    return Message(
        [
            [*each.described(call.desk), " ", Command(f"newsdesk set {each.name} {each.values[0]}")]
            for each in SETTINGS.values()
        ]
    )


@SET.suggests("setting")
async def setting_names(call: Call) -> list[Suggestion]:
    return [Suggestion(f"{each.name}: {each.label}", each.name) for each in SETTINGS.values()]


@SET.suggests("value")
async def setting_values(call: Call) -> list[Suggestion]:
    chosen = SETTINGS.get(call.text.strip().lower())
    return [Suggestion(value, value) for value in chosen.values] if chosen else []


def _shown_size(now: Preferences) -> Line:
    cut = now.compact and now.size > len(NUMBERS)
    return [f"{now.size}, but {len(NUMBERS)} while the layout is compact" if cut else str(now.size)]


@setting("size <number>", "Stories in a digest", shown=_shown_size, values=["5", "8", "12", "20"])
def _size(call: Call, value: str) -> Changes:
    return {"size": _number(value, 1, LARGEST_DIGEST, "The size")}


@setting(
    "layout <compact or full>",
    "Layout",
    does="Posts a digest as one message, or as one for each story",
    shown=lambda now: [COMPACT if now.compact else "full, with a message for each story"],
    values=["compact", "full"],
)
def _layout(call: Call, value: str) -> Changes:
    if value.lower() not in _LAYOUTS:
        raise CommandError("The layout is compact or full: ", Command("newsdesk set layout compact"), ".")
    return {"compact": _LAYOUTS[value.lower()]}


@setting(
    "thread <on or off>",
    "Stories in the header's thread",
    shown=lambda now: ["on" if now.threaded else "off"],
    values=["on", "off"],
    synonyms=["threading", "threads"],
)
def _thread(call: Call, value: str) -> Changes:
    return {"threaded": switch(value, "thread")}


@setting(
    "summaries <on or off>",
    "A sentence of the publisher's under each headline",
    shown=lambda now: ["on" if now.summaries else "off"],
    values=["off", "on"],
    synonyms=["summary"],
)
def _summaries(call: Call, value: str) -> Changes:
    return {"summaries": switch(value, "summaries")}


@setting(
    "unsure <number>",
    "Unsure watchlist stories shown for labelling",
    shown=lambda now: [str(now.unsure)],
    values=["2", "0", "5"],
)
def _unsure(call: Call, value: str) -> Changes:
    return {"unsure": _number(value, 0, MOST_UNSURE, "The number of unsure stories")}


def _drop_shares_if_off(connection: Connection, desk: Desk) -> None:
    if not desk.preferences.sharing:
        member_shares.drop_all(connection, desk.id)


@setting(
    "sharing <on or off>",
    "Members can share links",
    shown=lambda now: ["on" if now.sharing else "off"],
    values=["off", "on"],
    synonyms=["share", "shares"],
    then=_drop_shares_if_off,
)
def _sharing(call: Call, value: str) -> Changes:
    return {"sharing": switch(value, "sharing")}


def _shown_emoji(now: Preferences) -> Line:
    by_meaning = {meaning: "".join(e for e, meant in now.meanings.items() if meant == meaning) for meaning in MEANINGS}
    return [listed([f"{emoji} {meaning}" for meaning, emoji in by_meaning.items() if emoji], len(MEANINGS))]


@setting("emoji <emoji and meaning>", "Emoji", shown=_shown_emoji, values=["🚀 like", "🙄 dislike", "🔥 none"])
def _emoji(call: Call, value: str) -> Changes:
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


def _shown_editors(now: Preferences) -> Line:
    line: list[Span] = ["admins"]
    for member in now.editors:
        line += [", ", MemberName(member)]
    return line


@setting(
    "editors <add or remove, and members>",
    "Editors",
    shown=_shown_editors,
    values=["add @name", "remove @name"],
    synonyms=["editor"],
    access=Access.ADMINS,
)
def _editors(call: Call, value: str) -> Changes:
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


def switch(value: str, name: str) -> bool:
    """Reads the value of a setting that is on or off."""
    if value.lower() not in _SWITCH:
        raise CommandError("That setting is on or off: ", Command(f"newsdesk set {name} on"), ".")
    return _SWITCH[value.lower()]


def _number(value: str, lowest: int, highest: int, what: str) -> int:
    if not (value.isdecimal() and lowest <= int(value) <= highest):
        raise UserError(f"{what} is a whole number from {lowest} to {highest}.")
    return int(value)
