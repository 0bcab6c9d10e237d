"""Decides which entries of a poll are news.

An item is known by its link and its words, since feeds change GUIDs and dates for the same item. Those two only tell
apart the items that agree in both link and words, such as two outages under one title on a status page.
"""

import hashlib
import re
import struct
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from core.domain.alerts import BREAKING_FOR
from core.domain.links import link_key
from core.sources.syndication.identity import with_part
from core.sources.types import CLOCK_SLACK, Entry

BACKLOG_AGE = timedelta(days=7)
UNDATED_SAMPLE = 10  # of a feed without dates, at its first poll
REMEMBERED = 3000
# An item that comes back this much later under a new id is another event.
RECURS_ON_SHARED_PAGE = timedelta(days=3)
RECURS_ON_OWN_PAGE = timedelta(days=14)
WHOLESALE = 3  # When more items than this, and most of a feed, change at once, the site has changed and not the news.

_MARK = struct.Struct(">8s4s4sI")
MARK_BYTES = _MARK.size
_NO_ID = bytes(4)


@dataclass(frozen=True)
class Memory:
    """Holds what a source has listed before."""

    marks: bytes = b""  # a packed mark of each entry, the most recently listed first
    grows_at_top: bool = False
    fetched_at: datetime | None = None


@dataclass(frozen=True)
class Arrival:
    entry: Entry
    dated_at: datetime
    breaking: bool = False  # It is known to be recent, and no part of a first poll.


class _Mark(NamedTuple):
    """Stands for one entry in a source's memory. All but the last field are short hashes."""

    item: bytes  # the link and the words
    words: bytes
    item_id: bytes
    minute: int  # since 1970, or 0 without a date


def arrivals(memory: Memory, entries: Sequence[Entry], now: datetime) -> tuple[list[Arrival], Memory]:
    """Returns the news among a poll's entries, and what to remember for the next poll."""
    remembered = [_Mark(*fields) for fields in _MARK.iter_unpack(memory.marks)]
    listed = {_mark(entry): entry for entry in entries}
    unknown = _unknown(listed, remembered)
    known_places = [place for place, mark in enumerate(listed) if mark not in unknown]
    oldest = min(now - BACKLOG_AGE, memory.fetched_at or now)
    first_poll = memory.fetched_at is None

    def is_breaking(published_at: datetime | None) -> bool:
        if memory.fetched_at is None:
            return False
        # Without a date to believe, an entry may be as old as the previous poll.
        earliest = published_at if published_at and published_at <= now else memory.fetched_at
        return now - earliest <= BREAKING_FOR

    dated, undated = [], []
    for place, mark in enumerate(listed):
        if not (entry := unknown.get(mark)):
            continue
        published_at = entry.date_as_of(now)
        if published_at and published_at <= now + CLOCK_SLACK:
            if published_at >= oldest:
                dated.append(Arrival(entry, min(published_at, now), is_breaking(published_at)))
            continue
        # Where new items come at the top, one that turns up below all known ones has slid back in.
        slid_back = memory.grows_at_top and known_places and place > known_places[-1]
        of_any_age = first_poll and entry.date_unreadable
        if not slid_back and not of_any_age:
            undated.append(Arrival(entry, now, is_breaking(None)))
    if first_poll:
        undated = undated[:UNDATED_SAMPLE]

    listed_items = {mark.item for mark in listed}
    kept = [*listed, *[mark for mark in remembered if mark.item not in listed_items][:REMEMBERED]]
    grows_at_top = memory.grows_at_top or (bool(known_places) and known_places[0] > 0)
    return dated + undated, Memory(b"".join(_MARK.pack(*mark) for mark in kept), grows_at_top, now)


