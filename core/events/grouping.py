"""Groups stories into events: by link, then by wording, then by the pair model's chances."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from statistics import fmean

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform

from core.domain.links import domain_of
from core.domain.story import Story
from core.events.publishers import Feeds, publisher_of
from core.events.sameness import are_distinct, bare_headline, is_copy, on_page, wording
from models.events.features import Report
from models.events.model import CONTRASTING, Pairs, event_model
from models.reader.labels import KINDS, SOLID_NEWS, USUAL_SIGNIFICANCE

SAME_EVENT = 0.32  # Two groups join while the mean chance of the pairs across them is at least this.
# The pair model learnt from newsrooms. On a forum, two minor bare titles on one subject are seldom one event.
FORUM_DOUBT = 5  # Their chance is raised to this power.

_LOOK_BACK = 8  # A flood under one link or one headline costs no more checks than this for each story.
_LONGEST_HEADLINE = 130  # characters; some feeds give a whole sentence instead
_FEWEST_WORDS = 4  # A shorter headline is a label, however well its summary tells the news.
# A live blog's title is a label or its newest entry, and its page has moved on by the time that a digest is read.
_LIVE = r"\b(?<!\b(?:to|is|go) )(?<!\b(?:are|now) )(?<!\b(?:goes|went) )(?:live|latest)"
_LIVE_TITLE = re.compile(
    r"\blive[ -]?(?:updates?|blog|coverage|news|results|reaction)\b|\bas it happened\b"
    rf"|{_LIVE}(?: updates| news)? ?(?::|[|–—-] )|[:|–—-] (?:\S+ ){{0,2}}{_LIVE}(?: updates| news)?$",
    re.I,
)
_LIVE_PAGE = re.compile(r"/live(?:-?blog|-?coverage|-news|-updates)?/")

Group = list[Story]


def group_events(stories: Sequence[Story]) -> list[Story]:
    """Returns each event as its lead story with the other tellings in `merged`, in the order of `stories`."""
    feeds = Feeds(stories)
    by_date = sorted(stories, key=lambda story: story.dated_at)
    alone = [[story] for story in by_date]
    pages = _collect(alone, lambda story: story.link_key, lambda part, page: on_page(part[0], page[-_LOOK_BACK:]))
    pages = [sorted(page, key=lambda story: _authority(story, feeds)) for page in pages]
    copies = _collect(pages, wording, lambda page, group: is_copy(page[0], group[0]))
    copies = [sorted(group, key=lambda story: _authority(story, feeds)) for group in copies]

    chances = pair_chances([group[0] for group in copies])
    events = [[telling for row in rows for telling in copies[row]] for rows in _clusters(chances, len(copies))]
    order = {story: place for place, story in enumerate(stories)}
    events.sort(key=lambda tellings: min(map(order.__getitem__, tellings)))
    return [as_event(tellings, feeds) for tellings in events]


def pair_chances(stories: Sequence[Story], against: int = 0) -> Pairs:
    """Asks the pair model about stories that are neither one page nor copies."""
    rows = np.flatnonzero([story.english and story.is_read for story in stories])
    if len(rows) < 2 or (against and not rows[0] < against <= rows[-1]):
        return Pairs(rows[:0], rows[:0], np.empty(0, np.float32))
    found = event_model().pairs([report_of(stories[row]) for row in rows.tolist()], int((rows < against).sum()))
    pairs = Pairs(rows[found.a], rows[found.b], found.chances)
    slight = np.array([not story.summary and story.significance < SOLID_NEWS for story in stories])
    pairs.chances[slight[pairs.a] & slight[pairs.b] & (pairs.chances > 0)] **= FORUM_DOUBT
    for at in np.flatnonzero(pairs.chances > 0.1):
        one, other = stories[pairs.a[at]], stories[pairs.b[at]]
        if are_distinct(one, other) or (wording(one) == wording(other) and not is_copy(one, other)):
            pairs.chances[at] = CONTRASTING
    return pairs


def report_of(story: Story) -> Report:
    hours = story.dated_at.timestamp() / 3600
    publisher = publisher_of(story)
    return Report(
        bare_headline(story), story.summary, story.vector, hours, publisher, story.significance, story.profile
    )


def as_event(tellings: Sequence[Story], feeds: Feeds) -> Story:
    """Leads with the clearest report, and gives it the shares and the significance of them all."""
    shares = tuple(dict.fromkeys(share for telling in tellings for share in telling.shares))
    if len(tellings) == 1:
        lead, others = tellings[0], []
    else:
        centre = np.mean([telling.vector for telling in tellings], 0)
        first = min(telling.dated_at for telling in tellings)
        lead, *others = sorted(tellings, key=lambda telling: _precedence(telling, centre, first, feeds))
    return replace(
        lead,
        merged=tuple(others),
        shares=tuple(dict.fromkeys([*lead.shares, *shares])),
        significance=_significance(tellings),
        feeds=feeds.count_independent(shares),
    )


def _collect(parts: Sequence[Group], key: Callable[[Story], str], joins: Callable[[Group, Group], bool]) -> list[Group]:
    """Adds each part to the latest group with its key that it joins, or else starts a group with it."""
    groups: list[Group] = []
    by_key: dict[str, list[Group]] = defaultdict(list)
    for part in parts:
        candidates = by_key[key(part[0])][-_LOOK_BACK:] if key(part[0]) else []
        group = next((group for group in reversed(candidates) if joins(part, group)), None)
        if group is None:
            groups.append(group := [])
            by_key[key(part[0])].append(group)
        group += part
    return groups


def _clusters(pairs: Pairs, count: int) -> list[list[int]]:
    """Clusters by average linkage, which no single story between two events can chain."""
    matrix = csr_array((pairs.chances, (pairs.a, pairs.b)), shape=(count, count))
    matrix = matrix + matrix.T
    components = defaultdict(list)
    for row, component in enumerate(connected_components(matrix >= SAME_EVENT, directed=False)[1].tolist()):
        components[component].append(row)
    clusters: dict[tuple[int, int], list[int]] = defaultdict(list)
    for component, rows in components.items():
        labels = [0] * len(rows)
        if len(rows) > 2:
            distances = squareform(1 - matrix[rows][:, rows].toarray(), checks=False)
            labels = fcluster(linkage(distances, "average"), 1 - SAME_EVENT, "distance").tolist()
        for row, label in zip(rows, labels, strict=True):
            clusters[component, label].append(row)
    return list(clusters.values())


def _authority(story: Story, feeds: Feeds) -> tuple[bool, bool, bool]:
    """Puts first the title that speaks for a page: its publisher's, and never a member's before a source's."""
    return story.from_members, not feeds.is_original(story), not story.summary


