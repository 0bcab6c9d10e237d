"""The queue of messages to post. Each change of state is conditional on the last, so two processes never both win.

waiting -> sending -> reacting (posted, its emoji still to be put in place) -> sent
                   -> waiting (certainly not posted, or safe to repeat)
                   -> unknown (may have been posted, so never sent again)
                   -> refused (the platform will never take this message)
waiting -> expired (its day has passed; its stories may be shown another time)
        -> withdrawn (the desk was paused, or the story muted; likewise)
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, true

from core.domain.chat import Message, StoryCard
from core.store import desks as desk_store
from core.store import message_json
from core.store.database import AnyRow
from core.store.schema import desks, digests, outbox, shown, stories, subscriptions

LEASE = timedelta(seconds=45)
UNPOSTED = ("waiting", "sending")


@dataclass(frozen=True)
class Claim:
    id: int
    digest_id: int
    attempt: int
    content: Message | StoryCard
    key: str
    thread: str | None
    has_emoji: bool
    uncertain_since: datetime | None  # from earlier attempts
    at: datetime


@dataclass(frozen=True)
class EmojiClaim:
    id: int
    message_id: str
    thread: str | None
    emoji: list[str]


def desks_with(connection: Connection, states: Collection[str], platforms: Collection[str], now: datetime) -> list[int]:
    having = select(outbox.c.desk_id).where(outbox.c.state.in_(states), outbox.c.not_before <= now)
    query = select(desks.c.id).where(desks.c.id.in_(having), desk_store.is_active(platforms)).order_by(desks.c.id)
    return list(connection.scalars(query))


def claim_next(
    connection: Connection, desk_id: int, repeat_window: timedelta, now: datetime
) -> Claim | datetime | None:
    """The desk's first unposted message, or when to ask for it again. Later ones wait, to keep a digest in order."""
    first = (
        select(outbox, digests.c.expires_at, digests.c.created_at)
        .join(digests)
        .where(outbox.c.desk_id == desk_id, outbox.c.state.in_(UNPOSTED))
        .order_by(outbox.c.id)
        .limit(1)
        .with_for_update(of=outbox)
    )
    while row := connection.execute(first).first():
        if row.not_before > now:
            return row.not_before
        if row.uncertain_since and now - row.uncertain_since >= repeat_window:
            _set(connection, row.id, state="unknown")
        elif row.expires_at <= now and not row.uncertain_since:
            expire(connection, desk_id, now)
        else:
            attempt = row.attempts + 1
            changes = {"attempts": attempt, "not_before": now + LEASE, "uncertain_since": row.uncertain_since or now}
            _set(connection, row.id, state="sending", **changes)
            header = select(outbox.c.message_id).filter_by(digest_id=row.digest_id, in_thread=False)
            return Claim(
                id=row.id,
                digest_id=row.digest_id,
                attempt=attempt,
                content=message_json.from_json(row.content),
                # The time keeps keys apart when a restored database hands out the same row numbers again.
                key=f"{row.id:x}-{int(row.created_at.timestamp()):x}",
                thread=connection.scalar(header) if row.in_thread else None,
                has_emoji=bool(row.emoji_to_add),
                uncertain_since=row.uncertain_since,
                at=now,
            )
    return None


def expire(connection: Connection, desk_id: int, now: datetime) -> None:
    """Gives up the messages whose day has passed."""
    past = select(digests.c.id).where(digests.c.desk_id == desk_id, digests.c.expires_at <= now)
    _give_up(connection, desk_id, "expired", outbox.c.digest_id.in_(past))


def withdraw(connection: Connection, desk_id: int, wanted: Callable[[AnyRow], bool] | None = None) -> None:
    """Takes back every message that is waiting, or just those whose story `wanted` picks."""
    picked: ColumnElement[bool] = true()
    if wanted:
        waiting = select(outbox.c.id, *stories.c["headline", "summary", "url", "domain"]).join_from(outbox, stories)
        rows = connection.execute(waiting.where(outbox.c.desk_id == desk_id, outbox.c.state == "waiting"))
        picked = outbox.c.id.in_([row.id for row in rows if wanted(row)])
    _give_up(connection, desk_id, "withdrawn", picked)


