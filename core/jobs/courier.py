"""Posts what waits in the outbox: in order within a desk, and never twice.

A message whose outcome is unknown is given up, unless it is a whole edition. That is either announced first and then
written into its announcement, which is safe to repeat, or sent again once the channel shows that it never arrived.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from core.domain.chat import (
    Bold,
    ChannelName,
    Chat,
    ChatError,
    Command,
    Listing,
    NotSent,
    OutcomeUnknown,
    Refused,
    Rewriting,
    Span,
    say,
)
from core.domain.delivery import LEASE, DeliveryStep, Outgoing, next_step, pause_after_failure, pause_after_loss
from core.domain.desk import Desk
from core.jobs.services import Services
from core.jobs.tasks import Tasks
from core.store.desk import desks
from core.store.posts import digests, outbox

log = logging.getLogger(__name__)

DESKS_AT_ONCE = 80  # Each platform has its own, so that one's outage holds up no other.
SEND_SECONDS = LEASE.total_seconds() - 15
STOP_SECONDS = 10
WORTH_WAITING = timedelta(seconds=5)  # Longer waits are left to the scheduler's next call.
RETRY_REFUSED = timedelta(minutes=10)
LOOK_AGAIN = timedelta(minutes=1)
TELL_AFTER_ATTEMPTS = 9  # That is about eight minutes of backing off.
PAUSE_AFTER_DAYS = 3


class Courier:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._posting = Tasks("Posting a digest")
        self._reacting = Tasks("Adding emoji")
        self._posting_slots = defaultdict[str, asyncio.Semaphore](partial(asyncio.Semaphore, DESKS_AT_ONCE))
        self._reacting_slots = defaultdict[str, asyncio.Semaphore](partial(asyncio.Semaphore, DESKS_AT_ONCE // 4))
        self._unrecorded: dict[str, asyncio.Event] = {}  # by channel or thread
        self._stopping = asyncio.Event()

    async def deliver_all(self, platforms: Collection[str]) -> None:
        db, now = self._services.db, self._services.now()
        for desk_id in await db.read(outbox.desks_with, outbox.UNPOSTED, platforms, now):
            self.deliver(desk_id)
        for desk_id in await db.read(outbox.desks_with, ["reacting"], platforms, now):
            self._start_emoji(desk_id)

    def deliver(self, desk_id: int) -> asyncio.Task[None]:
        return self._posting.start(desk_id, partial(self._post_all, desk_id))

    def receipt(self, channel: str) -> asyncio.Event | None:
        """Returns an event that is set once the message on its way to this channel or thread is recorded."""
        return self._unrecorded.get(channel)

    async def finish(self) -> None:
        await self._posting.finish()
        await self._reacting.finish()

    async def stop(self, seconds: float = STOP_SECONDS) -> None:
        """Lets messages that are on their way arrive, since one cut short could never be sent again."""
        self._stopping.set()
        await self._posting.finish(seconds)
        await self._posting.cancel()
        await self._reacting.cancel()

    async def tell_editors(self, desk: Desk, what: str, *more: Span) -> bool:
        """Tells the first editor who can be reached what became of the digest."""
        message = say(Bold("Newsdesk:"), " the digest for ", ChannelName(desk.place.channel), f" {what}", *more)
        chat = self._services.chats[desk.place.platform]
        for member in dict.fromkeys([desk.contact, *desk.preferences.editors, *self._services.editors]):
            try:
                await chat.tell(desk.place, member, message)
            except ChatError as error:
                log.warning("An editor of desk %d could not be told: %s", desk.id, error)
            else:
                return True
        return False

    async def _post_all(self, desk_id: int) -> None:
        db, now = self._services.db, self._services.now
        desk = await db.read(desks.get, desk_id)
        chat = self._services.chats[desk.place.platform]
        waited_for = None
        async with self._posting_slots[chat.platform]:
            # Later messages wait behind the first, which keeps a digest in order.
            while not self._stopping.is_set() and (message := await db.read(outbox.first_unposted, desk_id, now())):
                match next_step(message, chat.repeat_window, now()):
                    case DeliveryStep.SEND:
                        await self._claim_and_post(desk, chat, message)
                    case DeliveryStep.INVESTIGATE:
                        await self._investigate(desk, chat, message)
                    case DeliveryStep.EXPIRE:
                        await db.write(outbox.expire, desk_id, now())
                    case DeliveryStep.WAIT:
                        wait = message.not_before - now()
                        if wait > WORTH_WAITING or message.not_before == waited_for:
                            break
                        waited_for = message.not_before
                        await self._wait(wait.total_seconds() + 0.01)
        self._start_emoji(desk_id)

    async def _claim_and_post(self, desk: Desk, chat: Chat, message: Outgoing) -> None:
        now = self._services.now()
        if not await self._services.db.write(outbox.claim, message, now, until=now + LEASE):
            return
        next_turn = time.monotonic() + chat.post_interval.total_seconds()
        with self._on_its_way(desk.place.channel, message.thread):
            await self._post(desk, chat, message)
        # This comes before the next claim: a crash loses whatever is claimed, even if it was only waiting its turn.
        await self._wait(next_turn - time.monotonic())

    async def _wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._stopping.wait()

    @contextmanager
    def _on_its_way(self, channel: str, thread: str | None) -> Iterator[None]:
        recorded, channels = asyncio.Event(), {channel, thread or channel}
        self._unrecorded |= dict.fromkeys(channels, recorded)
        try:
            yield
        finally:
            recorded.set()
            for each in channels:
                self._unrecorded.pop(each, None)

    async def _post(self, desk: Desk, chat: Chat, message: Outgoing) -> None:
        db, now = self._services.db, self._services.now
        attempt = message.attempts + 1
        pause = pause_after_failure(attempt)
        try:
            async with asyncio.timeout(SEND_SECONDS):
                message_id = await self._send(desk, chat, message)
        except NotSent as error:
            if error.retry_after:
                pause = timedelta(seconds=error.retry_after)
            await db.write_retrying(outbox.record_not_posted, message, now() + pause)
            if attempt >= TELL_AFTER_ATTEMPTS:
                await self._report_delay(desk, message, str(error))
        except (OutcomeUnknown, TimeoutError):
            if not chat.repeat_window:
                lost = await db.read(outbox.count_abandoned, message.digest_id)
                pause = pause_after_loss(attempt if message.whole else 1 + lost)
            await db.write_retrying(outbox.record_uncertain, message, now() + pause)
            if message.whole and pause > RETRY_REFUSED:
                await self._report_delay(desk, message, "Posts are not being confirmed.")
        except Refused as error:
            await self._refused(desk, message, error)
        else:
            await db.write_retrying(outbox.record_posted, message, message_id, now())

    async def _send(self, desk: Desk, chat: Chat, message: Outgoing) -> str:
        if not (message.whole and isinstance(chat, Rewriting)):
            return await chat.post(desk.place, message.content, message.key, message.thread, message.silent)
        db, announcement = self._services.db, message.announcement
        if not announcement:
            announcement = await chat.announce(desk.place, message.content)
            if not await db.write_retrying(outbox.record_announced, message, announcement, self._services.now()):
                raise NotSent("Another process has taken the message over.")
        return await chat.rewrite(desk.place, announcement, message.content, message.key)

    async def _investigate(self, desk: Desk, chat: Chat, message: Outgoing) -> None:
        """Decides on a message that may have arrived, and that is not safe to repeat."""
        db, now = self._services.db, self._services.now()
        try:
            absent = await _is_surely_absent(desk, chat, message)
        except ChatError as error:
            if not isinstance(error, Refused) and now < message.expires_at:
                await db.write(outbox.postpone, message, now + LOOK_AGAIN)
                await self._report_delay(desk, message, str(error))
                return
            absent = False
        if absent:
            await db.write(outbox.reopen, message)
        elif await db.write(outbox.abandon, message):
            await self._report(desk, message, "may lack a message: it was not confirmed, and I never post twice.")

    async def _refused(self, desk: Desk, message: Outgoing, error: Refused) -> None:
        db, now = self._services.db, self._services.now()
        if error.scope == "message":
            await db.write_retrying(outbox.record_refused, message)
            await self._report(desk, message, f"lacks a message. {error}")
            return
        await db.write_retrying(outbox.record_not_posted, message, now + RETRY_REFUSED)
        if error.scope == "workspace":
            log.error("Desk %d is suspended: %s", desk.id, error)
            await db.write(desks.suspend, desk.place.platform, desk.place.workspace, now)
        elif not await self._pause_if_hopeless(desk, message, error):
            await self._report(desk, message, f"could not be posted. {error} I keep trying until the end of the day.")

    async def _pause_if_hopeless(self, desk: Desk, message: Outgoing, error: Refused) -> bool:
        """Pauses a desk whose channel is gone, rather than write to its editor daily, once one has been told."""
        db = self._services.db
        given_up = (await db.read(digests.track, desk.id, before=message.digest_id)).undelivered
        first_time, since = desk.schedule.times[0], desk.calendar.owed_since
        if len({day for day in given_up if desk.schedule.moment(day, first_time) > since}) < PAUSE_AFTER_DAYS:
            return False
        what = f"is paused, since it could not be posted on {PAUSE_AFTER_DAYS} days. {error} Nothing is erased: "
        if not await self.tell_editors(desk, what, Command("newsdesk resume"), " in the channel starts it again."):
            return False
        log.warning("Desk %d is paused: %s", desk.id, error)
        await db.write_retrying(desks.update, desk.id, paused=True)
        await db.write_retrying(outbox.withdraw, desk.id)
        return True

    async def _report_delay(self, desk: Desk, message: Outgoing, cause: str) -> None:
        await self._report(desk, message, f"is delayed. {cause} I keep trying until the end of the day.")

    async def _report(self, desk: Desk, message: Outgoing, what: str) -> None:
        log.warning("The digest of desk %d %s", desk.id, what)
        db = self._services.db
        if await db.write(outbox.claim_telling, message.digest_id) and not await self.tell_editors(desk, what):
            await db.write(outbox.release_telling, message.digest_id)

    def _start_emoji(self, desk_id: int) -> None:
        if not self._stopping.is_set():
            self._reacting.start(desk_id, partial(self._add_emoji, desk_id))

    async def _add_emoji(self, desk_id: int) -> None:
        db = self._services.db
        desk = await db.read(desks.get, desk_id)
        chat = self._services.chats[desk.place.platform]
        async with self._reacting_slots[chat.platform]:
            while posted := await db.read(outbox.next_to_react, desk.id):
                try:
                    for emoji in posted.emoji:
                        await chat.add_reaction(desk.place, posted.message_id, emoji, posted.thread)
                except Refused as error:  # Members can still add their own.
                    log.warning("Desk %d got no emoji on a story: %s", desk.id, error)
                except NotSent as error:
                    await asyncio.sleep(error.retry_after or 0)
                    return
                except OutcomeUnknown:
                    return
                await db.write(outbox.record_reacted, posted.id)


async def _is_surely_absent(desk: Desk, chat: Chat, message: Outgoing) -> bool:
    assert message.uncertain_since
    if message.whole and isinstance(chat, Rewriting):
        return not message.announcement
    if message.whole and isinstance(chat, Listing):
        return await chat.lacks(desk.place, message.content, message.uncertain_since)
    return False
