"""Makes room, in each source's memory of its entries, for an entry's words, id and date."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_OLD_MARK_BYTES = 8
_UNKNOWN = bytes(12)


def upgrade() -> None:
    connection = op.get_bind()
    sources = sa.table("sources", sa.column("id", sa.BigInteger), sa.column("remembered", sa.LargeBinary))
    for source_id in connection.scalars(sa.select(sources.c.id)).all():
        is_this = sources.c.id == source_id
        old = connection.execute(sa.select(sources.c.remembered).where(is_this)).scalar_one()
        marks = (old[start : start + _OLD_MARK_BYTES] + _UNKNOWN for start in range(0, len(old), _OLD_MARK_BYTES))
        connection.execute(sources.update().where(is_this).values(remembered=b"".join(marks)))
