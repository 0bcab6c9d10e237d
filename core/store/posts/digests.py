"""Records whatever a desk is to be sent, whole and once, before any of it goes out, and says how it fared.

To post something once, record an `Edition` under a kind and a key, and then call `courier.deliver(desk.id)`:

    after = latest_id(connection, desk.id)  # Read this before choosing the stories.
    alert = Edition(EditionKind.ALERT, key, today, now, [Post(card, story, emoji=thumbs)], expires_at=now + life)
    recorded = record(connection, desk, alert, after)

A post with a `story` takes votes, and it and its `also_shows` count as shown. Only scheduled editions count as missed
or move the window that a digest covers, and nothing that is due waits behind one that was composed ahead.
"""

import sys
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import BigInteger, ColumnElement, Connection, bindparam, func, or_, select

from core.domain.chat import Header, PostedDigest, StoryCard
from core.domain.desk import Desk
from core.domain.digest import DIGEST_KINDS, Edition, EditionKind, Post, Track
from core.domain.mutes import Mute
from core.domain.schedule import MOST_EDITIONS
from core.store.database import upsert
from core.store.news import sources
from core.store.parameters import DESK
from core.store.posts import message_json, shown
from core.store.posts.outbox import IS_MESSAGE, content_of
from core.store.schema import desks, digests, outbox

SHORTEST_LIFE = timedelta(hours=2)  # so that a digest composed just before midnight still gets its retries


class PastDigest(NamedTuple):
    local_date: date
    considered: int
    mutes: Sequence[Mute]
    ranked_ids: Sequence[int] | None  # if some stories had to be cut


def latest_id(connection: Connection, desk_id: int) -> int | None:
    return connection.scalar(select(func.max(digests.c.id)).filter_by(desk_id=desk_id))


def record(
    connection: Connection, desk: Desk, edition: Edition, after: int | None, post_at: datetime | None = None
) -> bool:
    """Returns False if the key is taken, or the desk has had an edition since `after`, perhaps of the same stories."""
    last_slot = connection.scalar(select(desks.c.last_slot).filter_by(id=desk.id).with_for_update())
    if latest_id(connection, desk.id) != after:
        return False
    key, now = edition.key or uuid4().hex, edition.covers_until
    if edition.kind == EditionKind.SCHEDULED:
        if key <= (last_slot or ""):
            return False
        connection.execute(desks.update().filter_by(id=desk.id).values(last_slot=key))
    digest = upsert(connection, digests).values(
        desk_id=desk.id,
        kind=edition.kind,
        key=key,
        local_date=edition.local_date,
        created_at=now,
        expires_at=edition.expires_at or max(desk.schedule.end_of(edition.local_date), now + SHORTEST_LIFE),
        considered=edition.considered,
        mutes=list(edition.mutes),
        ranked_ids=edition.ranked_ids,
    )
    digest_id = connection.scalar(digest.on_conflict_do_nothing().returning(digests.c.id))
    if digest_id is None:
        return False
    first = edition.posts[0].content
    compact = isinstance(first, Header) and first.compact
    threaded = desk.preferences.threaded and edition.kind in DIGEST_KINDS and not compact
    common = {"desk_id": desk.id, "digest_id": digest_id, "not_before": post_at or now}
    messages = [
        common | _message(post) | {"in_thread": threaded and place > 0, "listed": compact and _is_listed(post)}
        for place, post in enumerate(edition.posts)
    ]
    outbox_ids = connection.scalars(outbox.insert().returning(outbox.c.id, sort_by_parameter_order=True), messages)
    events = [
        (outbox_id, event)
        for outbox_id, post in zip(outbox_ids.all(), edition.posts, strict=True)
        for event in filter(None, [post.story, *post.also_shows])
    ]
    shown.record(connection, desk.id, events, now)
    sources.record_told(connection, desk.id, edition.told)
    return True


def is_recorded(connection: Connection, desk_id: int, kind: EditionKind, key: str) -> bool:
    return connection.scalar(select(digests.c.id).filter_by(desk_id=desk_id, kind=kind, key=key)) is not None


def count_on(connection: Connection, desk_id: int, kind: EditionKind, day: date) -> int:
    query = select(func.count()).select_from(digests).filter_by(desk_id=desk_id, kind=kind, local_date=day)
    return connection.execute(query).scalar_one()


