"""Says what an event is worth to a desk that has not voted: how much it matters, and how widely it was told."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.domain.story import Story
from core.events.publishers import articles_of, outlets_of
from models.reader.labels import BEATS, KINDS, USUAL_SIGNIFICANCE

# These are on the scale of a taste, where a story that fits a desk well scores about 0.5.
PER_SIGNIFICANCE = 0.6
PER_DOUBLING_OF_VOICES = 0.045
PER_DOUBLING_OF_ARTICLES, MOST_ARTICLES = 0.04, 4  # A publisher that returns to an event holds it to be important.
KIND_COSTS = {"news": 0.0, "opinion": 0.06, "how-to": 0.06, "promotion": 0.4, "filler": 0.4}
WHEN_NEW, FRESHNESS_HALF_LIFE_HOURS = 0.04, 24
PER_CHANCE = 0.4

# A beat counts in full once it has this share of a desk's sources. Any feed has some beats as a sideline.
OWN_BEAT = {"business": 0.1, "technology": 0.1, "security": 0.2, "science": 0.1, "world": 0.3, "leisure": 0.2}
BUSINESS_WEIGHT = 1.3  # Few outlets tell a piece of business news, and in dry words, so it reads as less than it is.
SOURCE_STANDARD = 0.25  # By this much, a story is held to its own source's standard, and not to a newswire's.
SOURCE_PRIOR = 3  # stories

_COSTS = np.array([KIND_COSTS[kind] for kind in KINDS])


class Prior(NamedTuple):
    """Holds the parts of a score that no vote has shaped."""

    significance: float
    coverage: float
    kind: float
    freshness: float
    chance: float


class Mix:
    """Describes what a desk's sources are about, and how weighty each of them usually is."""

    def __init__(self, events: Sequence[Story]) -> None:
        by_source: dict[Hashable, list[Story]] = defaultdict(list)
        for story in (telling for event in events for telling in event.tellings if not telling.from_members):
            for source in _sources(story):
                by_source[source].append(story)
        beats = np.full(len(BEATS), 1 / len(BEATS))
        self._usual: dict[Hashable, float] = {}
        for source, stories in by_source.items():
            # The root keeps one firehose from saying what the whole desk is about.
            beats += np.mean([beats_of(story) for story in stories], 0) * math.sqrt(len(stories))
            excess = sum(story.significance - USUAL_SIGNIFICANCE for story in stories)
            self._usual[source] = excess / (len(stories) + SOURCE_PRIOR)
        self.beats: NDArray[np.floating] = beats / beats.sum()
        self._relevance = np.sqrt(
            np.minimum(1.0, self.beats / [min(OWN_BEAT[beat], self.beats.max()) for beat in BEATS])
        )
        self._relevance[BEATS.index("business")] *= BUSINESS_WEIGHT

    def significance(self, event: Story) -> float:
        """Returns how far above the usual an event stands for this desk. Big news from another beat counts less."""
        standard = min(self._usual.get(source, 0.0) for source in _sources(event))
        excess = event.significance - USUAL_SIGNIFICANCE - SOURCE_STANDARD * standard
        return excess * float(self._relevance @ beats_of(event)) if excess > 0 else excess


def prior_of(event: Story, mix: Mix, now: datetime, usual_chance: float | None, kept: float = 1.0) -> Prior:
    """`kept` is the share of the prior that the desk's votes have left, and `usual_chance` None if it has no say."""
    hours = max(0.0, (now - event.dated_at).total_seconds() / 3600)
    chance = event.chance - usual_chance if usual_chance is not None and event.english else 0.0
    depth = PER_DOUBLING_OF_ARTICLES * math.log2(min(MOST_ARTICLES, articles_of(event))) * (1 - event.junk)
    return Prior(
        kept * (PER_SIGNIFICANCE * mix.significance(event) + depth),
        PER_DOUBLING_OF_VOICES * math.log2(voices_of(event)) * (1 - event.junk),
        -kept * float(_COSTS @ event.profile[: len(KINDS)]),
        WHEN_NEW * (0.5 ** (hours / FRESHNESS_HALF_LIFE_HOURS) - 0.5),
        PER_CHANCE * chance,
    )


def voices_of(event: Story) -> float:
    """Counts the publishers that told an event, or else the feeds and accounts that passed it on, each once."""
    return max(1.0, len(outlets_of(event)) if event.merged else 1, feeds_of(event) + sum(accounts_of(event).values()))


def feeds_of(event: Story) -> int:
    feeds = {(share.source_id, share.source) for share in event.shares if not (share.account or share.by_member)}
    return event.feeds or len(feeds)


def accounts_of(event: Story) -> dict[str, float]:
    return {share.account: share.weight for share in event.shares if share.account and not share.by_member}


def beats_of(story: Story) -> tuple[float, ...]:
    return story.profile[-len(BEATS) :]


def _sources(story: Story) -> list[Hashable]:
    """Returns every source that brought a story, since which was polled first is a matter of chance."""
    return list(dict.fromkeys((share.source_id, share.source) for share in story.shares)) or [None]
