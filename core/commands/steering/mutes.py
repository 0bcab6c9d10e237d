"""`mute`, `only` and `unmute` hide words and sites, on the whole desk or in one source."""

import re
from collections.abc import Sequence
from datetime import timedelta

from core.commands.arguments import is_quoted, kept_whole, phrase, split_list
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.listing import listing
from core.commands.sources.names import SourceNames, suggest_sources
from core.domain.chat import Bold, Command, Line, Message, say
from core.domain.command_spec import Option, Suggestion
from core.domain.english import counted, listed, quoted
from core.domain.mutes import Mute, Mutes, SourceFilter, mute_key, mute_name
from core.sources.health import Followed
from core.store.desk import steering
from core.store.posts import outbox

MOST_MUTES = 300
MOST_NAMED = 20

_IN = re.compile(r" (?:in|from|on)(:)? ", re.IGNORECASE)
# With the colon, what follows is always a source and never part of a phrase.
_IN_SOURCE = "{text} in: {value}"

MUTE = ChatCommand(
    "newsdesk mute",
    "Hide words or sites, or list what is hidden",
    Option("word", "Words, phrases, sites or authors, with commas between"),
    Option("source", "Hide them in this source only", template=_IN_SOURCE),
    mistaken_for=["block", "hide", "ignore", "filter", "mutes"],
)
ONLY = ChatCommand(
    "newsdesk only",
    "Take from one source just the stories with certain words",
    Option("words", "Words or phrases, with commas between"),
    Option("source", "The source to filter", template=_IN_SOURCE),
)
UNMUTE = ChatCommand(
    "newsdesk unmute",
    "Show a word or site again, or drop a source's filter",
    Option("word", "The mute or filter to drop"),
    mistaken_for=["unblock", "unhide"],
)
MUTE.suggests("source")(suggest_sources)
ONLY.suggests("source")(suggest_sources)


@MUTE.form("", "Lists the mutes and filters", synonyms=["list"])
async def list_mutes(call: Call) -> Message:
    known = await _mutes(call)
    if not known:
        return say("Muted here: nothing.")
    items = [_described(mute) for mute in known]
    return listing([Bold("Muted here")], items, "newsdesk-mutes.txt", [[Command("newsdesk unmute"), " drops one."]])


@MUTE.form(
    "<words or sites>",
    "Hides headlines with a whole word or phrase, a site or an author; crypto* also hides longer words",
    example="crypto, example.com",
    access=Access.EDITORS,
)
async def mute(call: Call, text: str) -> Message:
    names = await SourceNames.of(call)
    if (removal := re.fullmatch(r"(?i)(?:remove|delete) (.+)", text)) and mute_key(removal[1]) in await _mutes(call):
        raise CommandError("To show it again, write ", Command(f"newsdesk unmute {removal[1]}"), ".")
    for item in (text, *split_list(text)):
        _refuse_a_source(item, names)
    keys = _keys(text)
    hidden = await _add(call, keys)
    lines: list[Line] = [[f"Muted {_listed(keys)}. That would have hidden {hidden} in the last week."]]
    if (last := _IN.split(text)[-1]) != text and not is_quoted(text) and len(last) > 2 and (alike := names.alike(last)):
        lines.append([f"That is one phrase. For one source, put its number after “in”: {names.numbered(alike)}."])
    return Message([*lines, *kept_whole(split_list(text))])


async def _ends_in_a_source(call: Call, text: str) -> bool:
    return call.existing_desk is not None and _split_at_source(text, await SourceNames.of(call)) is not None


@MUTE.form(
    "<words> in <source>",
    "Hides them in that source alone; if no source has that name, it is all one phrase",
    example="deals in The Verge",
    access=Access.EDITORS,
    synonyms=["<words> from <source>", "<words> on <source>", "<words> in: <source>", "in: <source>"],
    when=lambda call, *_: _ends_in_a_source(call, call.text),
)
async def mute_in_source(call: Call, *_: str) -> Message:
    keys, followed = await _words_and_source(call)
    hidden = await _add(call, [_filter(key, followed, only=False) for key in keys])
    return say(
        f"Muted {_listed(keys)} in {followed.source.label} alone. That would have hidden {hidden} in the last week. "
        "To mute the whole phrase everywhere, put it in quotation marks."
    )


@ONLY.form(
    "<words> in <source>",
    "Hides that source's stories unless they have one of the words",
    example="Rust, SQLite in hn",
    access=Access.EDITORS,
    synonyms=["<words> from <source>", "<words> on <source>", "<words> in: <source>"],
)
async def only(call: Call, *_: str) -> Message:
    keys, followed = await _words_and_source(call)
    earlier = [each["words"] for each in _filters(await _mutes(call), followed) if each["only"]]
    wanted = list(dict.fromkeys([*earlier, *keys]))
    hidden = await _add(call, [_filter(key, followed, only=True) for key in wanted])
    return say(
        f"From {followed.source.label}, this desk now takes only stories with {_listed(wanted, 'or')}. "
        f"That would have hidden {hidden} in the last week. ",
        Command(f"newsdesk unmute {keys[0]} in {followed.source.title}"),
        " drops a word.",
    )


