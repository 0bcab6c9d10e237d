"""Posts an alert when a poll brings big news. While none has come, that costs one query, however many desks there are.

What has been examined is kept only in memory. After a restart it is examined again, and the record of what each desk
was shown prevents a second alert.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from core.digest.alerts import WATCHED_BAR, alert_edition, choose_alert, could_alert, new_events, with_allowances
from core.digest.snapshot import MOST_SHARES, load_shown
from core.digest.watchlist import coverage, load_watchlist
from core.domain.alerts import MOST_ALERTS_A_DAY, AlertMode, quiet_from
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.digest import EditionKind
from core.domain.mutes import Mutes
from core.domain.story import Story
from core.events.grouping import group_events
from core.inference.renown import MOST_ALLOWANCE, allowances
from core.jobs.courier import Courier
from core.jobs.services import Services
from core.jobs.tasks import failure_logged
from core.store.desk import desks, steering, watchlist
from core.store.news import alerts, background, stories
from core.store.posts import digests

LOOK_BACK = timedelta(minutes=30)  # A restart, or a wait for the reader, may take this long without losing an alert.
RETRY_AFTER = timedelta(minutes=1)
RELATED_WITHIN = timedelta(days=2)
RELATED = 0.5  # Only stories with this cosine to a breaking one are grouped with it.
MOST_RELATED = 80


class Alerter:
    def __init__(self, services: Services, courier: Courier) -> None:
        self._services = services
        self._courier = courier
        self._examined_shares: set[int] = set()
        self._examined_desks: set[int] = set()
        self._failed_at: dict[int, datetime] = {}  # by desk

    async def alert_all(self, active: Sequence[Desk]) -> None:
        db, now = self._services.db, self._services.now()
        self._failed_at = {desk_id: at for desk_id, at in self._failed_at.items() if at <= now < at + RETRY_AFTER}
        listening = {desk.id: desk for desk in active if is_listening(desk, now) and desk.id not in self._failed_at}
        least = WATCHED_BAR - MOST_ALLOWANCE
        share_ids = await db.read(alerts.breaking_shares, least, now - LOOK_BACK) if listening else set()
        examined = self._examined_shares if listening.keys() <= self._examined_desks else set()
        if new := share_ids - examined:
            for desk_id, story_ids in (await db.read(alerts.stories_by_desk, new)).items():
                if desk_id in listening:
                    self._failed_at[desk_id] = now
                    with failure_logged(f"Alerting desk {desk_id}"):
                        await self._alert(listening[desk_id], story_ids)
                        del self._failed_at[desk_id]
        self._examined_shares, self._examined_desks = share_ids, listening.keys() - self._failed_at

    async def _alert(self, desk: Desk, story_ids: Collection[int]) -> None:
        services, now = self._services, self._services.now
        found, companies = await services.db.read(_breaking, desk, story_ids, now())
        named = [company for company in companies if any(company.named_in(story.headline) for story in found)]
        allowed = await services.background.run(allowances, services.models, named) if named else {}
        if promising := [story.id for story in found if could_alert(desk, story.headline, story.significance, allowed)]:
            await services.reader.prepare_answer(desk, now(), services.background)
            while await services.background.run(_record_next, services, desk.id, promising, now()):
                self._courier.deliver(desk.id)


def is_listening(desk: Desk, now: datetime) -> bool:
    if desk.preferences.alerts == AlertMode.OFF or desk.paused:
        return False
    quiet = quiet_from(desk.preferences.quiet_hours, desk.schedule, now)
    return quiet is None or now < quiet


def _sent_today(connection: Connection, desk: Desk, now: datetime) -> int:
    return digests.count_on(connection, desk.id, EditionKind.ALERT, desk.schedule.local(now).date())


def _breaking(
    connection: Connection, desk: Desk, story_ids: Collection[int], now: datetime
) -> tuple[list[Story], list[Company]]:
    """Loads the stories and the watched companies, unless the day's alerts are used up."""
    if _sent_today(connection, desk, now) >= MOST_ALERTS_A_DAY:
        return [], []
    return stories.with_ids(connection, desk.id, sorted(story_ids)), watchlist.watched(connection, desk.id)


def _record_next(services: Services, desk_id: int, story_ids: Sequence[int], now: datetime) -> bool:
    """Records the best alert that these stories give. Returns False once there is nothing more to try."""
    db, reader = services.db, services.models.reader_identity()
    after = db.read_now(digests.latest_id, desk_id)
    desk = db.read_now(desks.get, desk_id)
    sent_today = db.read_now(_sent_today, desk, now)
    if not is_listening(desk, now) or sent_today >= MOST_ALERTS_A_DAY:
        return False
    grouped = group_events(db.read_now(_load_related, desk, story_ids, now, reader))
    watching = db.read_now(load_watchlist, desk, now - RELATED_WITHIN)
    allowed = allowances(services.models, watching.companies)
    events = [with_allowances(event, allowed) for event in grouped if any(t.id in story_ids for t in event.tellings)]
    new = new_events(events, db.read_now(load_shown, desk, events, now, reader), watching.companies, now)
    alert = choose_alert(desk, new, coverage(watching, new), partial(services.pools.taste, desk, now), sent_today)
    if alert:
        db.write_now(digests.record, desk, alert_edition(desk, alert, now), after)
    return alert is not None


def _load_related(
    connection: Connection, desk: Desk, story_ids: Sequence[int], now: datetime, reader: str
) -> list[Story]:
    """Loads the stories that could tell the same events. Grouping the desk's whole day would cost far more."""
    breaking = stories.with_ids(connection, desk.id, story_ids, reader)
    recent_ids, recent = background.read(connection, desk.id, now - RELATED_WITHIN, MOST_SHARES, reader)
    wanted = set(story_ids)
    for story in breaking if recent_ids else ():
        cosines = recent.vectors @ story.vector
        wanted.update(recent_ids[row] for row in cosines.argsort()[-MOST_RELATED:] if cosines[row] >= RELATED)
    mutes = Mutes(steering.mutes_of(connection, desk.id))
    found = stories.with_ids(connection, desk.id, sorted(wanted), reader)
    return [story for story in found if story.is_read and not story.from_members and not mutes.hiding(story)]
