"""Lets a desk's stories be listed from the index of shares alone."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.drop_index("ix_shares_source_id_seen_at", "shares")
    columns = ["source_id", "seen_at", "only_for", "dated_at", "story_id"]
    op.create_index("ix_shares_source_id_seen_at", "shares", columns)
