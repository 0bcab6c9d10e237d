"""`sources`, `remove` and `rename` show and change the sources that a desk follows."""

import re
from collections.abc import Sequence

from core.commands.arguments import unquoted
from core.commands.call import Call, CommandError
from core.commands.command import Access, ChatCommand
from core.commands.listing import listing
from core.commands.reports.liked_share import liking_by_source, outcomes
from core.commands.sources.names import SourceNames, suggest_sources
from core.domain.chat import Bold, Command, Line, Message, say
from core.domain.command_spec import Option
from core.domain.english import counted, listed, quoted
from core.ranking.sharer_weights import suggest_accounts
from core.sources.adding.packs import StarterPack, packs
from core.sources.health import Followed
from core.store.desk import steering
from core.store.news import sources, stories
from core.store.retention import KEEP_STORIES
from models.errors import UserError

LONGEST_TITLE = 60

_BEFORE_A_TITLE = re.compile(r" (?:to|as|->|→|=) |: ", re.IGNORECASE)

SOURCES = ChatCommand(
    "newsdesk sources",
    "Each source's health and liked share",
    Option("name", "Part of a name or site, to list just those sources"),
    mistaken_for=["list", "ls", "feeds", "status"],
)
REMOVE = ChatCommand(
    "newsdesk remove",
    "Stop following a source",
    Option("source", "Its name, number or address, or several with commas between"),
    mistaken_for=["unsubscribe", "delete", "rm"],
)
RENAME = ChatCommand(
    "newsdesk rename",
    "Give a source another name on this desk",
    Option("source", "The source to rename"),
    Option("title", "Its new name", template="{text} to {value}"),
)
REMOVE.suggests("source")(suggest_sources)
RENAME.suggests("source")(suggest_sources)


@SOURCES.form("[part of a name]", "Lists and numbers the sources; a long list comes as a file", example="reuters")
async def list_sources(call: Call, part: str) -> Message:
    names = await SourceNames.of(call)
    if not names.followed:
        return say("This desk follows no source. Add one with ", Command("newsdesk add"), ".")
    chosen = names.followed if part.lower() in ("", "list", "all") else names.named(part) or names.alike(part)
    if not chosen:
        raise CommandError("No source has that in its name. ", Command("newsdesk sources"), " lists them all.")

    liking = liking_by_source(await call.services.db.read(outcomes, call.desk, call.now))
    troubled = [each for each in chosen if each.failures or each.trouble(call.now)]
    items = []
    for each in chosen:
        record = liking.get(each.id)
        liked = f"{record.liked} of {record.shown} shown were liked" if record else "nothing shown yet"
        mark = "⚠️ " if each in troubled else ""
        items.append(f"{names.number(each)}. {each.source.label} · {liked} · {mark}{each.health(call.now)}")
    heading: list[str | Bold] = [Bold(counted(len(chosen), "source"))]
    if troubled:
        heading.append(f" (in trouble: no. {listed([str(names.number(each)) for each in troubled], 20)})")
    return listing(heading, items, "newsdesk-sources.txt", await _suggested_accounts(call, names.followed))


@REMOVE.form(
    "<sources>",
    "Stops following them, by number, name, site, address or starter pack; their votes stay",
    example="2, 5-7, The Verge",
    access=Access.EDITORS,
)
async def remove(call: Call, text: str) -> Message:
    db, desk = call.services.db, call.desk
    names = await SourceNames.of(call)
    # All are found before any is removed, since each removal changes the numbers.
    leaving: dict[int, Followed] = {}
    pack_interests: list[str] = []
    for name in names.split(text):
        pack = packs().get(name.lower())
        found = _from_pack(pack, names.followed) if pack else []
        if pack and found:
            pack_interests += pack.interests
        leaving |= {each.id: each for each in found or [names.one(name)]}

    interests = await db.read(steering.interests_of, desk.id)
    await db.write(steering.drop_interests, [row.id for row in interests if row.text in pack_interests])
    for source_id in leaving:
        await db.write(sources.unfollow, desk.id, source_id)
    return say(f"No longer following {listed([each.source.label for each in leaving.values()], 20)}.")


@RENAME.form(
    "<source> to <name>",
    "Shows it under that name, here alone",
    example="2 to Fed speeches",
    access=Access.EDITORS,
    synonyms=["<source> <name>"],
)
async def rename(call: Call, *_: str) -> Message:
    followed, title = _source_and_title(call.text, await SourceNames.of(call))
    if not any(map(str.isalnum, title)) or len(title) > LONGEST_TITLE or "://" in title:
        raise UserError(f"A source's name is a few words, of {LONGEST_TITLE} characters at most, and no link.")
    await call.services.db.write(sources.rename, call.desk.id, followed.id, title)
    return say(f"{followed.source.label} is now called {quoted(title)} on this desk.")


def _source_and_title(text: str, names: SourceNames) -> tuple[Followed, str]:
    """Splits after a source's name. Either name may itself hold "to", and a number or quotation needs none."""
    cuts = list(_BEFORE_A_TITLE.finditer(text)) or list(re.finditer(" ", text))[:20]
    cut = next((cut for cut in reversed(cuts) if names.named(text[: cut.start()])), None)
    cut = cut or re.match(r"#?\d+( )", text) or cuts[0]
    start, end = cut.span(cut.lastindex or 0)
    return names.one(text[:start]), unquoted(text[end:])


def _from_pack(pack: StarterPack, followed: Sequence[Followed]) -> list[Followed]:
    addresses = {source.address for source in pack.sources}
    titles = {source.title for source in pack.sources}  # A feed that has moved has another address.
    return [each for each in followed if each.source.address in addresses or each.source.title in titles]


async def _suggested_accounts(call: Call, followed: Sequence[Followed]) -> list[Line]:
    edges = await call.services.db.read(stories.reshares, call.desk.id, call.now - KEEP_STORIES)
    if not edges:
        return []
    accounts = {account for account, _ in edges} | {each.source.title for each in followed}
    accounts |= {f"@{each.source.address}" for each in followed}  # A renamed account is still followed.
    suggested = await call.services.compute(suggest_accounts, edges, accounts)
    return (
        [[f"Central among the accounts that you follow, and worth adding: {listed(suggested)}."]] if suggested else []
    )