def _unknown(listed: dict[_Mark, Entry], remembered: Sequence[_Mark]) -> dict[_Mark, Entry]:
    before, siblings = _by_item(remembered), _by_item(list(listed))
    fresh: dict[_Mark, Entry] = {}
    recurring: dict[_Mark, Entry] = {}
    returned: dict[_Mark, Entry] = {}
    for item, marks in siblings.items():
        if item not in before:
            fresh |= {mark: listed[mark] for mark in marks if not _known_otherwise(mark, listed[mark], before)}
        elif _is_reused(marks[0], before[item][0]):
            fresh[marks[0]] = listed[marks[0]]
        elif (added := _added(marks, before[item])) is not None:
            recurring |= {mark: listed[mark] for mark in added}
        else:
            returned |= {mark: listed[mark] for mark in marks if _has_returned(mark, listed[mark], before[item])}
    if not _is_wholesale(len(returned), len(listed)):
        recurring |= returned
    for mark in _relinked(list(fresh), [mark for mark in remembered if mark.item not in siblings], len(listed)):
        del fresh[mark]
    # The earlier story holds the link's key, so this one needs its own.
    return fresh | {mark: with_part(entry, "", "") if mark.minute else entry for mark, entry in recurring.items()}


def _by_item(marks: Sequence[_Mark]) -> dict[bytes, list[_Mark]]:
    grouped = defaultdict(list)
    for mark in marks:
        grouped[mark.item].append(mark)
    return grouped


def _is_reused(mark: _Mark, earlier: _Mark) -> bool:
    """Tells whether an undated link has both other words and another id, which is more than an edit."""
    return mark.words != earlier.words and earlier.item_id not in (mark.item_id, _NO_ID)


def _added(marks: list[_Mark], earlier: list[_Mark]) -> list[_Mark] | None:
    """Returns the newcomers among entries of equal link and words, or None if none is recognised by id or date."""
    ids, minutes = {mark.item_id for mark in earlier} - {_NO_ID}, {mark.minute for mark in earlier}
    listed_ids = {mark.item_id for mark in marks}
    if len(listed_ids) == len(marks) and listed_ids & ids:
        return [mark for mark in marks if mark.item_id not in ids]
    if any(mark.minute in minutes for mark in marks):
        return [mark for mark in marks if mark.minute not in minutes]
    return None


def _has_returned(mark: _Mark, entry: Entry, earlier: list[_Mark]) -> bool:
    """Tells a later event under the same link and words from an item that has only been given a new id and date."""
    last_minute = max(each.minute for each in earlier)
    if not last_minute:
        return False
    absence = timedelta(minutes=mark.minute - last_minute)
    if entry.part:
        return absence > RECURS_ON_SHARED_PAGE
    return mark.item_id != _NO_ID and absence > RECURS_ON_OWN_PAGE


def _known_otherwise(mark: _Mark, entry: Entry, before: dict[bytes, list[_Mark]]) -> bool:
    """Recognises an undated entry whose mark has changed because another has come to share its link, or has gone."""
    if mark.minute:
        return False
    other_item = _item_hash(entry, with_words=not entry.part)
    return any(earlier.words == mark.words for earlier in before.get(other_item, ()))


def _relinked(fresh: list[_Mark], gone: list[_Mark], listed_count: int) -> list[_Mark]:
    """Returns the entries that are only old ones under new links, as when links carry a token that changes."""
    same_id = {(mark.words, mark.item_id) for mark in gone if mark.item_id != _NO_ID}
    same_date = {(mark.words, mark.minute) for mark in gone}
    alike = [mark for mark in fresh if (mark.words, mark.minute) in same_date]
    if _is_wholesale(len({mark.words for mark in alike}), listed_count):
        return alike
    return [mark for mark in alike if (mark.words, mark.item_id) in same_id]


def _is_wholesale(changed: int, listed: int) -> bool:
    return changed > max(WHOLESALE, listed / 2)


def _mark(entry: Entry) -> _Mark:
    # With no date to say that its own link has been reused, other words are only an edit.
    item = _item_hash(entry, with_words=bool(entry.published_at or entry.part))
    name = entry.item_id + entry.url.partition("#")[2]
    minute = int(entry.published_at.timestamp()) // 60 % 2**32 if entry.published_at else 0
    return _Mark(item, _hash(_words(entry), 4), _hash([name], 4) if name else _NO_ID, minute)


def _item_hash(entry: Entry, with_words: bool) -> bytes:
    return _hash([link_key(entry.url), entry.account, *(_words(entry) if with_words else [])], 8)


def _words(entry: Entry) -> list[str]:
    return re.findall(r"\w+", entry.headline.casefold())


def _hash(parts: list[str], size: int) -> bytes:
    return hashlib.blake2b(" ".join(parts).encode(), digest_size=size).digest()
