"""`copy` and `export opml` take a desk's set-up elsewhere, without the feeds whose address holds a key."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from core.commands.call import Call, CommandError, next_digest
from core.commands.command import Access, ChatCommand
from core.commands.desk.opening import check_new_desk, open_desk, opening_notes
from core.commands.desk.privacy import EXPORT
from core.domain.chat import Attachment, ChannelName, Command, Line, Message
from core.domain.command_spec import Option
from core.domain.desk import Desk
from core.domain.english import counted, listed
from core.sources.adding.opml import write_opml
from core.sources.fetch import poll
from core.sources.health import Followed
from core.sources.keys import is_keyed
from core.sources.types import FetchError, Poll, Source
from core.store.desk import desks, steering, watchlist
from core.store.news import sources
from models.errors import UserError

MOST_NAMED = 30

_NOT_YOURS = "That channel has no desk that you edit, or you cannot see it."
_CHANNEL = re.compile(r"<#(\w+)(?:\|[^>]*)?>")

COPY = ChatCommand(
    "newsdesk copy",
    "Start this desk from another channel's sources, interests, mutes and watchlist",
    Option("channel", "The channel whose desk to copy", is_channel=True),
    mistaken_for=["clone", "duplicate"],
)


@EXPORT.form(
    "opml",
    "Sends the sources for a feed reader or another desk, always privately and without keyed feeds",
    access=Access.EDITORS,
    public_access=Access.NOBODY,
    synonyms=["sources", "feeds", "as opml", "sources opml", "sources as opml"],
)
async def export_opml(call: Call) -> Message:
    followed = await call.services.db.read(sources.followed, call.desk.id)
    public = [each.source for each in followed if not is_keyed(each.source)]
    if not public:
        return Message([["This desk has no source to export."], *_keyed_note(followed)])
    file = Attachment("newsdesk-sources.opml", write_opml(public, call.services.web.services))
    return Message([[f"The file has {counted(len(public), 'source')}."], *_keyed_note(followed)], [file])


@COPY.form(
    "<#channel>",
    "Fills an empty desk from one that you also edit; votes, stories and keyed feeds stay behind",
    example="#research",
    access=Access.EDITORS,
)
async def copy(call: Call, _: str) -> Message:
    db = call.services.db
    original = await _original(call)
    own = await db.read(sources.followed, call.existing_desk.id) if call.existing_desk else []
    if own:
        raise CommandError(
            "This desk has sources already, and only an empty one can be copied to. See ",
            Command("newsdesk sources"),
            ".",
        )
    await check_new_desk(call)

    followed = await db.read(sources.followed, original.id)
    public = [each for each in followed if not is_keyed(each.source)]
    # Each is fetched afresh, so that the new desk has only what anyone who added it today would have.
    polls = await asyncio.gather(*(_first_poll(call, each.source) for each in public))
    working = [(each, first) for each, first in zip(public, polls, strict=True) if first]
    failed = [each.source.label for each, first in zip(public, polls, strict=True) if not first]

    desk = await open_desk(call)
    copied = await db.write(_copy, original.id, desk.id, working, call.now)
    lines: list[Line] = [
        ["Copied from ", ChannelName(original.place.channel), f": {listed(copied)}. Its votes and stories stay there."],
        *_keyed_note(followed),
    ]
    if failed:
        lines.append([f"⚠️ Left out, since I could not read them just now: {listed(failed, MOST_NAMED)}."])
    return Message([*lines, next_digest(desk, call.now), *opening_notes()])


async def _original(call: Call) -> Desk:
    """Finds the desk of the mentioned channel. The refusal does not tell whether there is one."""
    mention = _CHANNEL.search(call.request.text)
    if mention is None:
        raise CommandError("Pick the channel from the list that # opens: ", Command("newsdesk copy #channel"), ".")
    place = replace(call.request.place, channel=mention[1])
    if place == call.request.place:
        raise UserError("That is this channel. Run the command in the new channel, and name the one to copy.")
    desk = await call.services.db.read(desks.find, place)
    is_admin = call.member is not None and call.member.is_admin
    if desk is None or not (is_admin or call.request.member in desk.preferences.editors):
        raise UserError(_NOT_YOURS)
    # An admin edits every desk, but a private channel's watchlist and sources are for its members.
    if not await call.chat.can_see(place, call.request.member):
        raise UserError(_NOT_YOURS)
    return desk


async def _first_poll(call: Call, source: Source) -> Poll | None:
    try:
        return await poll(call.services.web, source, {})
    except FetchError:
        return None


def _copy(
    connection: Connection, original_id: int, desk_id: int, working: Sequence[tuple[Followed, Poll]], now: datetime
) -> list[str]:
    """Copies in one transaction, and counts each kind of thing that it copied."""
    added = sources.follow_all(connection, desk_id, [(each.source, first) for each, first in working], now)
    if added:
        sources.drop_samples(connection, desk_id)

    interests = steering.interests_of(connection, original_id)
    for row in interests:
        steering.add_interest(connection, desk_id, row.text, row.url, row.domain, row.disliked)

    new_ids = {each.source.address: each.id for each in sources.followed(connection, desk_id)}
    ids = {each.id: new_ids[each.source.address] for each, _ in working if each.source.address in new_ids}
    mutes = steering.mutes_of(connection, original_id)
    mutes = [mute for mute in mutes if isinstance(mute, str) or mute["source_id"] in ids]
    for mute in mutes:
        own = mute if isinstance(mute, str) else mute | {"source_id": ids[mute["source_id"]]}
        steering.mute(connection, desk_id, own)

    watched = watchlist.watched(connection, desk_id)
    companies = watchlist.watched(connection, original_id)
    for company in companies:
        if not any(each.answers_to(company.name) for each in watched):
            watchlist.watch(connection, desk_id, replace(company, id=0))

    return [
        counted(len(added), "source"),
        counted(len(interests), "interest"),
        counted(len(mutes), "mute"),
        counted(len(companies), "watched company", "watched companies"),
    ]


def _keyed_note(followed: Sequence[Followed]) -> list[Line]:
    keyed = [each.source.label for each in followed if is_keyed(each.source)]
    return [[f"Left out, since the address may hold a key: {listed(keyed, MOST_NAMED)}."]] if keyed else []
