"""Stores a story's significance, profile, authors and discussion, who shared a shown one, and a digest's cut."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("stories", sa.Column("authors", sa.Text(), nullable=False, server_default=""))
    op.add_column("stories", sa.Column("discussion", sa.Text(), nullable=False, server_default=""))
    op.add_column("stories", sa.Column("significance", sa.Float()))
    op.add_column("stories", sa.Column("profile", sa.LargeBinary()))
    op.add_column("digests", sa.Column("ranked_ids", sa.JSON()))
    op.add_column("mentions", sa.Column("outdated", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.drop_column("mentions", "confidence")
    op.add_column("shown", sa.Column("by_member", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("shown", sa.Column("typed", sa.Boolean(), nullable=False, server_default=sa.false()))

    # A desk has one source for its members' shares, so a story that only they brought lists just that one.
    op.execute(
        "UPDATE shown SET by_member = TRUE WHERE CAST(source_ids AS TEXT) IN "
        "(SELECT '[' || CAST(id AS TEXT) || ']' FROM sources WHERE kind = 'colleagues')"
    )
