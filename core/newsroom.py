"""Joins the parts into the running product, which is what the chat adapters and the scheduler call."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy.exc import OperationalError

from core.commands.catalogue import SPECS
from core.commands.dispatch import Dispatcher
from core.domain.chat import Place, PostedDigest, Reaction, Reply, Request, say
from core.domain.command_spec import CommandSpec, Suggestion
from core.domain.desk import Desk
from core.domain.digest import EditionKind
from core.domain.schedule import EditionSlot
from core.jobs import samples, votes
from core.jobs.alerting import Alerter
from core.jobs.courier import Courier
from core.jobs.followers import Followers
from core.jobs.poller import Poller
from core.jobs.publishing import crowd, publish, publish_ahead
from core.jobs.recaps import owed_recaps, publish_recap
from core.jobs.services import Services
from core.jobs.summaries import SummaryFetcher
from core.jobs.tasks import Tasks
from core.store import clock, retention
from core.store.desk import desks
from core.store.news import sources
from core.store.posts import digests
from models.errors import UserError

log = logging.getLogger(__name__)

EARLIEST_YEAR = 2020  # A machine that has lost the time starts long before.
CATCH_UP_WAIT = timedelta(minutes=3)  # After downtime, a digest waits this long for fresh stories and votes.
RETRY_COMPOSING = timedelta(minutes=1)
READING_WAIT_SECONDS = 30  # Alerts wait for what has just come to be read, but not for a backlog.
GIVE_WAY, GIVE_WAY_WHEN_DUE = 5, 1  # Each digest lets waiting commands go first, for so many seconds at most.
COMMANDS_IN_HAND = 400  # They take half a minute. A longer queue would make every answer too late to be read.

Publish = Callable[[Services, int, datetime], object]


class Newsroom:
    commands: Sequence[CommandSpec] = SPECS

    def __init__(self, services: Services) -> None:
        self.services = services
        self.courier = Courier(services)
        self._poller = Poller(services)
        self._alerter = Alerter(services, self.courier)
        self._alerting = Tasks("Looking for alerts")
        self._followers = Followers(services)
        self._summaries = SummaryFetcher(services)
        self._dispatcher = Dispatcher(services, self.courier)
        self._room_for_commands = asyncio.Semaphore(COMMANDS_IN_HAND)
        self._composing = Tasks("Composing a digest")
        self._composing_turns = defaultdict[str, asyncio.Lock](asyncio.Lock)  # by platform, so that they take turns
        self._reading_back = Tasks("Reading reactions back")
        self._connected_at: dict[str, datetime] = {}  # by platform
        self._due_since: dict[tuple[int, EditionSlot | EditionKind], datetime] = {}  # by desk and edition
        self.ticked_at: datetime | None = None
        self._failed_at: dict[int, datetime] = {}  # by desk; in memory, since the fault may be the database's

    @property
    def platforms(self) -> list[str]:
        """Lists the platforms that are connected."""
        return list(self._connected_at)

    async def handle(self, request: Request) -> Reply:
        if self._room_for_commands.locked():
            return Reply(say("I have more commands than I can answer just now. Try again in a minute."))
        async with self._room_for_commands:
            return await self._dispatcher.handle(request)

    async def suggest(self, request: Request, option: str, typed: str) -> Sequence[Suggestion]:
        return await self._dispatcher.suggest(request, option, typed)

    async def react(self, reaction: Reaction) -> None:
        await votes.record_reaction(self.services, reaction, self.courier.receipt(reaction.place.channel))

    async def clear_reactions(self, place: Place, message_id: str, emoji: str | None, at: datetime) -> None:
        await votes.clear_reactions(self.services, place, message_id, emoji, at)

    async def connected(self, platform: str, workspaces: Sequence[str]) -> None:
        now = self.services.now()
        await self.services.db.write_retrying(desks.reinstate, platform, workspaces)
        await self.services.db.write_retrying(desks.suspend_all_but, platform, workspaces, now)
        self._connected_at[platform] = now
        # From the top: one that is under way has passed the messages that were voted on during the gap.
        self._reading_back.restart(platform, partial(votes.read_back, self.services, self.services.chats[platform]))

    async def joined(self, platform: str, workspace: str) -> None:
        await self.services.db.write_retrying(desks.reinstate, platform, [workspace])

    async def moved(self, place: Place, channel: str) -> None:
        await self.services.db.write_retrying(desks.move, place, channel)

    async def open_sample_desk(self, place: Place, editor: str, time_zone: str | None) -> bool:
        zone = time_zone or self.services.time_zone
        return await self.services.db.write(samples.open_sample_desk, place, editor, zone, self.services.now())

    async def latest_digest(self, place: Place) -> PostedDigest:
        desk = await self.services.db.read(desks.find, place)
        return await self.services.db.read(digests.latest_posted, desk) if desk else PostedDigest({}, {})

    async def removed(self, platform: str, workspace: str | None) -> None:
        now = self.services.now()
        await self.services.db.write(desks.suspend, platform, workspace, now)
        if workspace is None:
            self._connected_at.pop(platform, None)
        # With a dead token the process ends, so this may be the only chance to erase.
        await self.services.db.write(retention.erase_suspended, [platform], now)

    async def tick(self) -> None:
        """Starts whatever is due. It works from the store's records alone, which is how downtime is caught up."""
        now = self.services.now()
        if now.year < EARLIEST_YEAR:
            log.error("This machine's clock says %s. Nothing is fetched or posted until it is set.", now.date())
            return
        try:
            await self._note_time(now)
            await self._poller.poll_due(self.platforms)
        except OperationalError:
            await self._start_digests(now)  # When the disk is full, a digest must still fail aloud.
            raise
        await self._start_digests(now)
        self.ticked_at = now

    async def read_back(self, covers: timedelta = votes.READ_BACK_COVERS) -> None:
        for platform in self.platforms:
            chat = self.services.chats[platform]
            self._reading_back.start(platform, partial(votes.read_back, self.services, chat, covers))

    async def tidy(self) -> None:
        now = self.services.now()
        # Only where the platform has just said who is still there: our own downtime must not erase a desk.
        await self.services.db.write(retention.erase_suspended, self.platforms, now)
        await retention.prune(self.services.db, now)

    async def finish(self) -> None:
        """Waits for the work that has been started."""
        await self._poller.finish()
        await self._reading_back.finish()
        await self._composing.finish()
        await self._alerting.finish()
        await self._followers.tasks.finish()
        await self._summaries.tasks.finish()
        await self.courier.finish()

    async def finish_posting(self) -> None:
        await self.courier.finish()

    async def stop_jobs(self) -> None:
        """Stops the background work. Commands and votes still work afterwards."""
        await self._poller.stop()
        await self._reading_back.cancel()
        await self._composing.cancel()
        await self._alerting.cancel()
        await self._followers.tasks.cancel()
        await self._summaries.tasks.cancel()
        await self.courier.stop()

    async def stop(self) -> None:
        await self.stop_jobs()
        self.services.close()

    async def _note_time(self, now: datetime) -> None:
        mended = await self.services.db.write(clock.note, now)
        # Another process may have mended the store first.
        if mended or (self.ticked_at and self.ticked_at - now > clock.SLACK):
            log.warning("This machine's clock has gone back. What was dated later is now dated %s.", now)
            self._due_since.clear()
            self._failed_at.clear()
            self._connected_at = {platform: min(at, now) for platform, at in self._connected_at.items()}
            await self.read_back()

    async def _start_digests(self, now: datetime) -> None:
        active = await self.services.db.read(desks.active, self.platforms)
        for position, desk in enumerate(active):
            if desk.paused_until and desk.paused_until <= now:
                active[position] = await self.services.db.write(desks.resume, desk.id, desk.paused_until)
        due: dict[tuple[int, EditionSlot | EditionKind], tuple[Desk, Publish]] = {
            (desk.id, slot): (desk, partial(publish, scheduled=True))
            for desk in active
            if not desk.paused and (slot := desk.calendar.due(now))
        }
        # A desk composes one thing at a time, so a digest that is due goes before its recap.
        for desk in await self.services.db.read(owed_recaps, active, now):
            due[desk.id, EditionKind.RECAP] = (desk, publish_recap)
        self._due_since = {key: self._due_since.get(key, now) for key in due}
        for key, (desk, work) in due.items():
            self._start_composing(desk, work, self._due_since[key], now)
        for desk in crowd(active, now):
            self._start_composing(desk, publish_ahead, now, now)
        self._alerting.start("all", partial(self._alert, active))
        await self._summaries.start_due(active, now)
        await self.courier.deliver_all(self.platforms)
        await self._followers.start_due(self.platforms)

    async def _alert(self, active: Sequence[Desk]) -> None:
        await self._poller.finish_reading(READING_WAIT_SECONDS)
        await self._alerter.alert_all(active)

    def _start_composing(self, desk: Desk, work: Publish, due_since: datetime, now: datetime) -> None:
        if desk.id not in self._failed_at or now - self._failed_at[desk.id] >= RETRY_COMPOSING:
            self._composing.start(desk.id, partial(self._publish, desk, work, due_since))

    async def _catching_up(self, desk: Desk, now: datetime) -> bool:
        platform = desk.place.platform
        if platform in self._reading_back and now - self._connected_at.get(platform, now) < CATCH_UP_WAIT:
            return True
        return any(each.overdue(now) for each in await self.services.db.read(sources.followed, desk.id))

    async def _publish(self, desk: Desk, work: Publish, due_since: datetime) -> None:
        services, now = self.services, self.services.now
        try:
            while True:  # A desk with much to read takes several turns, and other desks' digests pass between them.
                async with self._composing_turns[desk.place.platform]:
                    await services.foreground.lull(GIVE_WAY_WHEN_DUE if desk.calendar.due(now()) else GIVE_WAY)
                    if now() - due_since < CATCH_UP_WAIT and await self._catching_up(desk, now()):
                        return
                    if await services.reader.take_turn(desk, now(), services.background):
                        await services.background.run(work, services, desk.id, now())
                        break
        except Exception as error:
            told = desk.id in self._failed_at
            self._failed_at[desk.id] = now()
            if not told:
                cause = (
                    str(error) if isinstance(error, UserError) else "Whoever runs Newsdesk will find why in its log."
                )
                await self.courier.tell_editors(desk, f"could not be put together. {cause} I keep trying.")
            raise
        self._failed_at.pop(desk.id, None)
        self.courier.deliver(desk.id)
