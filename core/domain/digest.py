"""A digest once it has been composed: the messages to post, and what to remember of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from core.domain.chat import Message, StoryCard
from core.domain.mutes import Mute
from core.domain.story import Story


@dataclass(frozen=True)
class Post:
    content: Message | StoryCard
    story: Story | None = None  # the one that reactions to this message are about
    score: float | None = None
    slot: str | None = None  # ranked, exploring or watchlist
    company: str | None = None
    label: str | None = None  # for that company
    emoji: Sequence[str] = ()
    also_shows: Sequence[Story] = ()


@dataclass(frozen=True)
class Edition:
    local_date: date
    scheduled: bool
    covers_until: datetime
    posts: Sequence[Post]  # the header first
    considered: int
    told: Mapping[int, str] = field(default_factory=dict)  # each source's trouble, where that has changed
    mutes: Sequence[Mute] = ()  # as they were, for `why`
    ranked_ids: Sequence[int] | None = None  # of the stories that were ranked, if some had to be cut


@dataclass(frozen=True)
class Track:
    """How a desk's earlier scheduled digests fared."""

    covered_until: datetime | None = None  # by the latest one that was not given up
    undelivered: Sequence[date] = ()  # those given up since
    unconfirmed: int = 0  # messages of the latest one that may or may not have arrived
    last_edition_at: datetime | None = None  # of the latest digest, extra editions too, that was not given up
