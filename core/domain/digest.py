"""A digest once it has been composed: the messages to post, and what to remember of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from core.domain.chat import Content
from core.domain.mutes import Mute
from core.domain.story import Story


@dataclass(frozen=True)
class Post:
    content: Content
    story: Story | None = None  # the one that reactions to this message are about
    score: float | None = None
    slot: str | None = None  # ranked, exploring or watchlist
    company: str | None = None
    label: str | None = None  # for that company
    emoji: Sequence[str] = ()
    also_shows: Sequence[Story] = ()


class EditionKind(StrEnum):
    SCHEDULED = "scheduled"
    EXTRA = "extra"
    ALERT = "alert"
    RECAP = "recap"
    MISDATED = "misdated"  # It was recorded under a date that had not come, by a clock that has since gone back.


DIGEST_KINDS = (EditionKind.SCHEDULED, EditionKind.EXTRA, EditionKind.MISDATED)


@dataclass(frozen=True)
class Edition:
    """Holds whatever is posted once: an edition of the digest, an alert or a recap."""

    kind: EditionKind
    key: str | None  # A desk gets one edition for each kind and key, and any number without a key.
    local_date: date
    covers_until: datetime  # when it was composed
    posts: Sequence[Post]  # A digest's header comes first.
    considered: int = 0
    expires_at: datetime | None = None  # What is still unsent then is given up. By default that is the day's end.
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
