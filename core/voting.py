"""Turns reactions into stored labels, as they happen and by reading them back."""

import asyncio
import logging
from datetime import datetime, timedelta

from sqlalchemy import Connection
from sqlalchemy.exc import OperationalError

from core.chat import Chat, ChatError, NotSent, Place, Reaction
from core.services import Services
from core.store import reactions
from core.store.reactions import Posted

log = logging.getLogger(__name__)

READ_BACK_COVERS = timedelta(days=7)
READ_ATTEMPTS = 3


async def record_reaction(services: Services, reaction: Reaction) -> None:
    voter = services.voter(reaction.place, reaction.member)
    try:
        await services.db.write(_record, reaction, voter)
    except OperationalError as error:
        log.error("A reaction could not be stored (%s). The next read-back will find it.", error.orig)


async def clear_reactions(services: Services, place: Place, message_id: str, emoji: str | None, at: datetime) -> None:
    if posted := await services.db.read(reactions.find_posted, place, message_id):
        await services.db.write(reactions.clear, posted, emoji, at)


async def read_back(services: Services, chat: Chat, covers: timedelta = READ_BACK_COVERS) -> None:
    """Catches up on reactions that no event told of, the newest messages first."""
    for posted in await services.db.read(reactions.posted_since, chat.platform, services.now() - covers):
        for attempt in range(READ_ATTEMPTS):
            try:
                await _read_one(services, chat, posted)
            except NotSent as error:
                await asyncio.sleep(error.retry_after or 2**attempt)
                continue
            except ChatError as error:
                log.info("Reactions in desk %d could not be read back: %s", posted.desk_id, error)
            break


async def _read_one(services: Services, chat: Chat, posted: Posted) -> None:
    asked_at = services.now()  # An event from after this moment outranks the answer.
    found = await chat.read_reactions(posted.place, posted.message_id, posted.thread)
    if found is not None:  # A deleted message keeps its votes.
        seen = {(services.voter(posted.place, member), e) for e, members in found.members.items() for member in members}
        await services.db.write(reactions.reconcile, posted, seen, found.truncated, asked_at)


def _record(connection: Connection, reaction: Reaction, voter: str) -> None:
    if posted := reactions.find_posted(connection, reaction.place, reaction.message_id):
        reactions.record(connection, posted, voter, reaction.emoji, reaction.added, reaction.at)
