"""`/newsdesk add` follows sources, and starts a desk with the first."""

import asyncio
from datetime import datetime

from sqlalchemy import Connection

from core.commands.call import Call, next_digest
from core.commands.command import Access, ChatCommand
from core.commands.desk.opening import check_new_desk, open_desk, opening_notes
from core.commands.editions.preview import preview_lines
from core.commands.sources.names import source_list
from core.digest.snapshot import SHORTEST_COVER
from core.domain.chat import Command, Line, Message
from core.domain.command_spec import Option
from core.domain.english import listed
from core.sources.adding.names import named_source
from core.sources.adding.resolve import Resolved, resolve
from core.sources.arrivals import BACKLOG_AGE, Memory, arrivals
from core.sources.http.web import Web
from core.sources.types import Poll
from core.store.desk import steering
from core.store.news import sources, stories
from models.errors import UserError
from models.language import is_english

MOST_SOURCES = 500
MOST_AT_ONCE = 20
MOST_PREVIEWED = 400  # stories a day; a busier desk's preview would keep the answer waiting for seconds


ADD = ChatCommand(
    "newsdesk add",
    "Follow a starter pack, feed, site, OPML link, hn, r/name or account",
    Option("source", "tech, finance, ml, hn, r/name, an account, or the address of a site or feed"),
    mistaken_for=["subscribe"],
)


@ADD.form(
    "<sources>",
    "Follows them, and starts a desk if there is none",
    example="tech hn example.com/feed",
    access=Access.EDITORS,
)
async def add(call: Call, text: str) -> Message:
    services, desk = call.services, call.existing_desk
    followed = await services.db.read(sources.followed, desk.id) if desk else []
    if not followed:
        await check_new_desk(call)
    resolved = await _resolve_all(services.web, text)
    if not resolved.sources:
        raise UserError(f"None of those feeds could be read, so nothing was added. The first: {resolved.failed[0][1]}")
    if len(followed) + len(resolved.sources) > MOST_SOURCES:
        raise UserError(f"A desk follows {MOST_SOURCES} sources at most. Remove some first.")

    desk = await open_desk(call)
    added = [
        source.label for source in await services.db.write(sources.follow_all, desk.id, resolved.sources, call.now)
    ]
    await services.db.write(sources.drop_samples, desk.id)
    interests = [text for text in resolved.interests if await services.db.write(steering.add_interest, desk.id, text)]

    lines: list[Line] = [[f"Following {listed(added, 12)}." if added else "This desk follows that already."]]
    if interests:
        lines.append([f"Its interests to begin with: {listed(interests, 12)}."])
    if resolved.passed_over:
        lines.append([f"That page also offers {listed(resolved.passed_over)}. To follow one, add its own address."])
    lines += [[f"⚠️ {name} was not added: {cause}"] for name, cause in resolved.failed[:5]]
    if more := [name for name, _ in resolved.failed[5:]]:
        lines.append([f"⚠️ Nor could I read {listed(more, 20)}."])
    if foreign := await services.compute(_not_in_english, resolved):
        lines.append(
            [
                f"{listed(foreign)}: not in English. Such stories are ranked on their characters and sources, "
                "are merged only by link or exact words, and get no sentiment."
            ]
        )
    if dormant := [source.label for source, first in resolved.sources if _only_backlog(first, call.now)]:
        lines.append([f"{listed(dormant)}: nothing from the last {BACKLOG_AGE.days} days. I post only what is new."])
    busy = await services.db.read(_is_busy, desk.id, call.now)
    if added and followed and busy:
        lines.append(["I am reading the new stories. ", Command("newsdesk preview"), " shows the next digest."])
    elif added:
        lines += await preview_lines(call, desk)
    lines.append(next_digest(desk, call.now))
    if not followed:
        lines += opening_notes()
    return Message(lines)


def _is_busy(connection: Connection, desk_id: int, now: datetime) -> bool:
    return sum(stories.count_by_source(connection, desk_id, now - SHORTEST_COVER).values()) > MOST_PREVIEWED


async def _resolve_all(web: Web, text: str) -> Resolved:
    """Resolves each source in a list. One that fails is named, and does not stop the others."""
    names = source_list(text, web.services)
    if len(names) == 1:
        return await resolve(web, names[0])
    if len(names) > MOST_AT_ONCE:
        raise UserError(f"I take {MOST_AT_ONCE} sources at a time. For more, give the link to an OPML file.")

    async def attempt(position: int, name: str) -> Resolved:
        try:
            return await resolve(web, name)
        except UserError as error:
            # An address may hold a key, so it is named by its place in the list and its site.
            source = named_source(name, web.services)
            return Resolved((), ((f"No. {position} ({source.title})" if source else f"No. {position}", str(error)),))

    attempts = await asyncio.gather(*(attempt(position, name) for position, name in enumerate(names, 1)))
    return Resolved(
        sources=tuple(source for each in attempts for source in each.sources),
        failed=tuple(failure for each in attempts for failure in each.failed),
        interests=tuple(interest for each in attempts for interest in each.interests),
        passed_over=tuple(label for each in attempts for label in each.passed_over),
    )


def _only_backlog(first: Poll, now: datetime) -> bool:
    return bool(first.entries) and not arrivals(Memory(), first.entries, now)[0]


def _not_in_english(resolved: Resolved) -> list[str]:
    def mostly_foreign(first: Poll) -> bool:
        sample = first.entries[:20]
        return sum(not is_english(entry.headline) for entry in sample) > len(sample) / 2

    return [source.label for source, first in resolved.sources if mostly_foreign(first)]
