"""Kills the upgrade of the first release's database before each write of its migration and re-reading.

python -m benchmarks.faults_upgrade
"""

import asyncio
import multiprocessing
import os
import signal
import zipfile
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import AsyncMock, patch

from sqlalchemy import Engine, event, select

from bot.runtime import before_loading
from core.inference.serving import Models
from core.jobs import reading
from core.store import schema
from core.store.news import readings
from tests.bot.test_released_backup import BACKUP, MADE_AT
from tests.support.office import ELSEWHERE, HERE, FakeChat, headlines, open_office

FRESH = "Glacier retreats two miles in a single summer"


async def upgrade(killed_before: int) -> None:
    writes = count(1)

    def note_write(_connection: object, _cursor: object = None, statement: str = "COMMIT", *_: object) -> None:
        if not statement.lstrip().startswith(("SELECT", "PRAGMA", "BEGIN")) and next(writes) == killed_before:
            os.kill(os.getpid(), signal.SIGKILL)

    event.listen(Engine, "before_cursor_execute", note_write)
    event.listen(Engine, "commit", note_write)
    async with open_office(now=MADE_AT) as office:
        services = office.newsroom.services
        await services.reader.read_everything(services.background)


async def aftermath() -> dict[str, object]:
    """Starts again, has a feed list all that was ever shown, also under new links, and notes what the desks get."""
    async with open_office(now=MADE_AT) as office:
        moved = schema.sources.update().filter_by(kind="feed").values(address=office.feed([], "old"))
        office.db.write_now(lambda connection: connection.execute(moved))
        waiting = headlines(await office.wait(hours=1))
        assert not office.db.read_now(readings.next_unread, office.newsroom.services.models.reader_identity(), 1)
        found = {"waiting": waiting, "rows": office.row_counts()}
        for place, desk_id in ((HERE, 1), (ELSEWHERE, 2)):
            # By design, a headline that a member typed never hides a source's story.
            query = select(*schema.shown.c["headline", "link_key"]).filter_by(desk_id=desk_id, typed=False)
            shown = office.db.read_now(lambda connection, query=query: connection.execute(query).all())
            again = [(headline, f"https://{key}") for headline, key in shown]
            again += [(headline, f"https://copy.example/{n}") for n, (headline, _) in enumerate(shown)]
            await office.say(f"add {office.feed([FRESH, *again], place.channel)}", place=place)
            await office.say("now", place=place)
            posted = headlines(await office.wait(minutes=1))
            assert FRESH in posted and not {headline for headline, _ in shown} & set(posted), posted
            found[place.channel] = (posted, await office.votes(place))
        return found


def main() -> None:
    before_loading()
    with TemporaryDirectory() as folder, zipfile.ZipFile(BACKUP) as archive:
        os.environ["NEWSDESK_HOME"] = folder
        archive.extractall(folder)
        models = Models(Path(folder))
        with (
            patch("tests.support.office.Models", lambda _: models),
            patch.object(FakeChat, "read_reactions", AsyncMock(return_value=None)),  # It never had those messages.
            patch.object(reading, "SLICE", 4),
        ):
            unharmed = asyncio.run(aftermath())
            for killed_before in count(1):
                for file in Path(folder).glob("newsdesk.db*"):
                    file.unlink()
                archive.extract("newsdesk.db", folder)
                child = multiprocessing.get_context("fork").Process(
                    target=lambda write=killed_before: asyncio.run(upgrade(write))
                )
                child.start()
                child.join()
                if not child.exitcode:
                    break
                assert child.exitcode == -signal.SIGKILL
                assert asyncio.run(aftermath()) == unharmed, killed_before
    print(f"Killed before each of {killed_before - 1} writes: the rows, votes and posts were as without a kill.")


if __name__ == "__main__":
    main()