@UNMUTE.form(
    "<words or sites>",
    "Drops those mutes; add “in” and a source for its filters, or name just the source to drop them all",
    example="crypto",
    access=Access.EDITORS,
)
async def unmute(call: Call, text: str) -> Message:
    known = await _mutes(call)
    dropped = _named_mutes(text, known, await SourceNames.of(call))
    if not dropped:
        raise CommandError("That is not muted here. ", Command("newsdesk mute"), " lists what is.")
    for each in dropped:
        await call.services.db.write(steering.unmute, call.desk.id, each)
    return say(f"No longer muted: {listed([_described(each) for each in dropped], MOST_NAMED)}.")


@UNMUTE.suggests("word")
async def suggest_mutes(call: Call) -> list[Suggestion]:
    return [Suggestion(mute_name(each), mute_name(each)) for each in await _mutes(call)]


async def _mutes(call: Call) -> list[Mute]:
    return await call.services.db.read(steering.mutes_of, call.desk.id)


async def _add(call: Call, added: Sequence[Mute]) -> str:
    """Stores the mutes, takes back the waiting posts that they hide, and counts last week's stories that they hide."""
    db, desk = call.services.db, call.desk
    known = await _mutes(call)
    if len(known) + sum(each not in known for each in added) > MOST_MUTES:
        raise CommandError(f"A desk has {MOST_MUTES} mutes at most. Drop one with ", Command("newsdesk unmute"), ".")
    for each in added:
        await db.write(steering.mute, desk.id, each)

    mutes = Mutes(added)
    recent = await db.read(steering.sourced_headlines, desk.id, call.now - timedelta(weeks=1))
    hidden = await call.services.compute(lambda: [row for row in recent if mutes.hiding(row, row.source_ids)])
    headlines = {(row.headline, row.domain) for row in hidden}
    await db.write(
        outbox.withdraw, desk.id, lambda row: (row.headline, row.domain) in headlines or bool(mutes.hiding(row))
    )
    return counted(len(hidden), "story", "stories")


def _keys(text: str) -> list[str]:
    keys = [mute_key(phrase(item)) for item in split_list(text)]
    if not all(keys):
        raise CommandError(
            "An asterisk alone would stand for every story. Give a word, or stop the digest with ",
            Command("newsdesk pause"),
            ", or drop a source with ",
            Command("newsdesk remove"),
            ".",
        )
    return list(dict.fromkeys(keys))


def _refuse_a_source(item: str, names: SourceNames) -> None:
    """Refuses a source's name, since whoever mutes it hardly means the headlines that mention it."""
    is_site = "." in item and " " not in item and not item.startswith("@")
    if is_quoted(item) or is_site or not any(map(str.isalpha, item)):
        return
    if found := names.named(item):
        number, source = names.number(found[0]), found[0].source
        raise CommandError(
            f"{source.label} is one of this desk's sources, so I muted nothing. ",
            Command(f"newsdesk remove {number}"),
            " stops following it, ",
            Command(f"newsdesk mute <words> in {number}"),
            " filters it, and ",
            Command(f'newsdesk mute "{item}"'),
            " hides headlines with those words.",
        )


def _split_at_source(text: str, names: SourceNames) -> tuple[str, str] | None:
    """Splits at the first "in" that a source's name follows. "War in Ukraine" and "1 in 5" are phrases."""
    if is_quoted(text):
        return None
    for match in _IN.finditer(f" {text}"):
        words, name = text[: match.start()].strip(), text[match.end() - 1 :]
        is_ratio = name.isdecimal() and (words.isdecimal() or words.lower() == "one")
        if match[1] or (words and not is_ratio and names.named(name)):
            return words, name
    return None


async def _words_and_source(call: Call) -> tuple[list[str], Followed]:
    names = await SourceNames.of(call)
    last = _IN.split(call.text)
    words, name = _split_at_source(call.text, names) or (last[0], last[-1])
    return _keys(words), names.one(name)


def _named_mutes(text: str, known: Sequence[Mute], names: SourceNames) -> list[Mute]:
    if whole := [each for each in known if mute_name(each).casefold() == text.casefold()]:
        return whole
    keys = [mute_key(phrase(item)) for item in split_list(text)]
    everywhere: list[Mute] = [each for each in known if each in keys]
    if everywhere:
        return everywhere
    if split := _split_at_source(text, names):
        words = re.sub(r"(?i)^(?:only|all but) ", "", split[0])
        keys = [mute_key(phrase(item)) for item in split_list(words)]
        filters = _filters(known, names.one(split[1]))
        # An asterisk alone stands for all of the source's filters.
        return [each for each in filters if each["words"] in keys or keys == [""]]
    if len(found := names.named(text)) == 1:
        return [*_filters(known, found[0])]
    return [each for each in known if not isinstance(each, str) and each["words"] in keys]


def _filter(key: str, followed: Followed, only: bool) -> SourceFilter:
    return SourceFilter(words=key, source_id=followed.id, source=followed.source.title, only=only)


def _filters(known: Sequence[Mute], followed: Followed) -> list[SourceFilter]:
    return [each for each in known if not isinstance(each, str) and each["source_id"] == followed.id]


def _described(mute: Mute) -> str:
    if isinstance(mute, str):
        return quoted(mute)
    return f"{'all but ' if mute['only'] else ''}{quoted(mute['words'])} in {mute['source']}"


def _listed(keys: Sequence[str], conjunction: str = "and") -> str:
    return listed([quoted(key) for key in keys], MOST_NAMED, conjunction)
