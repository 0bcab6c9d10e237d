"""Takes what the channels have seen since a backup across its restore: nothing repeats, and votes on it count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Connection, Table, func, select

from core.store.database import in_chunks, upsert
from core.store.posts.outbox import UNPOSTED
from core.store.schema import desks, digests, outbox, reactions, shown, stories

Record = dict[str, Any]

_EDITIONS = select(digests.c.id, *desks.c["platform", "workspace", "channel"], *digests.c["kind", "key"])


@dataclass(frozen=True)
class Later:
    """Holds rows of the store that is being replaced, under its own ids."""

    digests: list[Record]
    messages: list[Record]
    stories: list[Record]
    reactions: list[Record]
    shown: list[Record]


def read_later(live: Connection, backup: Connection) -> Later:
    editions = _EDITIONS.join_from(digests, desks)
    unfinished = digests.c.id.in_(select(outbox.c.digest_id).where(outbox.c.state.in_(UNPOSTED)))
    backed_up = {row[1:] for row in backup.execute(editions.where(~unfinished))}
    digest_ids = [row.id for row in live.execute(editions) if row[1:] not in backed_up]
    messages = _records(live, outbox.c.digest_id, digest_ids)
    last_shown = backup.scalar(select(func.max(shown.c.shown_at)))
    shown_ids = live.scalars(select(shown.c.id).where(*([shown.c.shown_at > last_shown] if last_shown else []))).all()
    later_shown = _records(live, shown.c.id, shown_ids)
    return Later(
        _records(live, digests.c.id, digest_ids),
        messages,
        _records(live, stories.c.id, {row["story_id"] for row in [*messages, *later_shown]} - {None}),
        _records(live, reactions.c.outbox_id, [message["id"] for message in messages]),
        later_shown,
    )


def write_later(connection: Connection, later: Later, desk_ids: Mapping[int, int]) -> None:
    """Writes the rows under new ids, since the backup may be another installation's. `desk_ids` maps old to new."""
    story_ids = {}
    for story in later.stories:
        connection.execute(upsert(connection, stories).values(_without_id(story)).on_conflict_do_nothing())
        story_ids[story["id"]] = connection.scalar(select(stories.c.id).filter_by(fingerprint=story["fingerprint"]))
    digest_ids = {}
    for digest in later.digests:
        if desk_id := desk_ids.get(digest["desk_id"]):
            same = {"desk_id": desk_id, "kind": digest["kind"], "key": digest["key"]}
            connection.execute(digests.delete().filter_by(**same))  # as it was in mid-posting
            digest_ids[digest["id"]] = _insert(connection, digests, digest | same)
    message_ids = {}
    for message in later.messages:
        if digest_id := digest_ids.get(message["digest_id"]):
            story_id = story_ids.get(message["story_id"])
            owners = {"desk_id": desk_ids[message["desk_id"]], "digest_id": digest_id, "story_id": story_id}
            # A new id means a new nonce, so nothing that may have arrived can be sent again.
            in_doubt = message["state"] in UNPOSTED and message["uncertain_since"]
            state = {"state": "unknown" if in_doubt else message["state"]}
            message_ids[message["id"]] = _insert(connection, outbox, message | owners | state)
    for reaction in later.reactions:
        if message_id := message_ids.get(reaction["outbox_id"]):
            connection.execute(reactions.insert(), reaction | {"outbox_id": message_id})
    for row in later.shown:
        if desk_id := desk_ids.get(row["desk_id"]):
            links = {"outbox_id": message_ids.get(row["outbox_id"]), "story_id": story_ids.get(row["story_id"])}
            _insert(connection, shown, row | links | {"desk_id": desk_id})


def _records(connection: Connection, column: Column[Any], values: Collection[Any]) -> list[Record]:
    queries = (select(column.table).where(column.in_(some)) for some in in_chunks(sorted(values)))
    ordered = (query.order_by(*column.table.primary_key) for query in queries)
    return [dict(row) for query in ordered for row in connection.execute(query).mappings()]


def _insert(connection: Connection, table: Table, record: Record) -> Any:
    return connection.scalar(table.insert().returning(table.c.id), _without_id(record))


def _without_id(record: Record) -> Record:
    return {name: value for name, value in record.items() if name != "id"}
