"""Stores a sketch of each story for search, and what members follow."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

Id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("stories", sa.Column("sketch", sa.LargeBinary()))
    op.create_table(
        "follows",
        sa.Column("desk_id", Id, sa.ForeignKey("desks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("voter", sa.Text(), primary_key=True),
        sa.Column("text", sa.Text(), primary_key=True),
        sa.Column("member", sa.Text(), nullable=False),
        sa.Column("covered_until", sa.DateTime(), nullable=False),
        sa.Column("quiet_until", sa.DateTime(), nullable=False),
    )
