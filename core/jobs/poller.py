"""Fetches each source that is due, once however many desks follow it, and has the models read what is new."""

import logging
from collections.abc import Collection
from functools import partial

from sqlalchemy.exc import OperationalError

from core.jobs import access
from core.jobs.services import Services
from core.jobs.tasks import Tasks
from core.sources.types import FetchError
from core.store.news import sources
from core.store.news.sources import DuePoll

log = logging.getLogger(__name__)

# Fewer than the web client allows at once, so that a link given in chat finds a free connection.
POLLS_AT_ONCE = 24
UNFORESEEN = "Its answer could not be taken in. Whoever runs Newsdesk will find why in its log."


class Poller:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._polling = Tasks("Polling")
        self._reading = Tasks("Reading new stories")
        self._labelling = Tasks("Labelling mentions")  # Alerts wait for reading, but not for this.

    async def poll_due(self, platforms: Collection[str]) -> None:
        """Starts the polls and returns, so that a hung server holds up nothing but its own worker."""
        idle = [worker for worker in range(POLLS_AT_ONCE) if worker not in self._polling]
        due = await self._services.db.write(sources.claim_due, platforms, self._services.now(), len(idle))
        for worker, first in zip(idle, due, strict=False):
            self._polling.start(worker, partial(self._work, first, platforms))
        self._reading.start("all", self._read)

    async def finish_reading(self, seconds: float) -> None:
        await self._reading.finish(seconds)

    async def finish(self) -> None:
        await self._polling.finish()
        await self._reading.finish()
        await self._labelling.finish()

    async def stop(self) -> None:
        await self._polling.cancel()
        await self._reading.cancel()
        await self._labelling.cancel()

    async def _read(self) -> None:
        reader, lane = self._services.reader, self._services.background
        await reader.read_everything(lane)
        self._labelling.start("all", partial(reader.label_new_companies, self._services.now(), lane))

    async def _work(self, first: DuePoll, platforms: Collection[str]) -> None:
        due = [first]
        while due:
            await self._poll(due[0])
            due = await self._services.db.write(sources.claim_due, platforms, self._services.now(), 1)

    async def _poll(self, due: DuePoll) -> None:
        db, now = self._services.db, self._services.now
        try:
            result = await access.poll_for_followers(self._services, due)
            await db.write(sources.record_poll, due.id, result, now())
        except FetchError as error:
            log.info("%s could not be read: %s", due.source.label, error)
            await db.write(sources.record_failure, due.id, error, now())
        except OperationalError:  # The source is not at fault, and its lease brings it round again.
            raise
        except Exception:  # Without a failure on record, the source would pass for working.
            log.exception("%s could not be taken in.", due.source.label)
            await db.write(sources.record_failure, due.id, FetchError(UNFORESEEN), now())
