"""Records a digest, whole and once, before any of it is sent; and recalls what a desk has been shown."""

from collections.abc import Collection
from dataclasses import astuple
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, exists, func, or_, select

from core.domain.chat import PostedDigest, StoryCard
from core.domain.desk import Desk
from core.domain.digest import Edition, Post, Track
from core.store import message_json, sources
from core.store.database import AnyRow, in_chunks
from core.store.schema import desks, digests, outbox, shown, stories
from core.store.stories import link_hash

SHORTEST_LIFE = timedelta(hours=2)  # so that a digest composed just before midnight still gets its retries


def latest_id(connection: Connection, desk_id: int) -> int | None:
    return connection.scalar(select(func.max(digests.c.id)).filter_by(desk_id=desk_id))


def record(
    connection: Connection, desk: Desk, edition: Edition, after: int | None, post_at: datetime | None = None
) -> bool:
    """False, and nothing written, if the desk has had a digest since `after`: the two might have stories in common."""
    locked = connection.execute(select(desks.c.last_date).filter_by(id=desk.id).with_for_update()).one()
    if latest_id(connection, desk.id) != after:
        return False
    if edition.scheduled:
        if edition.local_date <= (locked.last_date or date.min):
            return False
        connection.execute(desks.update().filter_by(id=desk.id).values(last_date=edition.local_date))
    now = edition.covers_until
    digest = digests.insert().values(
        desk_id=desk.id,
        local_date=edition.local_date,
        edition=0 if edition.scheduled else extra_editions(connection, desk.id, edition.local_date) + 1,
        created_at=now,
        expires_at=max(desk.schedule.end_of(edition.local_date), now + SHORTEST_LIFE),
        considered=edition.considered,
        mutes=list(edition.mutes),
    )
    digest_id = connection.scalar(digest.returning(digests.c.id))
    common = {"desk_id": desk.id, "digest_id": digest_id, "not_before": post_at or now}
    messages = [
        common | _message(post) | {"in_thread": desk.preferences.threaded and place > 0}
        for place, post in enumerate(edition.posts)
    ]
    outbox_ids = connection.scalars(outbox.insert().returning(outbox.c.id, sort_by_parameter_order=True), messages)
    tellings = [
        {
            "desk_id": desk.id,
            "outbox_id": outbox_id,
            "story_id": telling.id,
            "link_hash": link_hash(telling.link_key),
            "link_key": telling.link_key,
            "headline": telling.headline,
            "source_ids": sorted({share.source_id for share in telling.shares}),
            "dated_at": telling.dated_at,
            "shown_at": now,
        }
        for outbox_id, post in zip(outbox_ids.all(), edition.posts, strict=True)
        for story in filter(None, [post.story, *post.also_shows])
        for telling in (story, *story.merged)
    ]
    if tellings:
        connection.execute(shown.insert(), tellings)
    sources.record_told(connection, desk.id, edition.told)
    return True


def extra_editions(connection: Connection, desk_id: int, day: date) -> int:
    return connection.scalar(select(func.max(digests.c.edition)).filter_by(desk_id=desk_id, local_date=day)) or 0


def track(connection: Connection, desk_id: int, before: int | None = None) -> Track:
    """`before` is a digest's id."""

    def has(*states: str) -> Any:
        mine = select(func.count()).where(outbox.c.digest_id == digests.c.id)
        return mine.where(outbox.c.state.in_(states)).scalar_subquery()

    # One that was taken back before any of it went out covered nothing, and was not missed either.
    counts = or_(has("withdrawn") == 0, has("expired", "reacting", "sent", "unknown") > 0)
    newest_first = select(digests.c.created_at).filter_by(desk_id=desk_id).where(counts).order_by(digests.c.id.desc())
    newest_first = newest_first.where(digests.c.id < before) if before else newest_first
    last_edition_at = connection.scalar(newest_first.where(has("expired") == 0).limit(1))
    scheduled = newest_first.add_columns(digests.c.local_date, has("expired"), has("unknown", "refused"))
    undelivered: list[date] = []
    for created_at, day, expired, unconfirmed in connection.execute(scheduled.where(digests.c.edition == 0).limit(31)):
        if not expired:
            return Track(created_at, undelivered, 0 if undelivered else unconfirmed, last_edition_at)
        undelivered.insert(0, day)
    return Track(None, undelivered, 0, last_edition_at)


def first_after(connection: Connection, desk_id: int, moment: datetime) -> AnyRow | None:
    query = select(digests).filter_by(desk_id=desk_id, edition=0).where(digests.c.created_at >= moment)
    return connection.execute(query.order_by(digests.c.id).limit(1)).first()


def shown_before(connection: Connection, desk_id: int, since: datetime, link_keys: Collection[str]) -> list[AnyRow]:
    """What the desk was shown since then, and whatever it was ever shown under one of these links."""
    query = (
        select(shown, *stories.c["url", "domain", "encoder", "english", "vector"], *outbox.c["state", "content"])
        .select_from(shown.outerjoin(stories).outerjoin(outbox, outbox.c.id == shown.c.outbox_id))
        .where(shown.c.desk_id == desk_id)
    )
    found = list(connection.execute(query.where(shown.c.shown_at >= since)))
    for hashes in in_chunks([link_hash(key) for key in link_keys]):
        found += connection.execute(query.where(shown.c.link_hash.in_(hashes), shown.c.shown_at < since))
    return found


def latest_messages(connection: Connection, desk_id: int) -> list[AnyRow]:
    """Those of the latest digest that had a story."""
    with_story = exists().where(outbox.c.digest_id == digests.c.id, outbox.c.story_id.is_not(None))
    latest = connection.scalar(select(func.max(digests.c.id)).where(digests.c.desk_id == desk_id, with_story))
    delivered = or_(outbox.c.state == "sent", outbox.c.state == "reacting")
    return list(connection.execute(select(outbox).filter_by(digest_id=latest).where(delivered).order_by(outbox.c.id)))


def latest_posted(connection: Connection, desk: Desk) -> PostedDigest:
    messages = {row.message_id: message_json.from_json(row.content) for row in latest_messages(connection, desk.id)}
    return PostedDigest(messages, desk.preferences.meanings)


def _message(post: Post) -> dict[str, Any]:
    story = post.story
    return {
        "content": message_json.to_json(post.content),
        "state": "waiting",
        "emoji_to_add": list(post.emoji),
        "story_id": story and story.id,
        "dated_at": story and story.dated_at,
        "shares": story and [astuple(share) for share in story.shares],
        "position": post.content.position if isinstance(post.content, StoryCard) else None,
        "score": post.score,
        "slot": post.slot,
        "company": post.company,
        "label": post.label,
    }