def track(connection: Connection, desk_id: int, before: int | None = None) -> Track:
    """Says how the desk's digests have fared, or those before the one whose id is `before`."""
    given = {"desk": desk_id, "next": before or sys.maxsize}
    last_edition_at = connection.scalar(_LAST_EDITION, given)
    undelivered: list[date] = []
    for created_at, day, expired, unconfirmed in connection.execute(_FATES, given):
        if not expired:
            return Track(created_at, undelivered, 0 if undelivered else unconfirmed, last_edition_at)
        undelivered.insert(0, day)
    return Track(None, undelivered, 0, last_edition_at)


def first_after(connection: Connection, desk_id: int, moment: datetime) -> PastDigest | None:
    """Returns the scheduled digest that covered this moment, if one has."""
    query = select(*digests.c[PastDigest._fields]).filter_by(desk_id=desk_id, kind=EditionKind.SCHEDULED)
    covering = query.where(digests.c.created_at >= moment, _not_taken_back(), _messages_in("expired") == 0)
    row = connection.execute(covering.order_by(digests.c.id).limit(1)).first()
    return PastDigest(*row) if row else None


def latest_posted(connection: Connection, desk: Desk) -> PostedDigest:
    query = select(*outbox.c["message_id", "digest_id", "content"]).where(_in_latest_posted(desk.id), IS_MESSAGE)
    rows = connection.execute(query.order_by(outbox.c.id)).all()
    messages = {row.message_id: content_of(connection, row) for row in rows}
    return PostedDigest(messages, desk.preferences.meanings)


def latest_card(connection: Connection, desk_id: int, position: int) -> int | None:
    """Returns the id in the outbox of the card that has this position in the latest digest."""
    return connection.scalar(select(outbox.c.id).where(_in_latest_posted(desk_id), outbox.c.position == position))


def _in_latest_posted(desk_id: int) -> ColumnElement[bool]:
    """Picks the delivered messages of the latest digest of which a story was delivered, and the last alert since."""
    delivered = outbox.c.state.in_(("sent", "reacting"))
    latest = select(func.coalesce(func.max(outbox.c.digest_id), 0)).filter_by(desk_id=desk_id).correlate(None)
    latest = latest.join_from(outbox, digests).where(outbox.c.story_id.is_not(None), delivered)
    of_digests = latest.where(digests.c.kind.in_(DIGEST_KINDS)).scalar_subquery()
    with_alerts = latest.where(digests.c.kind.in_([*DIGEST_KINDS, EditionKind.ALERT])).scalar_subquery()
    return outbox.c.digest_id.in_([of_digests, with_alerts]) & delivered


def _messages_in(*states: str) -> ColumnElement[int]:
    """Counts a digest's messages that are in one of these states."""
    messages = select(func.count()).where(outbox.c.digest_id == digests.c.id, IS_MESSAGE)
    return messages.where(outbox.c.state.in_(states)).scalar_subquery()


def _not_taken_back() -> ColumnElement[bool]:
    """A digest that was taken back before any of it went out covered nothing, and was not missed either."""
    return or_(_messages_in("withdrawn") == 0, _messages_in("expired", "reacting", "sent", "unknown") > 0)


_NEWEST_FIRST = (
    select(digests.c.created_at)
    .where(digests.c.desk_id == DESK, digests.c.id < bindparam("next", type_=BigInteger))
    .where(digests.c.kind.in_(DIGEST_KINDS), _not_taken_back())
    .order_by(digests.c.id.desc())
)
_LAST_EDITION = _NEWEST_FIRST.where(_messages_in("expired") == 0).limit(1)
_FATES = (
    _NEWEST_FIRST.add_columns(digests.c.local_date, _messages_in("expired"), _messages_in("unknown", "refused"))
    .where(digests.c.kind == EditionKind.SCHEDULED)
    .limit(31 * MOST_EDITIONS)
)


def _is_listed(post: Post) -> bool:
    return isinstance(post.content, Header | StoryCard)


def _message(post: Post) -> dict[str, Any]:
    story = post.story
    return {
        "content": message_json.to_json(post.content),
        "state": "waiting",
        "emoji_to_add": list(post.emoji),
        "story_id": story and story.id,
        "dated_at": story and story.dated_at,
        "shares": story and message_json.shares_to_json(story.shares),
        "position": post.content.position if isinstance(post.content, StoryCard) else None,
        "score": post.score,
        "slot": post.slot,
        "company": post.company,
        "label": post.label,
    }
