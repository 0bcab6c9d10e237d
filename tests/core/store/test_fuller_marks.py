import hashlib
from datetime import UTC, datetime, timedelta
from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select

from bot.home import open_database
from bot.settings import Settings
from core.sources.arrivals import Memory, arrivals
from core.sources.types import Entry
from core.store.schema import sources

NOW = datetime(2027, 1, 4, tzinfo=UTC)


def test_what_the_first_release_remembered_is_still_no_news(database_url):
    released = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in (b"a.test/1  dated", b"a.test/2 "))
    db = open_database(Settings(database_url=database_url))
    with db.engine.begin() as connection, Operations.context(MigrationContext.configure(connection)):
        connection.execute(sources.insert().values(kind="feed", address="a", title="A", remembered=released))
        import_module("core.store.migrations.versions.0005_fuller_marks").upgrade()
        marks = connection.scalar(select(sources.c.remembered))
    db.close()

    listed = [
        Entry("New", "https://a.test/3", "a.test", published_at=NOW, item_id="3"),
        Entry("Dated", "https://a.test/1", "a.test", published_at=NOW, item_id="1"),
        Entry("Undated", "https://a.test/2", "a.test", item_id="2"),
    ]
    news, _ = arrivals(Memory(marks, fetched_at=NOW), listed, NOW + timedelta(hours=1))
    assert [arrival.entry.headline for arrival in news] == ["New"]
