"""Keeps each voter's emoji on each story, with the time that it last changed. The later change wins, in any order."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, and_, exists, or_, select

from core.domain.chat import Place
from core.domain.emoji import LIKED_BY_NUMBER, number_emoji, plain_emoji
from core.domain.story import Share, Story
from core.store.database import AnyRow, upsert
from core.store.desk import desks as desk_store
from core.store.desk import follows
from core.store.news import member_shares
from core.store.news import stories as story_store
from core.store.parameters import DESK, SINCE
from core.store.posts import message_json
from core.store.schema import desks, forgotten, outbox, reactions

PAGE = 1000


@dataclass(frozen=True)
class Posted:
    """A story and its message, which in a compact digest it shares with others."""

    id: int
    desk_id: int
    place: Place
    message_id: str
    thread: str | None
    sent_at: datetime
    number: str | None  # the emoji that it has in a compact digest

    def stored_as(self, emoji: str) -> str | None:
        """Returns what an emoji on the message is for this story, or None if it is not about this story."""
        if self.number is None:
            return emoji
        return LIKED_BY_NUMBER if plain_emoji(emoji) == plain_emoji(self.number) else None


@dataclass(frozen=True)
class Reacted:
    """A story that a desk was shown, with each voter's emoji on it now."""

    story: Story
    sent_at: datetime
    slot: str
    company: str | None
    label: str | None
    emoji: Mapping[str, list[str]]  # by voter
    changed_at: Mapping[str, datetime]


_POSTED = (
    select(*outbox.c["id", "desk_id", "message_id", "thread", "sent_at", "listed", "position"])
    .add_columns(*desks.c["platform", "workspace", "channel"])
    .join(desks)
    .where(outbox.c.story_id.is_not(None))
)
_PRESENT = and_(reactions.c.outbox_id == outbox.c.id, reactions.c.present)
_REACTIONS = (
    select(*reactions.c["outbox_id", "voter", "emoji", "at"])
    .where(_PRESENT, outbox.c.desk_id == DESK)
    .order_by(reactions.c.at)
)
_HISTORY = (
    select(*outbox.c["id", "story_id", "dated_at", "shares", "sent_at", "slot", "company", "label"])
    .where(outbox.c.desk_id == DESK, outbox.c.story_id.is_not(None))
    .where(exists().where(_PRESENT) | (outbox.c.sent_at >= SINCE))  # Nothing is later than null.
    .order_by(outbox.c.id)
)


def find_posted(connection: Connection, place: Place, message_id: str) -> list[Posted]:
    """Returns the stories in a message."""
    # Slack's ids are unique only within a channel; a Discord thread reports itself as the channel.
    here = or_(desks.c.channel == place.channel, outbox.c.thread == place.channel)
    query = _POSTED.where(outbox.c.message_id == message_id, desks.c.platform == place.platform, here)
    return [_posted(row) for row in connection.execute(query)]


def posted_since(connection: Connection, platform: str, since: datetime, before: int | None) -> list[Posted]:
    """Returns a page of posted stories, the newest first. `before` is the last id of the page before."""
    query = _POSTED.where(outbox.c.sent_at >= since, desk_store.is_active([platform]))
    page = query.where(outbox.c.id < before) if before else query
    return [_posted(row) for row in connection.execute(page.order_by(outbox.c.id.desc()).limit(PAGE))]


def present_on(connection: Connection, posted: Posted) -> set[tuple[str, str]]:
    """Returns the (voter, emoji) pairs that are on a message."""
    query = select(reactions.c.voter, reactions.c.emoji).filter_by(outbox_id=posted.id, present=True)
    return {(voter, emoji) for voter, emoji in connection.execute(query)}


def erased_at(connection: Connection, desk_id: int, voter: str) -> datetime | None:
    """Returns when a voter last asked to be forgotten."""
    return connection.scalar(select(forgotten.c.at).filter_by(desk_id=desk_id, voter=voter))


def record(connection: Connection, posted: Posted, voter: str, emoji: str, present: bool, at: datetime) -> None:
    insert = upsert(connection, reactions).values(outbox_id=posted.id, voter=voter, emoji=emoji, present=present, at=at)
    # Of two changes at one instant, the removal wins, whichever arrives first.
    earlier = reactions.c.at < at if present else reactions.c.at <= at
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=["outbox_id", "voter", "emoji"], set_={"present": present, "at": at}, where=earlier
        )
    )


def clear(connection: Connection, posted: Posted, emoji: str | None, at: datetime) -> None:
    """Takes one emoji off a message, or all of them."""
    cleared = reactions.update().filter_by(outbox_id=posted.id)
    if emoji is not None:
        cleared = cleared.filter_by(emoji=posted.stored_as(emoji))
    connection.execute(cleared.where(reactions.c.at <= at).values(present=False, at=at))


def forget(connection: Connection, place: Place, voter: str, now: datetime) -> int:
    """Erases a member from every desk of their workspace. Returns on how many stories they had reacted."""
    mine = reactions.c.voter == voter
    count = len(connection.execute(select(reactions.c.outbox_id).where(mine, reactions.c.present).distinct()).all())
    connection.execute(reactions.delete().where(mine))
    desk_ids = connection.scalars(
        select(desks.c.id).filter_by(platform=place.platform, workspace=place.workspace)
    ).all()
    member_shares.forget(connection, desk_ids, voter)
    follows.forget(connection, voter)
    for desk_id in desk_ids:
        insert = upsert(connection, forgotten).values(desk_id=desk_id, voter=voter, at=now)
        connection.execute(insert.on_conflict_do_update(index_elements=["desk_id", "voter"], set_={"at": now}))
    return count


def history(
    connection: Connection, desk_id: int, unreacted_since: datetime | None = None, reader: str = ""
) -> list[Reacted]:
    """Every story with a reaction, oldest first; and those without one, if posted since `unreacted_since`."""
    emoji: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    changed_at: dict[int, dict[str, datetime]] = defaultdict(dict)
    for outbox_id, voter, one, at in connection.execute(_REACTIONS, {"desk": desk_id}).all():
        emoji[outbox_id][voter].append(one)
        changed_at[outbox_id][voter] = at

    messages = connection.execute(_HISTORY, {"desk": desk_id, "since": unreacted_since}).all()
    found = story_store.without_shares(connection, desk_id, {message.story_id for message in messages}, reader)
    titles = story_store.source_titles(connection, desk_id)
    return [
        Reacted(
            replace(
                found[story_id], dated_at=dated_at, shares=_retitled(message_json.shares_from_json(shared), titles)
            ),
            sent_at,
            slot,
            company,
            label,
            emoji[outbox_id],
            changed_at[outbox_id],
        )
        for outbox_id, story_id, dated_at, shared, sent_at, slot, company, label in messages
    ]


def _retitled(shared: tuple[Share, ...], titles: Mapping[int, str]) -> tuple[Share, ...]:
    """A taste knows a source by its title, so old votes take today's."""
    return tuple(replace(share, source=titles.get(share.source_id, share.source)) for share in shared)


def _posted(row: AnyRow) -> Posted:
    place = Place(row.platform, row.workspace, row.channel)
    number = number_emoji(row.position) if row.listed else None
    return Posted(row.id, row.desk_id, place, row.message_id, row.thread, row.sent_at, number)
