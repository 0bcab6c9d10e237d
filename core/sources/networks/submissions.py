"""Decides which Hacker News submissions have been watched closely enough to serve as training labels."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.sources.types import Entry, Poll

LONGEST_GAP = timedelta(minutes=20)  # In a longer one, a story may reach the front page and leave it unseen.
WATCHED_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Submission:
    """A submission as it was first seen, and whether it reached the front page."""

    headline: str
    url: str
    sharer: str
    posted_at: datetime
    frontpage: bool


def newborn(poll: Poll, now: datetime) -> list[Entry]:
    """Returns the submissions that the poll met early enough to watch from the start."""
    new = [entry for entry in poll.entries if entry.item_id in poll.new_ids]
    return [entry for entry in new if entry.published_at and now - entry.published_at <= LONGEST_GAP]


def watch_was_broken(previous_poll: datetime | None, now: datetime) -> bool:
    return previous_poll is None or now - previous_poll > LONGEST_GAP