def record_posted(connection: Connection, claim: Claim, message_id: str, now: datetime) -> None:
    state = "reacting" if claim.has_emoji else "sent"
    _set(connection, claim.id, state=state, message_id=message_id, thread=claim.thread, sent_at=now, not_before=now)


def record_not_posted(connection: Connection, claim: Claim, retry_at: datetime) -> None:
    _settle(connection, claim, state="waiting", not_before=retry_at, uncertain_since=claim.uncertain_since)


def record_uncertain(connection: Connection, claim: Claim, retry_at: datetime) -> None:
    _settle(connection, claim, state="waiting", not_before=retry_at)


def pause_after_loss(connection: Connection, claim: Claim) -> timedelta:
    lost = select(func.count()).select_from(outbox).filter_by(digest_id=claim.digest_id, state="unknown")
    return timedelta(seconds=min(2 * 8 ** connection.execute(lost).scalar_one(), 1800))


def record_refused(connection: Connection, claim: Claim) -> None:
    _settle(connection, claim, state="refused")


def hurry(connection: Connection, desk_id: int, now: datetime) -> bool:
    """Makes a waiting digest due at once. True if anything is unposted."""
    mine = outbox.c.desk_id == desk_id
    connection.execute(outbox.update().where(mine, outbox.c.state == "waiting").values(not_before=now))
    return has_unposted(connection, desk_id)


def has_unposted(connection: Connection, desk_id: int) -> bool:
    unposted = select(outbox.c.id).filter_by(desk_id=desk_id).where(outbox.c.state.in_(UNPOSTED))
    return connection.scalar(unposted.limit(1)) is not None


def claim_telling(connection: Connection, digest_id: int) -> bool:
    """True just once a digest, so that its editor gets one message and not one for each attempt."""
    untold = digests.update().filter_by(id=digest_id, editor_told=False)
    return connection.execute(untold.values(editor_told=True)).rowcount == 1


def release_telling(connection: Connection, digest_id: int) -> None:
    connection.execute(digests.update().filter_by(id=digest_id).values(editor_told=False))


def next_to_react(connection: Connection, desk_id: int) -> EmojiClaim | None:
    """Not locked: adding an emoji twice does no harm."""
    query = select(*outbox.c["id", "message_id", "thread", "emoji_to_add"]).filter_by(desk_id=desk_id, state="reacting")
    row = connection.execute(query.order_by(outbox.c.id).limit(1)).first()
    return EmojiClaim(*row) if row else None


def record_reacted(connection: Connection, outbox_id: int) -> None:
    _set(connection, outbox_id, state="sent")


def _give_up(connection: Connection, desk_id: int, state: str, picked: ColumnElement[bool]) -> None:
    """Only what was certainly never sent. Its stories, and a header's word on a failing source, may come again."""
    unsent = outbox.update().filter_by(desk_id=desk_id, state="waiting", uncertain_since=None).where(picked)
    if rows := connection.execute(unsent.values(state=state).returning(outbox.c.id, outbox.c.story_id)).all():
        connection.execute(shown.delete().where(shown.c.outbox_id.in_([row.id for row in rows])))
    if any(row.story_id is None for row in rows):
        connection.execute(subscriptions.update().filter_by(desk_id=desk_id).values(told=""))


def _settle(connection: Connection, claim: Claim, **changes: Any) -> None:
    connection.execute(outbox.update().filter_by(id=claim.id, state="sending", attempts=claim.attempt).values(changes))


def _set(connection: Connection, outbox_id: int, **changes: Any) -> None:
    connection.execute(outbox.update().filter_by(id=outbox_id).values(changes))
