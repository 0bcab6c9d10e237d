"""A source as the store knows it, its health, and when to fetch it next."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.sources.types import Source

# Kinds of source that belong to one desk and are never fetched.
COLLEAGUES = "colleagues"
SAMPLE = "sample"
ACCOUNT_KINDS = ("bluesky", "mastodon")

POLL_EVERY = timedelta(minutes=30)
POLL_HACKER_NEWS_EVERY = timedelta(minutes=5)  # Some stories are on the front page for only minutes.
LONGEST_BACK_OFF = timedelta(hours=4)
LONGEST_RETRY_AFTER = timedelta(days=1)
FAILING_AFTER = 2  # One failed fetch is weather.
STALE_AFTER = timedelta(days=30)


@dataclass(frozen=True)
class Followed:
    id: int
    source: Source
    added_at: datetime
    fetched_at: datetime | None
    last_story_at: datetime | None
    failures: int
    error: str
    told: str

    def trouble(self, now: datetime) -> str:
        """`failing`, `stale` or nothing."""
        if self.failures >= FAILING_AFTER:
            return "failing"
        return "stale" if now - self._quiet_since > STALE_AFTER else ""

    def overdue(self, now: datetime) -> bool:
        """Not yet fetched since the bot came back from downtime."""
        return not self.failures and now - (self.fetched_at or self.added_at) > 2 * POLL_EVERY

    def health(self, now: datetime) -> str:
        if self.failures:
            return f"failing: {self.error}"
        return f"stale: nothing new for {(now - self._quiet_since).days} days" if self.trouble(now) else "working"

    @property
    def _quiet_since(self) -> datetime:
        return self.last_story_at or self.added_at


def next_poll_in(kind: str, failures: int = 0, retry_after: float | None = None) -> timedelta:
    usual = POLL_HACKER_NEWS_EVERY if kind == "hn" else POLL_EVERY
    if not failures:
        return usual
    backed_off = min(timedelta(minutes=5) * 2 ** min(failures - 1, 10), LONGEST_BACK_OFF)
    return max(backed_off, timedelta(seconds=min(retry_after or 0, LONGEST_RETRY_AFTER.total_seconds())))
