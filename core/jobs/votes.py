"""Turns reactions into stored labels, as they happen and by reading them back.

A post whose receipt was lost has no message id, so a reaction to it matches nothing. It is adopted once the platform
shows which message it is, and from then on is like any other.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import groupby

from sqlalchemy import Connection

from core.domain.backoff import back_off
from core.domain.chat import Chat, NotSent, OutcomeUnknown, Place, Reaction, ReactionsNow, Refused, UnconfirmedPost
from core.jobs.services import Services
from core.store.posts import outbox, reactions
from core.store.posts.reactions import Posted

log = logging.getLogger(__name__)

READ_BACK_COVERS = timedelta(days=7)
READ_ATTEMPTS = 4
FIRST_RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 8.0


async def record_reaction(services: Services, reaction: Reaction, receipt: asyncio.Event | None) -> None:
    """Stores a reaction. One can outrun its message's `receipt`, which is set once that has been stored."""
    record = partial(services.db.write_retrying, _record, reaction, services.voter(reaction.place, reaction.member))
    if await record():
        return
    if receipt:
        await receipt.wait()
        if await record():
            return
    if not reaction.on_own_post:
        return
    chat = services.chats[reaction.place.platform]
    await _with_retries(partial(_adopt_reacted, services, chat, reaction))
    if posted := await record():
        # Others may have reacted to it while the bot was down.
        await _with_retries(partial(_read_one, services, chat, posted))


async def clear_reactions(services: Services, place: Place, message_id: str, emoji: str | None, at: datetime) -> None:
    for posted in await services.db.read(reactions.find_posted, place, message_id):
        await services.db.write_retrying(reactions.clear, posted, emoji, at)


async def read_back(services: Services, chat: Chat, covers: timedelta = READ_BACK_COVERS) -> None:
    """Catches up on reactions that no event told of, the newest messages first."""
    since = services.now() - covers
    for post in await services.db.read(outbox.unconfirmed_since, chat.platform, since):
        await _with_retries(partial(_adopt_found, services, chat, post))
    before = None
    while page := await services.db.read(reactions.posted_since, chat.platform, since, before):
        for _, stories in groupby(page, lambda posted: (posted.place, posted.message_id)):
            await _with_retries(partial(_read_one, services, chat, list(stories)))
        before = page[-1].id


async def _with_retries(read: Callable[[], Awaitable[None]]) -> None:
    for attempt in range(1, READ_ATTEMPTS + 1):
        pause = back_off(attempt, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
        try:
            await read()
            return
        except NotSent as error:
            await asyncio.sleep(error.retry_after or pause)
        except OutcomeUnknown:
            await asyncio.sleep(pause)
        except Refused as error:
            log.info("A post's reactions could not be read back: %s", error)
            return


async def _adopt_reacted(services: Services, chat: Chat, reaction: Reaction) -> None:
    candidates = await services.db.read(outbox.unconfirmed_in, reaction.place)
    if candidates and (post := await chat.identify_post(reaction.place, reaction.message_id, candidates)):
        await services.db.write_retrying(outbox.adopt, post, reaction.message_id, services.now())


async def _adopt_found(services: Services, chat: Chat, post: UnconfirmedPost) -> None:
    if message_id := await chat.find_post(post):
        await services.db.write_retrying(outbox.adopt, post, message_id, services.now())


async def _read_one(services: Services, chat: Chat, stories: Sequence[Posted]) -> None:
    """Reads the reactions on the one message that holds these stories."""
    first, asked_at = stories[0], services.now()  # An event from after this moment outranks the answer.
    found = await chat.read_reactions(first.place, first.message_id, first.thread)
    if found is None:  # A deleted message keeps its votes.
        return
    for posted in stories:
        await services.db.write_retrying(_reconcile, posted, found, partial(services.voter, posted.place), asked_at)


def _record(connection: Connection, reaction: Reaction, voter: str) -> list[Posted]:
    stories = reactions.find_posted(connection, reaction.place, reaction.message_id)
    for posted in stories:
        if emoji := posted.stored_as(reaction.emoji):
            erased_at = reactions.erased_at(connection, posted.desk_id, voter)
            if erased_at is None or reaction.at > erased_at:
                reactions.record(connection, posted, voter, emoji, reaction.added, reaction.at)
    return stories


def _reconcile(
    connection: Connection, posted: Posted, found: ReactionsNow, voter_of: Callable[[str], str], at: datetime
) -> None:
    """Brings a story's stored reactions in line with those found on its message at `at`."""
    seen = {
        (voter_of(member), emoji)
        for used, members in found.members.items()
        if (emoji := posted.stored_as(used))
        for member in members
    }
    stored = reactions.present_on(connection, posted)
    for voter, emoji in seen - stored:
        # A reaction that is still on an older message may be one that its owner has had erased.
        erased_at = reactions.erased_at(connection, posted.desk_id, voter)
        if erased_at is None or erased_at < posted.sent_at:
            reactions.record(connection, posted, voter, emoji, True, at)
    for voter, emoji in stored - seen:
        if emoji not in map(posted.stored_as, found.truncated):
            reactions.record(connection, posted, voter, emoji, False, at)
