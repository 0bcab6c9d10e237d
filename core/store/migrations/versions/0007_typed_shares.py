"""Records whether a member typed a shared link's headline."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("shares", sa.Column("typed", sa.Boolean(), nullable=False, server_default=sa.false()))
    # A typed headline came without a summary. So did a few pages' own, but the mark is the safer mistake.
    op.execute(
        "UPDATE shares SET typed = TRUE WHERE source_id IN (SELECT id FROM sources WHERE kind = 'colleagues') "
        "AND story_id IN (SELECT id FROM stories WHERE summary = '')"
    )
    op.execute(
        "UPDATE shown SET typed = TRUE WHERE by_member AND story_id IN (SELECT story_id FROM shares WHERE typed)"
    )
