"""What sources are and what they yield. Light to import."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from core.domain.links import domain_of, link_key
from models.errors import UserError

Kind = Literal["feed", "hn", "bluesky", "mastodon"]
Cursor = dict[str, str]
ASKED_WAIT = "wait"  # Under this key, a cursor has the seconds that the server wants between two polls.

CLOCK_SLACK = timedelta(days=1)  # Feeds that give local time as UTC run up to 14 hours ahead.
_RECENT = timedelta(days=31)


@dataclass(frozen=True, slots=True)
class Endpoints:
    """Where the outside services are."""

    hacker_news: str = "https://hacker-news.firebaseio.com/v0"
    algolia: str = "https://hn.algolia.com/api/v1"
    bluesky: str = "https://public.api.bsky.app"
    reddit: str = "https://www.reddit.com"
    mastodon: str = "https://{host}"


@dataclass(frozen=True, slots=True)
class Source:
    kind: Kind
    address: str = field(repr=False)  # canonical: a feed's link, which may hold a secret, or an account's handle
    title: str
    keeps_title: bool = field(default=False, compare=False)  # a pack, a name or an editor gave it
    site: str = field(default="", compare=False)  # the one that served it, after redirects

    @property
    def host(self) -> str:
        if self.kind == "feed":
            return domain_of(self.address)
        if self.kind == "mastodon":
            return self.address.rpartition("@")[2]
        return "bsky.app" if self.kind == "bluesky" else "news.ycombinator.com"

    @property
    def label(self) -> str:
        """Names the source in replies and logs, always with its true site."""
        site = self.site or self.host
        return self.title if self.title == site or self.title.endswith(f"@{site}") else f"{self.title} ({site})"


HACKER_NEWS = Source("hn", "hn", "Hacker News")
HACKER_NEWS_HOSTS = (HACKER_NEWS.host, "hnrss.org")


@dataclass(frozen=True, slots=True)
class Entry:
    headline: str
    url: str  # empty for an item that has no page, such as a newsletter
    domain: str  # the publisher's, which behind an aggregator's redirect is not the link's
    summary: str = ""
    published_at: datetime | None = None  # in UTC, as the source tells it, so possibly in the future
    account: str = ""  # a Hacker News user, or "@handle" as `add` takes it
    reshared_from: str = ""
    item_id: str = ""
    authors: tuple[str, ...] = ()  # the byline's names, in its order
    discussion: str = ""  # the link to the comments, or to the social post that shared it
    part: str = ""  # which item it is, where its link is shared with others or missing
    swapped_date: datetime | None = None  # the other way to read a date as ambiguous as 03/10
    date_unreadable: bool = False

    @property
    def link_key(self) -> str:
        """Is equal for entries that are one story by their link. A space sets the part off from the page's key."""
        page = link_key(self.url)
        return f"{page} {self.part}" if self.part else page

    def date_as_of(self, now: datetime) -> datetime | None:
        """Returns when it was published. An ambiguous date is read so that a recent item never seems old."""
        if self.swapped_date is None or self.published_at is None:
            return self.published_at
        recent = [at for at in (self.published_at, self.swapped_date) if now - _RECENT < at <= now + CLOCK_SLACK]
        return max(recent, default=self.published_at)


@dataclass(frozen=True, slots=True)
class Poll:
    entries: tuple[Entry, ...] = ()
    cursor: Cursor = field(default_factory=dict)  # to hand to the next poll
    title: str = ""
    moved_to: str | None = field(default=None, repr=False)  # the source's new address
    unchanged: bool = False
    site: str = ""  # the one that served a feed, after redirects of any kind
    front_page: frozenset[str] = frozenset()  # the ids of Hacker News's top 30
    new_ids: frozenset[str] = frozenset()  # the entries first met at this poll, on Hacker News's list of new stories


@dataclass(frozen=True, slots=True)
class Page:
    headline: str
    url: str
    domain: str
    summary: str = ""


class FetchError(UserError):
    """A source could not be read. The message has no more of its address than the host."""

    def __init__(self, message: str, retry_after: float | None = None, status: int | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # seconds
        self.status = status


class NotAFeedError(FetchError):
    """What came back is a document of another kind."""


class UnreachableError(FetchError):
    """No connection could be made."""
