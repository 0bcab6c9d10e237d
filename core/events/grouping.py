"""One event, one entry: which stories tell the same news."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from statistics import fmean

import numpy as np

from core.domain.story import Story
from core.events.pairs import MIN_COSINE, SAME, WINDOW, PairComparer, share_source

# The chance needed with no other pair of tellings to bear it out, with one, and with more.
_NEEDED = (SAME, 0.88, 0.8)
_AGREEMENT = 0.6  # the mean chance of those others
_LEADS_AGREEMENT = 0.7  # and that of the two leads, of which the reader sees only one
_BLOCK = 256  # rows of cosines held at once
_CANDIDATES = 8  # A flood of look-alikes costs no more checks than this for each story.

Pair = tuple[Story, Story]


@dataclass(eq=False)
class _Event:
    stories: list[Story]
    shown: bool = False

    def lead(self) -> Story:
        return min(self.sample(), key=_precedence)

    def sample(self) -> list[Story]:
        """Bounds the cost of checking a newcomer against a huge event."""
        return self.stories if len(self.stories) <= 12 else self.stories[:4] + self.stories[-8:]


def same_story(a: Story, b: Story) -> bool:
    judge = PairComparer()
    return not _link_reused(a, b, judge) if _share_link(a, b) else _headline_chance(a, b, judge) >= SAME


def group_events(stories: Sequence[Story]) -> list[Story]:
    """Returns each event as its lead story, with the other tellings in `merged`."""
    return merge(stories)


def unseen_events(events: Sequence[Story], shown: Sequence[Story]) -> list[Story]:
    """Drops the events that repeat a shown one, and marks those that are its new turn."""
    return merge(events, shown)


def merge(stories: Sequence[Story], shown: Sequence[Story] = ()) -> list[Story]:
    """One story for each event, in the order given, without the events that repeat one of `shown`."""
    if not stories:
        return []
    given = [_Event(_tellings(story)) for story in stories]
    fresh = [story for event in given for story in event.stories]
    events = [_Event(_tellings(story), shown=True) for story in shown] + given
    judge = PairComparer()
    grouping = _Grouping(events, judge)
    by_date = sorted(grouping.event_of, key=lambda story: story.dated_at)
    for a, b in _link_pairs(by_date):
        grouping.join_by_link(a, b)
    grouping.join_by_headline([*_wording_pairs(by_date, judge), *_close_pairs(by_date, set(fresh))])
    return [_joined(event) for event in dict.fromkeys(map(grouping.event_of.__getitem__, fresh)) if not event.shown]


class _Grouping:
    def __init__(self, events: Sequence[_Event], judge: PairComparer) -> None:
        self.event_of = {story: event for event in reversed(events) for story in event.stories}
        self._shown = {story for event in events if event.shown for story in event.stories}
        self._judge = judge
        self._chance = cache(self._judge.chance)

    def join_by_link(self, a: Story, b: Story) -> None:
        if not self._open(a, b) or _link_reused(a, b, self._judge):
            return
        # A third source's title for a "/today" page must not tie two of its days together.
        if not any(
            _share_link(x, y) and share_source(x, y) and _link_reused(x, y, self._judge) for x, y in self._across(a, b)
        ):
            self._join(a, b)

    def join_by_headline(self, pairs: Sequence[Pair]) -> None:
        """The surest pairs go first, so that a doubtful story cannot take a sure one's place."""
        scored = [(self._chance(a, b), a, b) for a, b in pairs if self._open(a, b) and not _share_link(a, b)]
        for chance, a, b in sorted((item for item in scored if item[0] >= _NEEDED[-1]), key=lambda item: -item[0]):
            if self._open(a, b) and self._agree(a, b, chance):
                self._join(a, b)

    def _agree(self, a: Story, b: Story, chance: float) -> bool:
        """Every telling on one side must fit every one on the other, so that no middle story chains two events."""
        leads = self.event_of[a].lead(), self.event_of[b].lead()
        # A member's own words for a source's page must not tie that page to other news.
        if any(_from_members(story) and not _from_members(lead) for story, lead in zip((a, b), leads, strict=True)):
            return False
        # Other titles of the same two pages are no evidence either way.
        others = [(x, y) for x, y in self._across(a, b) if not (_one_page(x, a) and _one_page(y, b))]
        if any(self._judge.conflict(x, y) for x, y in others):
            return False
        if chance >= SAME and (a in self._shown or b in self._shown):
            return True
        if any(abs(x.dated_at - y.dated_at) > WINDOW for x, y in others):
            return False
        if self._chance(*leads) < _LEADS_AGREEMENT:
            return False
        # Copies of the same two headlines bear nothing out.
        key = self._judge.key
        copies = {key(a), key(b)}
        chances = [self._chance(x, y) for x, y in others if {key(x), key(y)} != copies]
        return chance >= _NEEDED[min(len(chances), 2)] and (not chances or fmean(chances) >= _AGREEMENT)

    def _open(self, a: Story, b: Story) -> bool:
        one, other = self.event_of[a], self.event_of[b]
        return one is not other and not (one.shown and other.shown)

    def _across(self, a: Story, b: Story) -> list[Pair]:
        return [(x, y) for x in self.event_of[a].sample() for y in self.event_of[b].sample()]

    def _join(self, a: Story, b: Story) -> None:
        small, large = sorted((self.event_of[a], self.event_of[b]), key=lambda event: len(event.stories))
        large.stories += small.stories
        large.shown |= small.shown
        self.event_of.update(dict.fromkeys(small.stories, large))


