"""The tables as they stand today. A change here needs a migration; a test compares the two."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    false,
)


class Moment(TypeDecorator[datetime]):
    """Stored in UTC without a zone, since SQLite keeps none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def result_processor(self, dialect: Dialect, coltype: Any) -> Callable[[Any], datetime | None]:
        # In one step, since each digest reads thousands of these.
        if dialect.name == "sqlite":
            return lambda text: text and datetime.fromisoformat(f"{text}Z")
        return lambda moment: moment and moment.replace(tzinfo=UTC)


# SQLite numbers rows only in a column called INTEGER, which there has 64 bits anyway.
Id = BigInteger().with_variant(Integer, "sqlite")

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
    }
)


def _required(name: str, kind: Any, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _owner(name: str, table: str, **options: Any) -> Column[int]:
    return Column(name, Id, ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False, **options)


def _numbered(name: str, *parts: Any) -> Table:
    # Without AUTOINCREMENT, SQLite would give an erased row's number to a new one.
    return Table(name, metadata, Column("id", Id, primary_key=True), *parts, sqlite_autoincrement=True)


desks = _numbered(
    "desks",
    _required("platform", Text),
    _required("workspace", Text),
    _required("channel", Text),
    _required("contact", Text),  # the editor who hears of failures first
    _required("created_at", Moment),
    _required("post_times", JSON),
    _required("weekdays", JSON),
    _required("time_zone", Text),
    _required("owed_since", Moment),  # no digest is owed for a slot before this
    Column("last_slot", Text),  # the key of the latest scheduled edition
    _required("paused", Boolean, default=False),
    Column("paused_until", Moment),  # null for a pause with no end
    _required("preferences", JSON),
    Column("suspended_at", Moment),
    Column("tuning", JSON),
    Column("sentiment_head", LargeBinary),
    UniqueConstraint("platform", "workspace", "channel"),
)

sources = _numbered(
    "sources",
    _required("kind", Text),
    _required("key", Text, default=lambda: uuid4().hex),  # for a desk's own source, the desk's id
    _required("address", Text),  # as it was added; only desks that gave the very same one share a row
    Column("moved_to", Text),
    _required("site", Text, default=""),  # the one that last served it, after redirects
    _required("title", Text),  # for logs; a desk sees its subscription's
    _required("cursor", JSON, default=dict),
    _required("remembered", LargeBinary, default=b""),
    _required("grows_at_top", Boolean, default=False),
    Column("next_poll_at", Moment, index=True),  # null for the kinds that are never fetched
    Column("extra_until", Moment),  # the timetable's next turn, while an extra poll for alerts comes first
    Column("fetched_at", Moment),
    Column("last_story_at", Moment),
    _required("failures", Integer, default=0),
    _required("error", Text, default=""),
    UniqueConstraint("kind", "key", name="uq_sources_kind_address"),
)

subscriptions = Table(
    "subscriptions",
    metadata,
    _owner("desk_id", "desks", primary_key=True),
    _owner("source_id", "sources", primary_key=True, index=True),
    _required("added_at", Moment),
    _required("position", Id, default=0),  # orders those that were added together
    _required("title", Text),
    _required("keeps_title", Boolean, default=False),  # a pack, a name or an editor gave it, so no poll changes it
    _required("first_site", Text, default=""),
    # The desk sees the source's common shares from then on. While it is null, the desk has its own, and own memory.
    Column("shared_since", Moment),
    Column("remembered", LargeBinary),
    _required("grows_at_top", Boolean, default=False),
    _required("told", Text, default=""),  # the trouble that a header has already named
)

# A row is its content, so that desks can have it in common while learning nothing of each other.
stories = _numbered(
    "stories",
    _required("fingerprint", LargeBinary, unique=True),
    _required("link_hash", BigInteger, index=True),
    _required("link_key", Text),
    _required("url", Text),
    _required("headline", Text),
    _required("summary", Text),
    _required("domain", Text),
    _required("submitter", Text),  # on Hacker News, for the scorer
    _required("authors", Text, server_default=""),  # one a line
    _required("discussion", Text, server_default=""),
    _required("stored_at", Moment, index=True),
    _required("encoder", Text, default="", index=True),  # the identity of the reader that filled in those below
    Column("english", Boolean),
    Column("chance", Float),
    Column("significance", Float),
    Column("profile", LargeBinary),
    Column("vector", LargeBinary),
    Column("sketch", LargeBinary),  # what a search scans
)

EARLY = -1  # An extra poll found the share, so only desks with alerts see it.

shares = _numbered(
    "shares",
    _owner("story_id", "stories"),
    _owner("source_id", "sources"),
    _required("only_for", Id, default=0),  # the id of a desk that is new to the source; 0 for all; or `EARLY`
    _required("account", Text),
    _required("reshared_from", Text),
    _required("typed", Boolean, server_default=false()),  # the member who shared it wrote its headline
    _required("breaking", Boolean, server_default=false()),  # a poll found it soon after it was published
    _required("dated_at", Moment),
    _required("seen_at", Moment),
    UniqueConstraint("story_id", "source_id", "account", "only_for"),
    # With the last three, listing a desk's stories reads none of its rows, which lie scattered among all others.
    Index("ix_shares_source_id_seen_at", "source_id", "seen_at", "only_for", "dated_at", "story_id"),
)

# A row is a story whose page was fetched for a desk.
pages = Table(
    "pages",
    metadata,
    _owner("desk_id", "desks", primary_key=True),
    _owner("story_id", "stories", primary_key=True, index=True),
    Column("fuller_id", Id, ForeignKey("stories.id", ondelete="CASCADE"), index=True),  # null if it gave no summary
)

# A row is anything that is posted once: an edition of the digest, an alert or a recap.
digests = _numbered(
    "digests",
    _owner("desk_id", "desks"),
    _required("local_date", Date),
    _required("kind", Text),
    _required("key", Text),
    _required("created_at", Moment),
    _required("expires_at", Moment),
    _required("considered", Integer),
    _required("mutes", JSON),
    Column("ranked_ids", JSON),  # of the stories that were ranked, if some had to be cut
    _required("editor_told", Boolean, default=False),
    UniqueConstraint("desk_id", "kind", "key"),
)

outbox = _numbered(
    "outbox",
    _owner("desk_id", "desks", index=True),
    _owner("digest_id", "digests", index=True),
    _required("content", JSON),
    _required("in_thread", Boolean),
    _required("listed", Boolean, server_default=false()),  # a compact header, or one of its stories
    _required("emoji_to_add", JSON),
    _required("state", Text, index=True),
    _required("not_before", Moment),  # while a row is being sent, the end of its lease
    _required("attempts", Integer, default=0),
    Column("uncertain_since", Moment),  # the first attempt that may have arrived
    Column("message_id", Text, index=True),
    Column("thread", Text),
    Column("sent_at", Moment),
    # The rest describes a story's message as it was ranked.
    Column("story_id", Id, ForeignKey("stories.id"), index=True),
    Column("dated_at", Moment),
    Column("shares", JSON),
    Column("position", Integer),
    Column("score", Float),
    Column("slot", Text),  # ranked, exploring or watchlist
    Column("company", Text),  # whose sentiment label a reaction corrects
    Column("label", Text),  # as it was shown
)

# Outlives the stories themselves, so that pruning never brings a repeat.
shown = _numbered(
    "shown",
    _owner("desk_id", "desks"),
    Column("outbox_id", Id, ForeignKey("outbox.id", ondelete="SET NULL"), index=True),
    Column("story_id", Id, ForeignKey("stories.id", ondelete="SET NULL"), index=True),
    _required("link_hash", BigInteger),
    _required("link_key", Text),
    _required("headline", Text),
    _required("source_ids", JSON),
    _required("by_member", Boolean, server_default=false()),  # no source had brought it
    _required("typed", Boolean, server_default=false()),
    _required("dated_at", Moment),
    _required("shown_at", Moment),
    Index(None, "desk_id", "link_hash"),
    Index(None, "desk_id", "shown_at"),
)

reactions = Table(
    "reactions",
    metadata,
    _owner("outbox_id", "outbox", primary_key=True),
    Column("voter", Text, primary_key=True, index=True),
    Column("emoji", Text, primary_key=True),
    _required("present", Boolean),  # a removal stays, to outrank its addition if that arrives late
    _required("at", Moment),
)

forgotten = Table(
    "forgotten",
    metadata,
    _owner("desk_id", "desks", primary_key=True),
    Column("voter", Text, primary_key=True),
    _required("at", Moment),
)

follows = Table(
    "follows",
    metadata,
    _owner("desk_id", "desks", primary_key=True),
    Column("voter", Text, primary_key=True),
    Column("text", Text, primary_key=True),
    _required("member", Text),  # the platform's own id, which a direct message needs
    _required("covered_until", Moment),
    _required("quiet_until", Moment),
)

interests = _numbered(
    "interests",
    _owner("desk_id", "desks", index=True),
    _required("text", Text),
    _required("url", Text),
    _required("domain", Text),
    _required("disliked", Boolean, server_default=false()),
)

mutes = Table("mutes", metadata, _owner("desk_id", "desks", primary_key=True), Column("text", Text, primary_key=True))

source_filters = Table(
    "source_filters",
    metadata,
    Column("desk_id", Id, primary_key=True),
    Column("source_id", Id, primary_key=True),
    Column("words", Text, primary_key=True),
    _required("is_required", Boolean),  # `only` gave them, and not `mute`
    ForeignKeyConstraint(
        ["desk_id", "source_id"], ["subscriptions.desk_id", "subscriptions.source_id"], ondelete="CASCADE"
    ),
)

watches = _numbered(
    "watches",
    _owner("desk_id", "desks", index=True),
    _required("name", Text),
    _required("ticker", Text),
    _required("other_names", JSON),
    _required("ignored", JSON),
    Column("scanned_until", Moment),
)

mentions = Table(
    "mentions",
    metadata,
    _owner("watch_id", "watches", primary_key=True),
    _owner("story_id", "stories", primary_key=True, index=True),
    _required("label", Text),
    _required("outdated", Boolean, server_default=false()),  # the desk's sentiment head has changed since
    _required("seen_at", Moment),
)

hn_submissions = Table(
    "hn_submissions",
    metadata,
    Column("item_id", Text, primary_key=True),
    _required("posted_at", Moment, index=True),
    _required("headline", Text),
    _required("url", Text),
    _required("sharer", Text),
    _required("frontpage", Boolean, default=False),
    _required("settled", Boolean, default=False, index=True),
)

# These are digests of what the stored data rests on: the voter key, and the scorer.
key_checks = Table("key_checks", metadata, Column("name", Text, primary_key=True), _required("digest", Text))

jobs = Table("jobs", metadata, Column("name", Text, primary_key=True), _required("next_run_at", Moment))
