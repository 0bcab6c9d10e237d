"""When the digest comes: `schedule`, `pause`, `resume`, `now` and `preview`."""

import asyncio

from core.commands.call import Call, CommandError, next_digest
from core.digest.compose import compose, publish
from core.domain.chat import Bold, Command, Line, Link, Message, StoryCard, say
from core.domain.desk import Desk
from core.domain.digest import Edition
from core.domain.english import counted
from core.domain.schedule import parse_schedule
from core.store import desks, digests, outbox
from models.errors import UserError

EXTRA_EDITIONS_A_DAY = 10


async def schedule(call: Call) -> Message:
    desk = call.desk
    if call.text.lower() in ("off", "never", "none", "stop"):
        raise CommandError("To stop the digest, write ", Command("newsdesk pause"), ".")
    if call.text:
        wanted = parse_schedule(call.text, desk.schedule)
        if wanted != desk.schedule:
            desk = await call.services.db.write(desks.reschedule, desk.id, wanted, call.now)
    return Message([next_digest(desk, call.now)])


async def pause(call: Call) -> Message:
    desk = await call.services.db.write(desks.update, call.desk.id, paused=True)
    await call.services.db.write(outbox.withdraw, desk.id, None)
    return Message([next_digest(desk, call.now)])


async def resume(call: Call) -> Message:
    desk = call.desk
    if desk.paused:  # The days of a pause were not missed, and are not owed.
        desk = await call.services.db.write(desks.update, desk.id, paused=False, owed_since=call.now)
    return Message([next_digest(desk, call.now)])


async def post_now(call: Call) -> Message:
    desk, db = call.desk, call.services.db
    await call.chat.check_channel(desk.place)
    if await db.write(outbox.hurry, desk.id, call.now):
        call.courier.deliver(desk.id)
        return say("A digest is waiting to be posted here, so I am sending that one.")
    if await db.read(digests.extra_editions, desk.id, desk.schedule.local(call.now).date()) >= EXTRA_EDITIONS_A_DAY:
        raise UserError(f"This desk has had {EXTRA_EDITIONS_A_DAY} extra editions today, which is the limit.")
    edition = await call.services.study(publish, call.archive, desk.id, call.now, scheduled=False)
    assert edition is not None
    if not edition.considered:
        return Message([["There is no story that this desk has not seen, so I posted nothing."], *_notes(edition)])
    posted, _ = await asyncio.wait([call.courier.deliver(desk.id)], timeout=3)
    done = posted and not await db.read(outbox.has_unposted, desk.id)
    return say("The extra edition is posted." if done else "The extra edition is on its way.")


async def preview(call: Call) -> Message:
    return Message([*await preview_lines(call, call.desk), next_digest(call.desk, call.now)])


async def preview_lines(call: Call, desk: Desk) -> list[Line]:
    edition = await call.services.study(compose, call.archive, desk, call.now, scheduled=False)
    pool = counted(edition.considered, "new story", "new stories")
    lines: list[Line] = [[Bold("Preview"), f", from {pool}:" if edition.considered else ": no new stories yet."]]
    for post in edition.posts[1:]:
        if isinstance(card := post.content, StoryCard):
            lines += [
                [f"{card.position}. ", Link(card.headline, card.url)],
                *(["    ", *line] for line in card.details),
            ]
        else:
            lines += card.lines
    return [*lines, *_notes(edition)]


def _notes(edition: Edition) -> list[Line]:
    header = edition.posts[0].content
    assert isinstance(header, Message)
    return list(header.lines[1:])
