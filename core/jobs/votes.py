"""Turns reactions into stored labels, as they happen and by reading them back."""

import asyncio
import logging
from datetime import datetime, timedelta

from sqlalchemy import Connection

from core.domain.chat import Chat, NotSent, OutcomeUnknown, Place, Reaction, Refused
from core.jobs.services import Services
from core.store import reactions
from core.store.reactions import Posted

log = logging.getLogger(__name__)

READ_BACK_COVERS = timedelta(days=7)
READ_ATTEMPTS = 4
FIRST_RETRY = 1.0  # seconds


async def record_reaction(services: Services, reaction: Reaction, receipt: asyncio.Event | None) -> None:
    """A member can be quicker than the store: `receipt` is for the message that is on its way to that channel."""
    voter = services.voter(reaction.place, reaction.member)
    if not await services.db.write_retrying(_record, reaction, voter) and receipt:
        await receipt.wait()
        await services.db.write_retrying(_record, reaction, voter)


async def clear_reactions(services: Services, place: Place, message_id: str, emoji: str | None, at: datetime) -> None:
    if posted := await services.db.read(reactions.find_posted, place, message_id):
        await services.db.write_retrying(reactions.clear, posted, emoji, at)


async def read_back(services: Services, chat: Chat, covers: timedelta = READ_BACK_COVERS) -> None:
    """Catches up on reactions that no event told of, the newest messages first."""
    since, before = services.now() - covers, None
    while page := await services.db.read(reactions.posted_since, chat.platform, since, before):
        for posted in page:
            await _read_patiently(services, chat, posted)
        before = page[-1].id


async def _read_patiently(services: Services, chat: Chat, posted: Posted) -> None:
    for attempt in range(READ_ATTEMPTS):
        try:
            await _read_one(services, chat, posted)
        except (NotSent, OutcomeUnknown) as error:
            asked = error.retry_after if isinstance(error, NotSent) else None
            await asyncio.sleep(asked or FIRST_RETRY * 2**attempt)
            continue
        except Refused as error:
            log.info("Reactions in desk %d could not be read back: %s", posted.desk_id, error)
        return


async def _read_one(services: Services, chat: Chat, posted: Posted) -> None:
    asked_at = services.now()  # An event from after this moment outranks the answer.
    found = await chat.read_reactions(posted.place, posted.message_id, posted.thread)
    if found is not None:  # A deleted message keeps its votes.
        seen = {(services.voter(posted.place, member), e) for e, members in found.members.items() for member in members}
        await services.db.write_retrying(reactions.reconcile, posted, seen, found.truncated, asked_at)


def _record(connection: Connection, reaction: Reaction, voter: str) -> bool:
    if posted := reactions.find_posted(connection, reaction.place, reaction.message_id):
        reactions.record(connection, posted, voter, reaction.emoji, reaction.added, reaction.at)
    return posted is not None