def _precedence(story: Story, centre: np.ndarray, first: datetime, feeds: Feeds) -> tuple[bool, bool, float, float]:
    """Puts first the clearest report from an original publisher. Members cannot swap a source's link for their own."""
    clarity = (
        float(story.vector @ centre)
        + 0.3 * story.significance
        + 0.2 * story.profile[KINDS.index("news")]
        + 0.1 * feeds.is_original(story)
        + 0.03 * bool(story.summary)
        - 0.1 * min(1.0, (story.dated_at - first).total_seconds() / 86400)
        - 0.15 * (len(story.headline) > _LONGEST_HEADLINE)
        - 0.5 * (story.english and len(story.headline.split()) < _FEWEST_WORDS)
        - 0.3 * bool(_LIVE_TITLE.search(bare_headline(story)) or _LIVE_PAGE.search(story.url))
        - 0.3 * (domain_of(story.url) != story.domain)  # The link is an aggregator's redirect.
    )
    return story.from_members, not story.url, -round(clarity, 3), story.dated_at.timestamp()


def _significance(tellings: Sequence[Story]) -> float:
    """Leans to the highest, since commentary reads as less than the news, but not all the way: it may overshoot."""
    # A member can type any headline, so theirs can never make a story out to be big news.
    figures = sorted((story.significance for story in tellings if not story.typed), reverse=True)
    if not figures:
        return min(tellings[0].significance, USUAL_SIGNIFICANCE)
    return (figures[0] + fmean(figures[: (len(figures) + 1) // 2])) / 2
