from contextlib import closing
from datetime import UTC, date, datetime, time, timedelta

import pytest
from alembic import command
from sqlalchemy import MetaData, select

from core.store import schema
from core.store.database import Database, migration_config
from core.store.news import sources, stories

START = datetime(2027, 1, 4, tzinfo=UTC).replace(tzinfo=None)  # as the store keeps it
KEYED = "https://wire.test/feed?key=s3"


def write_joined_desks(connection, address, desk_ids):
    """As the first release left them: desk 1 added `address`, it moved, and desk 2 added the new one."""
    command.upgrade(migration_config(connection), "0002")
    old = MetaData()
    old.reflect(connection)

    def insert(table, **values):
        connection.execute(old.tables[table].insert().values(values))

    memory = {"cursor": {}, "remembered": b"", "grows_at_top": False, "failures": 0, "error": ""}
    moved = {"address": address, "moved_to": "https://wire.test/feed", "title": "Insiders", "next_poll_at": START}
    insert("sources", kind="feed", **moved, **memory)
    for desk_id in desk_ids:
        added_at = START + timedelta(hours=desk_id - 1)
        place = {"platform": "fake", "workspace": "team", "channel": str(desk_id), "contact": "admin"}
        schedule = {"post_at": time(8), "weekdays": [0], "time_zone": "UTC", "owed_since": START, "paused": False}
        insert("desks", id=desk_id, created_at=START, preferences={}, **place, **schedule)
        backlog_since = added_at - timedelta(days=7)
        insert("subscriptions", desk_id=desk_id, source_id=1, added_at=added_at, backlog_since=backlog_since, told="")
    texts = dict.fromkeys(("link_key", "url", "summary", "domain", "submitter", "encoder"), "")
    insert("stories", fingerprint=b"1", link_hash=1, headline="Memo", stored_at=START, **texts)
    insert("shares", story_id=1, source_id=1, account="", reshared_from="", dated_at=START, seen_at=START)
    times = {"local_date": date(2027, 1, 4), "created_at": START, "expires_at": START}
    insert("digests", desk_id=2, edition=0, considered=1, mutes=[], editor_told=False, **times)
    message = {"content": {}, "in_thread": False, "emoji_to_add": [], "state": "sent", "attempts": 1}
    insert("outbox", desk_id=2, digest_id=1, not_before=START, shares=[["Insiders", 1, "", 1.0, False]], **message)


@pytest.mark.parametrize(
    ("address", "desk_ids", "expected"),
    [
        (KEYED, [1, 2], [(KEYED, "Insiders", 1), ("https://wire.test/feed", "wire.test", 0)]),
        (KEYED, [2], [("https://wire.test/feed", "wire.test", 0)]),
        (
            "http://wire.test/feed",
            [1, 2],
            [("http://wire.test/feed", "Insiders", 1), ("https://wire.test/feed", "Insiders", 1)],
        ),
    ],
)
def test_desks_that_a_redirect_joined_are_parted(database_url, tmp_path, address, desk_ids, expected):
    with closing(Database(database_url or f"sqlite:///{tmp_path}/old.db")) as db:
        db.write_now(write_joined_desks, address, desk_ids)
        db.migrate()
        found = []
        for desk_id in desk_ids:
            [followed] = db.read_now(sources.followed, desk_id)
            pool = db.read_now(stories.texts_since, desk_id, START.replace(tzinfo=UTC))
            found.append((followed.source.address, followed.source.title, len(pool)))
        assert found == expected
        [voted_on] = db.read_now(lambda connection: connection.scalar(select(schema.outbox.c.shares)))
        assert voted_on[:2] == [followed.source.title, followed.id]
