"""After a digest, sends each follower the desk's stories that match, at most once a day."""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from core.domain.chat import ChatError, NotSent, Refused
from core.domain.desk import Desk
from core.jobs.services import Services
from core.jobs.tasks import Tasks
from core.search.following import LONGEST_COVER, RecentNews, load_recent_news, write_message
from core.store.desk import desks, follows
from core.store.desk.follows import Follower

log = logging.getLogger(__name__)

RETRY_AFTER = timedelta(minutes=1)
DESKS_AT_ONCE = 4  # Each holds its recent stories in memory.


class Followers:
    def __init__(self, services: Services) -> None:
        self._services = services
        self.tasks = Tasks("Writing to followers")
        self._began: dict[int, datetime] = {}  # by desk, while any of its followers is due

    async def start_due(self, platforms: Collection[str]) -> None:
        now = self._services.now()
        by_desk = defaultdict(list)
        for follower in await self._services.db.read(follows.due, platforms, now):
            by_desk[follower.desk_id].append(follower)
        self._began = {desk_id: at for desk_id, at in self._began.items() if desk_id in by_desk}
        for desk_id, followers in by_desk.items():
            rested = abs(now - self._began.get(desk_id, now - RETRY_AFTER)) >= RETRY_AFTER
            if rested and sum(other in self.tasks for other in self._began) < DESKS_AT_ONCE:
                self._began[desk_id] = now
                self.tasks.start(desk_id, partial(self._round, desk_id, followers))

    async def _round(self, desk_id: int, followers: Sequence[Follower]) -> None:
        services, now = self._services, self._services.now()
        desk = await services.db.read(desks.get, desk_id)
        await services.reader.catch_up(desk, now, services.background)
        since = min(follower.covered_until for follower in followers)
        news = await services.background.run(services.db.read_now, load_recent_news, services.models, desk, since, now)
        for follower in followers:
            try:
                await self._tell(desk, follower, news, now)
            except ChatError as error:
                log.warning("A follower of desk %d got no message: %s", desk_id, error)
                if isinstance(error, NotSent):  # The rest would fare no better just now.
                    return

    async def _tell(self, desk: Desk, follower: Follower, news: RecentNews, now: datetime) -> None:
        db, chat = self._services.db, self._services.chats[desk.place.platform]
        since = max(follower.covered_until, now - LONGEST_COVER)
        events = await self._services.background.run(news.events_for, follower.texts, since)
        if not events:
            await db.write(follows.advance, follower, now, now)
            return

        # The day is used up before the message is sent, so that no kill can bring a second one.
        tonight = desk.schedule.end_of(desk.schedule.local(now).date()) - timedelta.resolution
        if not await db.write(follows.advance, follower, now, tonight):
            return
        claimed = replace(follower, quiet_until=tonight)
        try:
            if await chat.can_see(desk.place, follower.member):
                await chat.tell(desk.place, follower.member, write_message(desk, events, now, chat.message_room))
            else:
                await db.write_retrying(follows.drop, desk.id, follower.voter)
        except NotSent:
            await db.write_retrying(follows.advance, claimed, follower.covered_until, follower.quiet_until)
            raise
        except Refused as refusal:
            if refusal.scope != "member":  # The app is at fault, so these stories wait for tomorrow's message.
                await db.write_retrying(follows.advance, claimed, follower.covered_until, tonight)
                raise
            await db.write_retrying(follows.drop, desk.id, follower.voter)
