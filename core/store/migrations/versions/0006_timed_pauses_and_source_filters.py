"""Adds a pause's end and the filters on one source, and drops the empty mute that `mute *` once stored."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("desks", sa.Column("paused_until", sa.DateTime()))
    op.create_table(
        "source_filters",
        sa.Column("desk_id", Id, nullable=False),
        sa.Column("source_id", Id, nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
        sa.Column("is_required", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["desk_id", "source_id"],
            ["subscriptions.desk_id", "subscriptions.source_id"],
            name=op.f("fk_source_filters_desk_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("desk_id", "source_id", "words", name=op.f("pk_source_filters")),
    )
    op.execute("DELETE FROM mutes WHERE text = ''")
