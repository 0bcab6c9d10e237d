"""Lets an interest be a dislike, and records the pages that were fetched for a desk."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("interests", sa.Column("disliked", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "pages",
        sa.Column("desk_id", _ID, sa.ForeignKey("desks.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("story_id", _ID, sa.ForeignKey("stories.id", ondelete="CASCADE"), primary_key=True, index=True),
        sa.Column("fuller_id", _ID, sa.ForeignKey("stories.id", ondelete="CASCADE"), index=True),
    )
