"""A source as one desk follows it, and whether all is well with it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.sources.types import Source

# Kinds of source that belong to one desk and are never fetched.
COLLEAGUES = "colleagues"
SAMPLE = "sample"
ACCOUNT_KINDS = ("bluesky", "mastodon")

POLL_EVERY = timedelta(minutes=30)
OVERDUE_AFTER = 2 * POLL_EVERY
FAILING_AFTER = 2  # One failed fetch is weather.
STALE_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Followed:
    """A desk's subscription to a source. Nothing in it dates from before the desk added the source."""

    id: int
    source: Source
    added_at: datetime
    fetched_at: datetime | None
    last_story_at: datetime | None
    failures: int
    error: str
    told: str  # the trouble that a header has already named
    first_site: str = ""  # the one that served it when it was added

    @property
    def moved(self) -> str:
        """Says which other site serves it now, if one does."""
        first, current = self.first_site or self.source.host, self.source.site
        if not current or f".{current}".endswith(f".{first}") or first.endswith(f".{current}"):
            return ""
        return f"served by another site: it moved from {first} to {current}"

    def trouble(self, now: datetime) -> str:
        """Names what is wrong, if anything. A header speaks up whenever this changes."""
        if self.failures >= FAILING_AFTER:
            return "failing"
        return "; ".join(filter(None, [self.moved, "stale" if self._stale(now) else ""]))

    def overdue(self, now: datetime) -> bool:
        """Tells whether it has not yet been fetched since the bot came back from downtime."""
        return not self.failures and now - (self.fetched_at or self.added_at) > OVERDUE_AFTER

    def health(self, now: datetime) -> str:
        """Describes its state, in words that can follow "is"."""
        if self.failures:
            return f"failing: {self.error}"
        stale = f"stale: nothing new for {(now - self._quiet_since).days} days" if self._stale(now) else ""
        return "; ".join(filter(None, [self.moved, stale])) or "working"

    def _stale(self, now: datetime) -> bool:
        return now - self._quiet_since > STALE_AFTER

    @property
    def _quiet_since(self) -> datetime:
        return self.last_story_at or self.added_at