def _headline_chance(a: Story, b: Story, judge: PairComparer) -> float:
    alike = judge.key(a) == judge.key(b) or float(a.vector @ b.vector) >= MIN_COSINE
    return judge.chance(a, b) if alike and abs(a.dated_at - b.dated_at) <= WINDOW else 0.0


def _link_reused(a: Story, b: Story, judge: PairComparer) -> bool:
    if a.link_key.startswith("arxiv.org/abs/") or a.dated_at == b.dated_at or _from_members(a) or _from_members(b):
        return False
    return (share_source(a, b) or abs(a.dated_at - b.dated_at) > WINDOW) and judge.really_differ(a, b)


def _from_members(story: Story) -> bool:
    return bool(story.shares) and all(share.by_member for share in story.shares)


def _share_link(a: Story, b: Story) -> bool:
    return a.link_key == b.link_key != ""


def _one_page(a: Story, b: Story) -> bool:
    return a is b or _share_link(a, b)


def _link_pairs(by_date: Sequence[Story]) -> list[Pair]:
    """Those nearest in time come first. An old story may slide back, so equal headlines pair at any distance."""
    pairs = _equal_pairs(by_date, [story.link_key and f"{story.link_key} {story.headline}" for story in by_date])
    nearby = _equal_pairs(by_date, [story.link_key for story in by_date])
    return [*pairs, *sorted(nearby, key=lambda pair: pair[1].dated_at - pair[0].dated_at)]


def _wording_pairs(by_date: Sequence[Story], judge: PairComparer) -> list[Pair]:
    pairs = _equal_pairs(by_date, [judge.key(story) for story in by_date])
    return [(a, b) for a, b in pairs if b.dated_at - a.dated_at <= WINDOW]


def _equal_pairs(stories: Sequence[Story], keys: Sequence[str]) -> Iterator[Pair]:
    earlier: dict[str, list[Story]] = {}
    for story, key in zip(stories, keys, strict=True):
        if key:
            yield from ((other, story) for other in earlier.setdefault(key, [])[-_CANDIDATES:])
            earlier[key].append(story)


def _close_pairs(by_date: Sequence[Story], fresh: set[Story]) -> Iterator[Pair]:
    """Each story with its nearest earlier ones in meaning, within the window."""
    since = min(story.dated_at for story in fresh) - WINDOW
    stories = [story for story in by_date if story.english and story.dated_at >= since]
    if not stories:
        return
    vectors = np.stack([story.vector for story in stories])
    times = np.array([story.dated_at.timestamp() for story in stories])
    firsts = np.searchsorted(times, times - WINDOW.total_seconds())
    for start in range(0, len(stories), _BLOCK):
        offset = firsts[start]
        cosines = vectors[start : start + _BLOCK] @ vectors[offset : start + _BLOCK].T
        for row, all_cosines in enumerate(cosines, start):
            earlier = all_cosines[firsts[row] - offset : row - offset]
            close = np.flatnonzero(earlier >= MIN_COSINE)
            if len(close) > _CANDIDATES:
                close = close[np.argpartition(-earlier[close], _CANDIDATES)[:_CANDIDATES]]
            yield from ((stories[firsts[row] + column], stories[row]) for column in close.tolist())


def _tellings(story: Story) -> list[Story]:
    if not story.merged:
        return [story]
    others = {share for other in story.merged for share in other.shares}
    own = tuple(share for share in story.shares if share not in others)
    return [replace(story, merged=(), shares=own or story.shares), *story.merged]


def _precedence(story: Story) -> tuple[bool, bool, int, datetime]:
    """The most shared telling leads, and of those the first. Members cannot swap a source's link for their own."""
    return _from_members(story), not story.url, -len(story.shares), story.dated_at


def _joined(event: _Event) -> Story:
    lead, *others = sorted(dict.fromkeys(event.stories), key=_precedence)
    if not others:
        return lead
    shares = dict.fromkeys(share for story in (lead, *others) for share in story.shares)
    return replace(lead, merged=tuple(others), shares=tuple(shares))
