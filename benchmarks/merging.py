"""Recall, precision and speed of merging: `python -m benchmarks.merging [--tuning]`.

Sampled merges that have no label yet are listed, so that they can be read and added to `labels/merging-reported.csv`.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from scipy.stats import binomtest

from core.domain.story import Story
from core.events.grouping import merge
from core.events.pairs import WINDOW
from models.events.wording import wording_key
from recipes.merging.data import (
    REPORTED_PERIOD,
    TUNING_PERIOD,
    Pair,
    business_rows,
    digest,
    label_key,
    period_rows,
    read_labels,
    stories_from,
)


def merged_without_links(stories: Sequence[Story]) -> list[list[Story]]:
    """Each event's tellings, lead first, with their links back in place."""
    events = merge([replace(story, url="", link_key="", domain="") for story in stories])
    return [[stories[telling.id] for telling in (lead, *lead.merged)] for lead in events]


def same_link_pairs(stories: Sequence[Story]) -> list[Pair]:
    by_link = defaultdict(list)
    for story in stories:
        if story.link_key:
            by_link[story.link_key].append(story)
    pairs = (pair for tellings in by_link.values() for pair in combinations(tellings, 2))
    return [
        (a, b) for a, b in pairs if a.shares[0].source != b.shares[0].source and abs(a.dated_at - b.dated_at) <= WINDOW
    ]


def report(name: str, outcomes: Sequence[bool]) -> None:
    hits, count = sum(outcomes), len(outcomes)
    low, high = binomtest(hits, count).proportion_ci(method="wilson")
    print(f"{name}: {hits / count:.3f} ({hits} of {count}; 95% interval {low:.3f} to {high:.3f})")


def report_recall(stories: Sequence[Story], events: Sequence[Sequence[Story]]) -> None:
    lead_of = {story: event[0] for event in events for story in event}
    pairs = same_link_pairs(stories)
    differing = [(a, b) for a, b in pairs if a.headline.casefold() != b.headline.casefold()]
    reworded = [(a, b) for a, b in pairs if wording_key(a.headline) != wording_key(b.headline)]
    for name, chosen in (("any headlines", pairs), ("different headlines", differing), ("different words", reworded)):
        report(f"Recall, {name}", [lead_of[a] is lead_of[b] for a, b in chosen])
    report("Recall, different headlines, by cosine of 0.9", [bool(a.vector @ b.vector >= 0.9) for a, b in differing])


def report_precision(name: str, merges: Sequence[Pair], count: int) -> None:
    labels = read_labels("merging-reported")
    outcomes = []
    for a, b in sorted(merges, key=lambda pair: digest(f"{pair[0].headline} {pair[1].headline}"))[:count]:
        key = label_key(a, b)
        if a.link_key == b.link_key != "":
            outcomes.append(True)
        elif key in labels:
            outcomes.append(labels[key])
        else:
            print(f"Unlabelled: {','.join(key)} {a.headline} || {b.headline}")
    report(f"Precision, {name} ({len(merges):,} merges)", outcomes)


def merges_in(events: Sequence[Sequence[Story]]) -> list[Pair]:
    return [(lead, other) for lead, *others in events for other in others]


def merges_across_links(stories: Sequence[Story]) -> list[Pair]:
    """As a desk merges, with the links in view: each page that is hidden behind another, under its first headline."""
    merges = []
    for lead in merge(stories):
        pages = {other.link_key or other.id: other for other in reversed(lead.merged)}
        merges += [(lead, other) for page, other in pages.items() if page != lead.link_key]
    return merges


def report_speed(stories: Sequence[Story]) -> None:
    crowded = [replace(story, dated_at=stories[0].dated_at) for story in stories[-5000:]]
    wording_key.cache_clear()
    start = time.perf_counter()
    merge(crowded)
    print(f"Merging 5,000 stories of one moment: {time.perf_counter() - start:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="recall and speed on the period that the model saw")
    tuning = parser.parse_args().tuning
    stories = stories_from(period_rows(TUNING_PERIOD if tuning else REPORTED_PERIOD))
    events = merged_without_links(stories)
    report_recall(stories, events)
    report_speed(stories)
    if tuning:
        return
    report_precision("all", merges_in(events), 300)
    report_precision("different links", merges_across_links(stories), 300)
    business = merges_in(merged_without_links(stories_from(business_rows())))
    report_precision("business headlines", [(a, b) for a, b in business if a.link_key != b.link_key], 150)


if __name__ == "__main__":
    main()
