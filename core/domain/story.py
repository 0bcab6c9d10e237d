"""Stories and votes as one desk sees them."""

from dataclasses import dataclass, field
from datetime import datetime
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from core.domain.links import domain_of
from models.reader.labels import JUNK_KINDS, KINDS, PLAIN_PROFILE, USUAL_SIGNIFICANCE

Vector = NDArray[np.float32]

# A story has this in place of its own while the current reader has yet to read it, and once it has been pruned.
NO_VECTOR: Vector = np.zeros(384, np.float32)
# Their links only redirect, and their feeds name the publisher.
AGGREGATORS = ("news.google.com", "bing.com")
_JUNK_OF = itemgetter(*map(KINDS.index, JUNK_KINDS))


@dataclass(frozen=True, slots=True)
class Share:
    """One sighting of a story."""

    source: str  # the source's title, fit to show
    source_id: int = 0
    account: str = ""  # who passed it on, where the source tells: a Hacker News user, a Bluesky handle
    weight: float = 1.0  # 1 for a feed; for a followed account, from its centrality in the reshare graph
    by_member: bool = False  # given with `share`, so that anyone may have chosen its words and link
    typed: bool = False  # the member wrote the headline, because the page would not give its own
    member: str = field(default="", repr=False)  # tells one desk's sharing members apart; never shown


@dataclass(frozen=True, slots=True, eq=False)
class Story:
    id: int
    headline: str
    url: str  # may be empty in a user's file
    link_key: str  # equal for links that lead to one page
    domain: str  # the publisher's
    dated_at: datetime  # when it was published, or else first seen; never in the future
    vector: Vector  # what the reader made of its headline and summary, of unit length
    chance: float  # the front-page chance
    summary: str = ""
    english: bool = True
    shares: tuple[Share, ...] = ()  # after merging, those of `merged` too
    merged: tuple["Story", ...] = ()  # other tellings of the same event
    significance: float = USUAL_SIGNIFICANCE  # from 0 to 1; after grouping, the event's
    profile: tuple[float, ...] = PLAIN_PROFILE  # the chance of each kind, then of each beat
    authors: tuple[str, ...] = ()
    discussion: str = ""  # the link to the comments
    seen_at: datetime | None = None  # when a source last brought it to the desk
    feeds: int = 0  # After grouping, this counts the independent feeds that carried it: a publisher's are one.
    update_of: "Story | None" = None  # the event, already shown to the desk, of which this one is a new turn
    retold: float = 0.0  # how much of that one it tells again, from 0 to 1

    @property
    def tellings(self) -> tuple["Story", ...]:
        return (self, *self.merged)

    @property
    def is_read(self) -> bool:
        return self.vector is not NO_VECTOR

    @property
    def publisher(self) -> str:
        """The domain to show: the link's own, in the ASCII form that no look-alike letter survives."""
        host = domain_of(self.url)
        domain = self.domain if not host or (host in AGGREGATORS and self.domain) else host
        labels = domain.split(".")
        return ".".join(label if label.isascii() else f"xn--{label.encode('punycode').decode()}" for label in labels)

    @property
    def from_members(self) -> bool:
        """Says whether only members shared it."""
        return bool(self.shares) and self.shares[0].by_member and all(share.by_member for share in self.shares)

    @property
    def typed(self) -> bool:
        """Says whether its headline is a member's own words. The lead's shares come first."""
        return self.from_members and self.shares[0].typed

    @property
    def kind(self) -> str:
        return max(zip(self.profile, KINDS, strict=False))[1]

    @property
    def junk(self) -> float:
        """The chance that the story is a promotion or filler."""
        return sum(_JUNK_OF(self.profile))


@dataclass(frozen=True, slots=True)
class Vote:
    story: Story
    voter: str  # a keyed hash; empty where a file does not tell voters apart
    value: int  # 1 or -1
    at: datetime


@dataclass(frozen=True, slots=True, eq=False)
class Interest:
    """A topic or an author that an editor typed, or the headline of a link that they gave."""

    text: str
    vector: Vector
    domain: str = ""
    disliked: bool = False  # The desk wants less of it.


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    """What the shared models make of a headline. It is worked out once, and stored."""

    encoder: str
    vector: Vector
    english: bool
    chance: float
    significance: float = USUAL_SIGNIFICANCE
    profile: tuple[float, ...] = PLAIN_PROFILE
