"""Records which shares may bring an alert, and which polls are extra ones for desks with alerts."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("shares", sa.Column("breaking", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("sources", sa.Column("extra_until", sa.DateTime()))
