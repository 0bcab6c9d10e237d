"""Posts what waits in the outbox: in order within a desk, and never twice."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial

from core.domain.chat import Bold, ChannelName, Chat, ChatError, Command, NotSent, OutcomeUnknown, Refused, Span, say
from core.domain.desk import Desk
from core.jobs.services import Services
from core.jobs.tasks import Tasks
from core.store import desks, digests, outbox
from core.store.outbox import LEASE, Claim

log = logging.getLogger(__name__)

DESKS_AT_ONCE = 80  # for each platform, so that one's outage holds up no other
SEND_SECONDS = LEASE.total_seconds() - 15
WORTH_WAITING = timedelta(seconds=5)  # Longer waits are left to the scheduler's next call.
RETRY_REFUSED = timedelta(minutes=10)
LONGEST_BACK_OFF = timedelta(minutes=5)
TELL_AFTER_ATTEMPTS = 9  # about eight minutes of backing off
PAUSE_AFTER_DIGESTS = 3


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
        """If a message is on its way to this channel or thread: set once the store knows what became of it."""
        return self._unrecorded.get(channel)

    async def finish(self) -> None:
        await self._posting.finish()
        await self._reacting.finish()

    async def stop(self, seconds: float = 10) -> None:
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
            while not self._stopping.is_set() and (
                claim := await db.write(outbox.claim_next, desk_id, chat.repeat_window, now())
            ):
                if isinstance(claim, Claim):
                    next_turn = time.monotonic() + chat.post_interval.total_seconds()
                    with self._on_its_way(desk.place.channel, claim.thread):
                        await self._post(desk, chat, claim)
                    # Before the next claim: a crash loses whatever is claimed, even if it was only waiting its turn.
                    await self._wait(next_turn - time.monotonic())
                elif claim - now() > WORTH_WAITING or claim == waited_for:
                    break
                else:
                    waited_for = claim
                    await self._wait((claim - now()).total_seconds() + 0.01)
        self._start_emoji(desk_id)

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

    async def _post(self, desk: Desk, chat: Chat, claim: Claim) -> None:
        db, now = self._services.db, self._services.now
        back_off = min(timedelta(seconds=2 ** min(claim.attempt - 1, 10)), LONGEST_BACK_OFF)
        try:
            async with asyncio.timeout(SEND_SECONDS):
                message_id = await chat.post(desk.place, claim.content, claim.key, claim.thread)
        except NotSent as error:
            wait = timedelta(seconds=error.retry_after) if error.retry_after else back_off
            await db.write_retrying(outbox.record_not_posted, claim, now() + wait)
            if claim.attempt >= TELL_AFTER_ATTEMPTS:
                await self._report(desk, claim, f"is delayed. {error} I keep trying until the end of the day.")
        except (OutcomeUnknown, TimeoutError):
            # Where this message is lost for good, a pause keeps an outage from taking all the others with it.
            pause = back_off if chat.repeat_window else await db.read(outbox.pause_after_loss, claim)
            await db.write_retrying(outbox.record_uncertain, claim, now() + pause)
            if now() + pause - (claim.uncertain_since or claim.at) >= chat.repeat_window:
                await self._report(desk, claim, "may lack a message: it was not confirmed, and I never post twice.")
        except Refused as error:
            await self._refused(desk, claim, error)
        else:
            await db.write_retrying(outbox.record_posted, claim, message_id, now())

    async def _refused(self, desk: Desk, claim: Claim, error: Refused) -> None:
        db, now = self._services.db, self._services.now()
        if error.scope == "message":
            await db.write_retrying(outbox.record_refused, claim)
            await self._report(desk, claim, f"lacks a message. {error}")
            return
        await db.write_retrying(outbox.record_not_posted, claim, now + RETRY_REFUSED)
        if error.scope == "workspace":
            log.error("Desk %d is suspended: %s", desk.id, error)
            await db.write(desks.suspend, desk.place.platform, desk.place.workspace, now)
        elif not await self._pause_if_hopeless(desk, claim, error):
            await self._report(desk, claim, f"could not be posted. {error} I keep trying until the end of the day.")

    async def _pause_if_hopeless(self, desk: Desk, claim: Claim, error: Refused) -> bool:
        """A channel that is gone must not bring its editor a message every day. Never without telling one."""
        db = self._services.db
        given_up = (await db.read(digests.track, desk.id, before=claim.digest_id)).undelivered
        if sum(desk.schedule.slot(day) > desk.calendar.owed_since for day in given_up) < PAUSE_AFTER_DIGESTS:
            return False
        what = f"is paused, since the last {PAUSE_AFTER_DIGESTS} could not be posted. {error} Nothing is erased: "
        if not await self.tell_editors(desk, what, Command("newsdesk resume"), " in the channel starts it again."):
            return False
        log.warning("Desk %d is paused: %s", desk.id, error)
        await db.write_retrying(desks.update, desk.id, paused=True)
        await db.write_retrying(outbox.withdraw, desk.id)
        return True

    async def _report(self, desk: Desk, claim: Claim, what: str) -> None:
        log.warning("The digest of desk %d %s", desk.id, what)
        db = self._services.db
        if await db.write(outbox.claim_telling, claim.digest_id) and not await self.tell_editors(desk, what):
            await db.write(outbox.release_telling, claim.digest_id)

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
