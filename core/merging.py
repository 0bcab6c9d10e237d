"""One event, one entry: which stories tell the same news."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import numpy as np

from core.headlines import MIN_COSINE, Verdict, compare, reworded, wording_key
from core.stories import Story

WINDOW = timedelta(days=3)

_BLOCK = 512  # rows of cosines held at once
_CANDIDATES = 8  # A flood of look-alikes costs no more checks than this for each story.


def same_story(a: Story, b: Story) -> bool:
    return _judge(a, b) is Verdict.SAME


def merge(stories: Sequence[Story], shown: Sequence[Story] = ()) -> list[Story]:
    """One story for each event, in the order given, without the events that repeat one of `shown`."""
    past = [[*_tellings(story)] for story in shown]
    fresh = [telling for story in stories for telling in _tellings(story)]
    everything = [telling for event in past for telling in event] + fresh
    if not fresh:
        return []
    event_of = [event for event in past for _ in event] + [[story] for story in fresh]
    first_fresh = len(everything) - len(fresh)
    for linked, (a, b) in _candidates(everything, first_fresh):
        one, other = event_of[a], event_of[b]
        if one is other or not same_story(everything[a], everything[b]):
            continue
        if linked or all(_judge(x, y) is not Verdict.APART for x in one for y in other):
            one += other
            event_of = [one if event is other else event for event in event_of]
    old = {id(event) for event in event_of[:first_fresh]}
    return [_joined(event) for key, event in {id(e): e for e in event_of[first_fresh:]}.items() if key not in old]


def _tellings(story: Story) -> list[Story]:
    return [replace(story, merged=()), *story.merged] if story.merged else [story]


def _candidates(stories: Sequence[Story], first_fresh: int) -> list[tuple[bool, tuple[int, int]]]:
    vectors = np.stack([story.vector for story in stories])
    close = []
    for start in range(first_fresh, len(stories), _BLOCK):
        cosines = vectors[start : start + _BLOCK] @ vectors[: start + _BLOCK].T
        close += [(-cosines[r, c], c, start + r) for r, c in np.argwhere(cosines > MIN_COSINE) if c < start + r]
    keyed: dict[tuple[bool, str], list[int]] = {}
    pairs = []
    for b, story in enumerate(stories):
        for key in ((True, story.link_key), (False, wording_key(story.headline))):
            if key[1]:
                pairs += [(key[0], (a, b)) for a in keyed.setdefault(key, [])[-_CANDIDATES:] if b >= first_fresh]
                keyed[key].append(b)
    return sorted(pairs, key=lambda pair: not pair[0]) + [(False, (a, b)) for _, a, b in sorted(close)]


def _judge(a: Story, b: Story) -> Verdict:
    gap = abs(a.dated_at - b.dated_at)
    if a.link_key and a.link_key == b.link_key:
        one_source = bool({s.source_id for s in a.shares} & {s.source_id for s in b.shares})
        reused = gap > (timedelta(0) if one_source else WINDOW) and not a.link_key.startswith("arxiv.org/abs/")
        return Verdict.APART if reused and not reworded(a, b) else Verdict.SAME
    return compare(a, b) if gap <= WINDOW else Verdict.APART


def _joined(event: list[Story]) -> Story:
    lead, *others = sorted(event, key=lambda story: story.dated_at)
    if not others:
        return lead
    shares = dict.fromkeys(share for story in (lead, *others) for share in story.shares)
    return replace(lead, merged=tuple(others), shares=tuple(shares))
