"""Queues the messages to post. Each change of state is conditional on the last, so two processes never both win.

waiting -> sending -> reacting (posted, its emoji still to be put in place) -> sent
                   -> waiting (certainly not posted, or safe to repeat)
                   -> unknown (may have been posted, so never sent again)
                   -> refused (the platform will never take this message)
unknown -> reacting (the platform showed that it did arrive)
waiting -> expired (its day has passed; its stories may be shown another time)
        -> withdrawn (the desk was paused, or the story muted; likewise)

A compact digest is one message, but its header and each of its stories have a row, so that a story is voted on, muted
and recalled like any other. These rows are `listed`: the header is what is sent, and its stories change state with it.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, exists, func, literal, or_, select, true

from core.domain.chat import Content, Header, Message, Place, StoryCard, UnconfirmedPost
from core.domain.delivery import Outgoing
from core.domain.digest import DIGEST_KINDS, EditionKind
from core.store.database import AnyRow
from core.store.desk import desks as desk_store
from core.store.posts import message_json
from core.store.schema import desks, digests, outbox, shown, stories, subscriptions

UNPOSTED = ("waiting", "sending")
IS_MESSAGE = ~outbox.c.listed | outbox.c.story_id.is_(None)

_NOT_GIVEN_UP = outbox.c.state.not_in(["expired", "withdrawn"])
_IN_DIGEST = exists().where(digests.c.id == outbox.c.digest_id, digests.c.kind.in_(DIGEST_KINDS))
_header = outbox.alias("header")
# A threaded story hangs from its digest's header, which is then the digest's one message outside the thread.
_THREAD = (
    select(_header.c.message_id)
    .where(outbox.c.in_thread, _header.c.digest_id == outbox.c.digest_id, ~_header.c.in_thread)
    .correlate(outbox)
    .scalar_subquery()
)
_FOLLOWS = exists().where(_header.c.digest_id == outbox.c.digest_id, _header.c.id < outbox.c.id).correlate(outbox)
_OUTGOING = (
    select(*outbox.c["id", "digest_id", "content", "attempts", "not_before", "uncertain_since", "message_id"])
    .add_columns((outbox.c.listed | (digests.c.kind == EditionKind.RECAP)).label("whole"))
    .add_columns(*digests.c["created_at", "expires_at"], _THREAD.label("thread"), _FOLLOWS.label("silent"))
    .join_from(outbox, digests)
    .where(IS_MESSAGE)
)
_UNCONFIRMED = (
    _OUTGOING.add_columns(*desks.c["platform", "workspace", "channel"])
    .join(desks, desks.c.id == outbox.c.desk_id)
    .where(outbox.c.state.in_([*UNPOSTED, "unknown"]))
    .where(outbox.c.uncertain_since.is_not(None), outbox.c.story_id.is_not(None) | outbox.c.listed)
    .order_by(outbox.c.id.desc())
)


@dataclass(frozen=True)
class AwaitingEmoji:
    """A posted message that the bot has yet to put its emoji on."""

    id: int
    message_id: str
    thread: str | None
    emoji: list[str]


def desks_with(connection: Connection, states: Collection[str], platforms: Collection[str], now: datetime) -> list[int]:
    having = select(outbox.c.desk_id).where(outbox.c.state.in_(states), outbox.c.not_before <= now)
    query = select(desks.c.id).where(desks.c.id.in_(having), desk_store.is_active(platforms)).order_by(desks.c.id)
    return list(connection.scalars(query))


def first_unposted(connection: Connection, desk_id: int, now: datetime) -> Outgoing | None:
    """Returns the oldest, except that what was composed ahead of its time lets everything else pass."""
    query = _OUTGOING.where(outbox.c.desk_id == desk_id, outbox.c.state.in_(UNPOSTED))
    ahead = (outbox.c.attempts == 0) & (outbox.c.not_before > now)
    row = connection.execute(query.order_by(ahead, outbox.c.id).limit(1)).first()
    if row is None:
        return None
    return Outgoing(
        id=row.id,
        digest_id=row.digest_id,
        content=content_of(connection, row),
        key=_key(row),
        thread=row.thread,
        attempts=row.attempts,
        not_before=row.not_before,
        expires_at=row.expires_at,
        uncertain_since=row.uncertain_since,
        silent=row.silent,
        whole=row.whole,
        announcement=row.message_id,
    )


def content_of(connection: Connection, row: AnyRow) -> Content:
    """Reads a row's message. A header is given the stories that its digest still has."""
    content = message_json.from_json(row.content)
    if not isinstance(content, Header):
        return content
    query = select(outbox.c.content).filter_by(digest_id=row.digest_id).where(_NOT_GIVEN_UP).order_by(outbox.c.id)
    rest = map(message_json.from_json, connection.scalars(query))
    return replace(content, stories=[each for each in rest if isinstance(each, StoryCard)])


