"""Compares events with those that a desk has seen: each is a repeat, a new turn of a running story, or new."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.domain.story import Story, Vector
from core.events.grouping import as_event, pair_chances
from core.events.publishers import Feeds, outlets_of
from core.events.sameness import WINDOW, are_distinct, bare_headline, is_copy, on_page, same_page, wording
from models.events.contrast import contrast
from models.events.model import event_model
from models.events.terms import NAME
from models.reader.labels import MAJOR_NEWS

# A wrong fold stays readable under its card, but a wrong repeat is never seen, so that takes more than `SAME_EVENT`.
REPEAT = 0.65
MAY_REPEAT = 0.1  # On real days, many events between these two chances were repeats.
RETELLING_FROM, RETELLING_FULL = 0.5, 0.9  # cosines
SAME_THREAD = 0.5  # the least cosine of two events' centres, given that they have several names in common
SEVERAL_NAMES, WITH_FEWER_NAMES = 3, 0.58
SURE_THREAD = 0.66  # Below this cosine, one name in common may be no more than the company.
# Major news that so many outlets take up afresh is a turn of its own, however like the last one it reads.
WIDELY_TOLD, MOST_RETOLD_IF_WIDELY_TOLD = 3, 0.4


def unseen_events(events: Sequence[Story], shown: Sequence[Story]) -> list[Story]:
    """Drops the events that repeat a shown one, and marks those that are its new turn."""
    if not shown:
        return list(events)
    fresh = _without_shown_tellings(events, shown)
    if not fresh:
        return []
    chances = _mean_chances(fresh, shown)  # (fresh, shown)
    cosines = np.array([centre_of(event) for event in fresh]) @ np.array([centre_of(event) for event in shown]).T
    unseen = []
    for event, repeats, nearness in zip(fresh, chances, cosines, strict=True):
        likeliest = int(repeats.argmax())
        if repeats[likeliest] >= REPEAT:
            continue
        near = sorted(np.flatnonzero(nearness >= SAME_THREAD).tolist(), key=lambda column: -nearness[column])
        column = next((column for column in near if follows(event, shown[column])), None)
        if repeats[likeliest] >= MAY_REPEAT:
            column = likeliest
        if column is not None:
            event = replace(event, update_of=shown[column], retold=_retold(event, repeats[column], nearness[column]))
        unseen.append(event)
    return unseen


def _retold(event: Story, repeat: float, cosine: float) -> float:
    retold = 1.0 if repeat >= MAY_REPEAT else retelling(cosine)
    if event.significance >= MAJOR_NEWS and len(outlets_of(event)) >= WIDELY_TOLD:
        return min(retold, MOST_RETOLD_IF_WIDELY_TOLD)
    return retold


def retelling(cosine: float) -> float:
    """Says how much of one turn of a running story another tells again, from 0 to 1, by their closeness."""
    return min(1.0, max(0.0, float(cosine - RETELLING_FROM) / (RETELLING_FULL - RETELLING_FROM)))


def same_thread(a: Story, b: Story) -> bool:
    """Tells whether two events are turns of one running story."""
    if not (a.english and b.english) or abs(a.dated_at - b.dated_at) > WINDOW or are_distinct(a, b):
        return False
    if (cosine := closeness(a, b)) < SAME_THREAD:
        return False
    if len(_names(a) & _names(b)) < (1 if cosine >= WITH_FEWER_NAMES else SEVERAL_NAMES):
        return False
    lexicon = event_model().lexicon
    one, other = (lexicon.terms(bare_headline(event), event.summary) for event in (a, b))
    one_template = wording(a) == wording(b) or contrast(lexicon, one, other) == "name"
    return not one_template


def follows(a: Story, b: Story) -> bool:
    """Tells whether two events are surely enough one running story that a reader can be told so."""
    return same_thread(a, b) and (closeness(a, b) >= SURE_THREAD or len(_names(a) & _names(b)) > 1)


def closeness(a: Story, b: Story) -> float:
    return float(centre_of(a) @ centre_of(b))


def centre_of(event: Story) -> Vector:
    if not event.merged:
        return event.vector
    total = np.sum([telling.vector for telling in event.tellings], 0)
    return total / max(float(np.linalg.norm(total)), 1e-6)


def _without_shown_tellings(events: Sequence[Story], shown: Sequence[Story]) -> list[Story]:
    """What is left of a partly shown event is judged afresh, since it was only folded in with the rest."""
    by_link, by_wording = defaultdict(list), defaultdict(list)
    for telling in (telling for event in shown for telling in event.tellings):
        by_link[telling.link_key].append(telling)
        by_wording[wording(telling)].append(telling)

    def was_shown(story: Story) -> bool:
        known = by_link.get(story.link_key, [])
        return any(story.id == other.id != 0 and not story.link_key for other in known) or on_page(story, known)

    def copies_shown(story: Story) -> bool:
        return any(is_copy(story, other) for other in by_wording.get(wording(story), ()))

    feeds = Feeds(telling for event in events for telling in event.tellings)
    fresh = []
    for event in events:
        # A member's words for a source's page must not make that page a repeat.
        vouched = [telling for telling in event.tellings if event.from_members or not telling.from_members]
        seen = [telling for telling in vouched if was_shown(telling) or copies_shown(telling)]
        left = [story for story in vouched if not any(story is other or same_page(story, other) for other in seen)]
        if not seen:
            fresh.append(event)
        elif left:
            fresh.append(as_event(left, feeds))
    return fresh


def _mean_chances(fresh: Sequence[Story], shown: Sequence[Story]) -> np.ndarray:
    """Returns, for each fresh and each shown event, the mean chance over the pairs of their tellings."""
    sides = [[t for t in event.tellings if event.from_members or not t.from_members] for event in (*shown, *fresh)]
    sizes = np.array([len(tellings) for tellings in sides])
    event_of = np.arange(len(sides)).repeat(sizes)
    pairs = pair_chances([telling for tellings in sides for telling in tellings], int(sizes[: len(shown)].sum()))
    totals = np.zeros((len(fresh), len(shown)))
    np.add.at(totals, (event_of[pairs.b] - len(shown), event_of[pairs.a]), pairs.chances)
    return totals / np.outer(sizes[len(shown) :], sizes[: len(shown)])


def _names(event: Story) -> set[str]:
    lexicon = event_model().lexicon
    headlines = (lexicon.terms(bare_headline(telling), telling.summary).headline for telling in event.tellings[:8])
    return {
        token.term
        for headline in headlines
        for token in headline
        if token.word and token.term not in lexicon.answers and lexicon.usage(token.term).capital > NAME
    }
