"""Gives each desk its own title and backlog of a source, and parts the desks that a redirect had joined."""

from datetime import datetime
from typing import Any
from urllib.parse import urlsplit
from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
COPY_SHARES = """
    INSERT INTO shares (story_id, source_id, only_for, account, reshared_from, dated_at, seen_at)
    SELECT story_id, {source}, desk_id, account, reshared_from, dated_at, {seen_at}
    FROM shares JOIN subscriptions USING (source_id) WHERE {wanted} ORDER BY shares.id
"""


def upgrade() -> None:
    # SQLite drops a constraint only by rebuilding its table, which would cascade. So the unique column is renamed.
    op.execute("ALTER TABLE sources RENAME COLUMN address TO key")
    for table, names in {"sources": ("address", "site"), "subscriptions": ("title", "first_site")}.items():
        for name in names:
            op.add_column(table, sa.Column(name, sa.Text(), nullable=False, server_default=""))
    for name in ("keeps_title", "grows_at_top"):
        op.add_column("subscriptions", sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("subscriptions", sa.Column("position", ID, nullable=False, server_default="0"))
    op.add_column("subscriptions", sa.Column("remembered", sa.LargeBinary()))
    op.add_column("subscriptions", sa.Column("shared_since", sa.DateTime()))
    with op.batch_alter_table("shares", table_kwargs={"sqlite_autoincrement": True}) as shares:
        shares.add_column(sa.Column("only_for", ID, nullable=False, server_default="0"))
        shares.drop_constraint(op.f("uq_shares_story_id_source_id_account"), type_="unique")
        shares.create_unique_constraint(
            op.f("uq_shares_story_id_source_id_account_only_for"), ["story_id", "source_id", "account", "only_for"]
        )

    op.execute("UPDATE sources SET address = key")
    # The next fetch is unconditional, so that a title which repeats a key is replaced.
    op.execute("UPDATE sources SET cursor = '{}' WHERE kind = 'feed'")
    op.execute("UPDATE subscriptions SET shared_since = added_at, position = source_id")
    op.execute("UPDATE subscriptions SET title = (SELECT title FROM sources WHERE id = source_id)")
    backlog = "seen_at < added_at AND dated_at >= backlog_since"
    op.execute(COPY_SHARES.format(source="source_id", seen_at="added_at", wanted=backlog))
    op.execute("ALTER TABLE subscriptions DROP COLUMN backlog_since")
    _part_joined_desks(op.get_bind())


def _part_joined_desks(connection: sa.Connection) -> None:
    """Which address a desk gave was not recorded. Only a source's first desk surely gave the old one."""
    tables = sa.MetaData()
    tables.reflect(connection, only=["sources", "subscriptions", "shares", "outbox", "shown"])
    sources, subscriptions, shares = (tables.tables[name] for name in ("sources", "subscriptions", "shares"))
    for source in connection.execute(sources.select().where(sources.c.moved_to != sources.c.address)).all():
        in_order = (
            subscriptions.select().filter_by(source_id=source.id).order_by(*subscriptions.c["added_at", "desk_id"])
        )
        followers = connection.execute(in_order).all()
        began: datetime | None = connection.scalar(
            sa.select(sa.func.min(shares.c.seen_at)).filter_by(source_id=source.id)
        )
        # A share from before every subscription shows that the first desk has left.
        first_has_left = bool(followers and began and began < followers[0].added_at)
        for follower in followers if first_has_left else followers[1:]:
            _move_to_own_source(connection, tables, source, follower)


def _move_to_own_source(connection: sa.Connection, tables: sa.MetaData, source: Any, follower: Any) -> None:
    sources, subscriptions, outbox, shown = (
        tables.tables[name] for name in ("sources", "subscriptions", "outbox", "shown")
    )
    old, new = urlsplit(source.address), urlsplit(source.moved_to)
    # Where only the scheme or the host changed, the old address held no key that the new one lacks.
    public = (old.path.rstrip("/"), old.query, old.username) == (new.path.rstrip("/"), new.query, new.username)
    columns = source._asdict() | {"key": uuid4().hex, "address": source.moved_to, "moved_to": None}
    del columns["id"]
    if not public:
        title = (new.hostname or "").removeprefix("www.")
        columns |= {"title": title, "remembered": b"", "fetched_at": None, "next_poll_at": follower.added_at}
    source_id = connection.scalar(sources.insert().values(columns).returning(sources.c.id))
    if public:
        seen = "(only_for = desk_id OR (only_for = 0 AND seen_at >= shared_since))"
        wanted = f"source_id = {source.id} AND desk_id = {follower.desk_id} AND {seen}"
        op.execute(COPY_SHARES.format(source=source_id, seen_at="seen_at", wanted=wanted))
    op.execute(f"DELETE FROM shares WHERE source_id = {source.id} AND only_for = {follower.desk_id}")
    subscription = subscriptions.update().filter_by(desk_id=follower.desk_id, source_id=source.id)
    connection.execute(subscription.values(source_id=source_id, title=columns["title"]))

    # The desk's votes, and its record of what it was shown, name the source by its id.
    for row in connection.execute(sa.select(*outbox.c["id", "shares"]).filter_by(desk_id=follower.desk_id)).all():
        if any(share[1] == source.id for share in row.shares or ()):
            moved = [[columns["title"], source_id, *each[2:]] if each[1] == source.id else each for each in row.shares]
            connection.execute(outbox.update().filter_by(id=row.id).values(shares=moved))
    for row in connection.execute(sa.select(*shown.c["id", "source_ids"]).filter_by(desk_id=follower.desk_id)).all():
        if source.id in row.source_ids:
            source_ids = [source_id if each == source.id else each for each in row.source_ids]
            connection.execute(shown.update().filter_by(id=row.id).values(source_ids=source_ids))
