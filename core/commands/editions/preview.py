"""`preview` and `now` compose a digest outside the schedule."""

import asyncio
from functools import partial

from core.commands.call import Call, next_digest
from core.commands.command import Access, ChatCommand
from core.digest.compose import compose
from core.domain.chat import Bold, Line, Link, Message, StoryCard, say
from core.domain.desk import Desk
from core.domain.digest import Edition, EditionKind
from core.domain.english import counted
from core.jobs.publishing import publish
from core.store.posts import digests, outbox
from models.errors import UserError

EXTRA_EDITIONS_A_DAY = 10
WAIT_FOR_POSTING = 3.0  # seconds


NOW = ChatCommand("newsdesk now", "Post an extra edition", mistaken_for=["digest", "post"])
PREVIEW = ChatCommand("newsdesk preview", "See the next digest privately")


@NOW.form("", "Posts unseen stories now; the scheduled digest still comes", access=Access.EDITORS)
async def post_now(call: Call) -> Message:
    desk, db = call.desk, call.services.db
    await call.chat.check_channel(desk.place)
    if await db.write(outbox.hurry, desk.id, call.now):
        call.courier.deliver(desk.id)
        return say("A digest is waiting to be posted here, so I am sending that one.")
    today = desk.schedule.local(call.now).date()
    if await db.read(digests.count_on, desk.id, EditionKind.EXTRA, today) >= EXTRA_EDITIONS_A_DAY:
        raise UserError(f"This desk has had {EXTRA_EDITIONS_A_DAY} extra editions today, which is the limit.")
    await call.services.reader.catch_up(desk, call.now, call.services.foreground)
    edition = await call.services.compute(publish, call.services, desk.id, call.now, scheduled=False)
    assert edition is not None
    if not edition.considered:
        return Message([["There is no story that this desk has not seen, so I posted nothing."], *_notes(edition)])
    posted, _ = await asyncio.wait([call.courier.deliver(desk.id)], timeout=WAIT_FOR_POSTING)
    done = posted and not await db.read(outbox.has_unposted, desk.id)
    return say("The extra edition is posted." if done else "The extra edition is on its way.")


@PREVIEW.form("", "Shows the next digest as it stands, and uses nothing up", public_access=Access.EDITORS)
async def preview(call: Call) -> Message:
    return Message([*await preview_lines(call, call.desk), next_digest(call.desk, call.now)])


async def preview_lines(call: Call, desk: Desk) -> list[Line]:
    edition = await call.services.from_pool(desk, call.now, partial(compose, posted=False))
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
    assert not isinstance(header, StoryCard)
    return list(header.lines[1:])
