"""Records each edition under a kind and a key, and lets a desk have several a day, or a compact one."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("desks", sa.Column("post_times", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("desks", sa.Column("last_slot", sa.Text()))
    desks = sa.table("desks", sa.column("id"), sa.column("post_at", sa.Time()), sa.column("post_times", sa.JSON()))
    for desk_id, at in op.get_bind().execute(sa.select(desks.c.id, desks.c.post_at)).all():
        op.execute(desks.update().filter_by(id=desk_id).values(post_times=[f"{at:%H:%M}"]))
    op.execute("UPDATE desks SET last_slot = CAST(last_date AS TEXT) || '/1'")
    op.execute("ALTER TABLE desks DROP COLUMN post_at")
    op.execute("ALTER TABLE desks DROP COLUMN last_date")
    op.add_column("outbox", sa.Column("listed", sa.Boolean(), nullable=False, server_default=sa.false()))

    for name in ("kind", "key"):
        op.add_column("digests", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    op.execute("UPDATE digests SET kind = 'scheduled', key = CAST(local_date AS TEXT) || '/1' WHERE edition = 0")
    op.execute(
        "UPDATE digests SET kind = 'extra', key = CAST(local_date AS TEXT) || '/' || CAST(edition AS TEXT) "
        "WHERE edition <> 0"
    )
    _turn_messages_away_or_back()
    with op.batch_alter_table("digests", table_kwargs={"sqlite_autoincrement": True}) as digests:
        digests.drop_constraint(op.f("uq_digests_desk_id_local_date_edition"), type_="unique")
        digests.drop_column("edition")
        digests.create_unique_constraint(op.f("uq_digests_desk_id_kind_key"), ["desk_id", "kind", "key"])
    _turn_messages_away_or_back()


def _turn_messages_away_or_back() -> None:
    """SQLite drops a constraint only by rebuilding its table, which would delete the messages that point to it."""
    if op.get_bind().dialect.name == "sqlite":
        op.execute("PRAGMA defer_foreign_keys = ON")
        op.execute("UPDATE outbox SET digest_id = -digest_id")
