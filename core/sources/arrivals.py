"""Which entries of a poll are news. Pure, and blind to GUIDs: feeds change those, and dates, for the same item."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.domain.links import link_key
from core.sources.types import Entry

BACKLOG_AGE = timedelta(days=7)
CLOCK_SLACK = timedelta(days=1)  # Feeds that give local time as UTC run up to 14 hours ahead.
UNDATED_BURST = 100  # More unknown undated entries than this at once: the site has changed its links.
UNDATED_SAMPLE = 10
REMEMBERED = 3000
MARK_BYTES = 8


@dataclass(frozen=True)
class Memory:
    """What a source has listed before."""

    marks: bytes = b""  # a short hash of each entry, the most recently listed first
    grows_at_top: bool = False
    fetched_at: datetime | None = None


@dataclass(frozen=True)
class Arrival:
    entry: Entry
    dated_at: datetime


def arrivals(memory: Memory, entries: Sequence[Entry], now: datetime) -> tuple[list[Arrival], Memory]:
    known = dict.fromkeys(memory.marks[n : n + MARK_BYTES] for n in range(0, len(memory.marks), MARK_BYTES))
    keys = [link_key(entry.url) for entry in entries]
    uses = Counter(keys)
    listed = {_mark(entry, key, uses[key] > 1): entry for entry, key in zip(entries, keys, strict=True)}
    known_places = [place for place, mark in enumerate(listed) if mark in known]
    oldest = min(now - BACKLOG_AGE, memory.fetched_at or now)

    dated, undated = [], []
    for place, (mark, entry) in enumerate(listed.items()):
        if mark in known:
            continue
        if entry.published_at and entry.published_at <= now + CLOCK_SLACK:
            if entry.published_at >= oldest:
                dated.append(Arrival(entry, min(entry.published_at, now)))
        # Where new items come at the top, one that turns up below all known ones has slid back in.
        elif not (memory.grows_at_top and known_places and place > known_places[-1]):
            undated.append(Arrival(entry, now))
    if memory.fetched_at is None or len(undated) > UNDATED_BURST:
        undated = undated[:UNDATED_SAMPLE]

    kept = list(listed | known)[: REMEMBERED + len(listed)]
    grows_at_top = memory.grows_at_top or (bool(known_places) and known_places[0] > 0)
    return dated + undated, Memory(b"".join(kept), grows_at_top, now)


def _mark(entry: Entry, key: str, link_is_shared: bool) -> bytes:
    # With no date to say that its link has been reused, other words are only an edit.
    words = re.findall(r"\w+", entry.headline.casefold()) if entry.published_at or link_is_shared else []
    identity = " ".join([key, entry.account, *words])
    return hashlib.blake2b(identity.encode(), digest_size=MARK_BYTES).digest()