def claim(connection: Connection, message: Outgoing, now: datetime, until: datetime) -> bool:
    """Records an attempt before it is made. Returns False if the message has changed since it was read."""
    since = message.uncertain_since or now
    changes = {"state": "sending", "attempts": message.attempts + 1, "not_before": until, "uncertain_since": since}
    return _set_if_unchanged(connection, message, changes)


def abandon(connection: Connection, message: Outgoing) -> bool:
    return _set_if_unchanged(connection, message, {"state": "unknown"})


def reopen(connection: Connection, message: Outgoing) -> None:
    """Records that no attempt so far has shown the message."""
    _set_if_unchanged(connection, message, {"state": "waiting", "uncertain_since": None})


def postpone(connection: Connection, message: Outgoing, until: datetime) -> None:
    _set_if_unchanged(connection, message, {"state": "waiting", "not_before": until})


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


def record_posted(connection: Connection, message: Outgoing, message_id: str, now: datetime) -> None:
    _set_posted(connection, message.id, message_id=message_id, thread=message.thread, sent_at=now, not_before=now)


def record_announced(connection: Connection, message: Outgoing, message_id: str, now: datetime) -> bool:
    """Returns False if the attempt's lease ran out. Votes on the message count from here on."""
    return _settle(connection, message, message_id=message_id, sent_at=now)


def record_not_posted(connection: Connection, message: Outgoing, retry_at: datetime) -> None:
    _settle(connection, message, state="waiting", not_before=retry_at, uncertain_since=message.uncertain_since)


def record_uncertain(connection: Connection, message: Outgoing, retry_at: datetime) -> None:
    _settle(connection, message, state="waiting", not_before=retry_at)


def record_refused(connection: Connection, message: Outgoing) -> None:
    _settle(connection, message, state="refused")


def count_abandoned(connection: Connection, digest_id: int) -> int:
    abandoned = select(func.count()).select_from(outbox).filter_by(digest_id=digest_id, state="unknown")
    return connection.execute(abandoned.where(IS_MESSAGE)).scalar_one()


def unconfirmed_in(connection: Connection, place: Place) -> list[UnconfirmedPost]:
    # A Discord thread reports itself as the channel, and has the id of the header that it hangs from.
    here = or_(desks.c.channel == place.channel, literal(place.channel) == _THREAD)
    query = _UNCONFIRMED.where(desks.c.platform == place.platform, desks.c.workspace == place.workspace, here)
    return [_unconfirmed(connection, row) for row in connection.execute(query).all()]


def unconfirmed_since(connection: Connection, platform: str, since: datetime) -> list[UnconfirmedPost]:
    query = _UNCONFIRMED.where(outbox.c.uncertain_since >= since, desk_store.is_active([platform]))
    return [_unconfirmed(connection, row) for row in connection.execute(query).all()]


def adopt(connection: Connection, post: UnconfirmedPost, message_id: str, now: datetime) -> None:
    """Records that an unconfirmed post did arrive, as this message."""
    _set_posted(connection, post.id, message_id=message_id, thread=post.thread, sent_at=post.sent_at, not_before=now)


def hurry(connection: Connection, desk_id: int, now: datetime) -> bool:
    """Makes a waiting digest due at once. Returns True if any of one is unposted."""
    waiting = outbox.update().filter_by(desk_id=desk_id, state="waiting").where(_IN_DIGEST)
    connection.execute(waiting.values(not_before=now))
    return has_unposted(connection, desk_id)


def has_unposted(connection: Connection, desk_id: int) -> bool:
    """Tells whether any of a digest is unposted. Alerts and recaps do not count."""
    unposted = select(outbox.c.id).filter_by(desk_id=desk_id).where(outbox.c.state.in_(UNPOSTED), _IN_DIGEST)
    return connection.scalar(unposted.limit(1)) is not None


def claim_telling(connection: Connection, digest_id: int) -> bool:
    """Returns True just once a digest, so that its editor gets one message and not one for each attempt."""
    untold = digests.update().filter_by(id=digest_id, editor_told=False)
    return connection.execute(untold.values(editor_told=True)).rowcount == 1


def release_telling(connection: Connection, digest_id: int) -> None:
    connection.execute(digests.update().filter_by(id=digest_id).values(editor_told=False))


def next_to_react(connection: Connection, desk_id: int) -> AwaitingEmoji | None:
    """Takes no lock, since adding an emoji twice does no harm."""
    query = select(*outbox.c["id", "message_id", "thread", "emoji_to_add"]).filter_by(desk_id=desk_id, state="reacting")
    row = connection.execute(query.order_by(outbox.c.id).limit(1)).first()
    return AwaitingEmoji(*row) if row else None


def record_reacted(connection: Connection, outbox_id: int) -> None:
    connection.execute(outbox.update().filter_by(id=outbox_id).values(state="sent"))


def _give_up(connection: Connection, desk_id: int, state: str, picked: ColumnElement[bool]) -> None:
    """Drops only what was certainly never sent. Its stories, and a header's word on a source, may come again."""
    unsent = outbox.update().filter_by(desk_id=desk_id, state="waiting", uncertain_since=None).where(picked)
    given_up = unsent.values(state=state, message_id=None, sent_at=None)  # It may have been announced.
    if rows := connection.execute(given_up.returning(outbox.c.id, outbox.c.story_id)).all():
        connection.execute(shown.delete().where(shown.c.outbox_id.in_([row.id for row in rows])))
    if any(row.story_id is None for row in rows):
        connection.execute(subscriptions.update().filter_by(desk_id=desk_id).values(told=""))


def _key(row: AnyRow) -> str:
    # The time keeps keys apart when a restored database hands out the same row numbers again.
    return f"{row.id:x}-{int(row.created_at.timestamp()):x}"


def _unconfirmed(connection: Connection, row: AnyRow) -> UnconfirmedPost:
    content = content_of(connection, row)
    assert not isinstance(content, Message)
    place = Place(row.platform, row.workspace, row.channel)
    return UnconfirmedPost(row.id, place, content, _key(row), row.thread, row.uncertain_since)


def _set_posted(connection: Connection, outbox_id: int, **columns: Any) -> None:
    row = connection.execute(select(*outbox.c["emoji_to_add", "listed"]).filter_by(id=outbox_id)).one()
    _change(
        connection, outbox_id, true(), columns | {"state": "reacting" if row.emoji_to_add or row.listed else "sent"}
    )


def _set_if_unchanged(connection: Connection, message: Outgoing, changes: dict[str, Any]) -> bool:
    unchanged = (outbox.c.attempts == message.attempts) & (outbox.c.not_before == message.not_before)
    return _change(connection, message.id, unchanged & outbox.c.state.in_(UNPOSTED), changes)


def _settle(connection: Connection, message: Outgoing, **changes: Any) -> bool:
    """Records how the attempt that claimed `message` went, unless its lease ran out and another has begun."""
    return _change(
        connection, message.id, (outbox.c.state == "sending") & (outbox.c.attempts == message.attempts + 1), changes
    )


def _change(connection: Connection, outbox_id: int, condition: ColumnElement[bool], changes: dict[str, Any]) -> bool:
    """Changes a message, with any stories listed in it, if it meets the condition."""
    update = outbox.update().values(changes)
    own = update.filter_by(id=outbox_id).where(condition)
    row = connection.execute(own.returning(outbox.c.digest_id, outbox.c.listed)).first()
    if row and row.listed:
        connection.execute(update.filter_by(digest_id=row.digest_id, listed=True).where(_NOT_GIVEN_UP))
    return row is not None
