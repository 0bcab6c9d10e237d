"""Which of the ranked stories make a digest."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.domain.story import Story
from core.ranking.reasons import reasons
from core.ranking.scores import Ranked, Scores, Taste

REPETITION = 0.1  # what a story loses of its fit for each one on its topic that is already chosen
GOOD, DISLIKED = 0.1, -0.03  # fits
# The share of a digest that one source or domain may take, while another has a story that fits at least so well.
LIMITS = ((1 / 3, GOOD), (0.6, DISLIKED))
SMALLEST_EXPLORING_DIGEST = 3
SAME_TOPIC = 0.8  # a cosine
LUCK = 0.05  # lets a story that is like nothing the desk has seen be explored too
EXPLORING_REASON = "picked for what your vote would teach"


@dataclass(frozen=True, slots=True)
class Slot:
    story: Story
    score: float
    reason: str
    exploring: bool


def select_digest(
    taste: Taste, ranked: Sequence[Ranked], size: int, seed: int | str, explore: bool = True
) -> list[Slot]:
    """Best first, then the exploring slot, if any story is left over for it."""
    if not ranked:
        return []
    exploring = explore and len(ranked) > size >= SMALLEST_EXPLORING_DIGEST
    picker = _Picker(taste, ranked, size)
    scores = np.array([each.score for each in ranked])
    promise = picker.fits.clip(0)
    for _ in range(min(size - exploring, len(ranked))):
        kept = np.prod(1 - REPETITION * picker.closeness() ** 2, axis=1)
        picker.pick(scores - promise * (1 - kept))
    chosen = [ranked[row] for row in sorted(picker.rows)]
    slots = [
        Slot(each.story, each.score, reason, exploring=False)
        for each, reason in zip(chosen, reasons(taste, chosen), strict=True)
    ]
    if exploring:
        # A vote teaches most on a story that might be liked, on a topic that the digest lacks.
        luck = random.Random(seed)
        hope = picker.fits + LUCK * np.array([luck.random() for _ in ranked])
        found = ranked[picker.pick(hope * (SAME_TOPIC - picker.closeness().max(1)).clip(1e-3), least_fit=DISLIKED)]
        slots.append(Slot(found.story, found.score, EXPLORING_REASON, exploring=True))
    return slots


class _Picker:
    def __init__(self, taste: Taste, ranked: Sequence[Ranked], size: int) -> None:
        stories = [each.story for each in ranked]
        self.size = size
        self.rows: list[int] = []
        self.domains = [story.domain for story in stories]
        self.sources = [{(share.source_id, share.source) for share in story.shares} for story in stories]
        self.by_domain: Counter[str] = Counter()
        self.by_source: Counter[tuple[int, str]] = Counter()
        self.fits, self.topics = np.array([each.fit for each in ranked]), np.array([each.topic for each in ranked])
        # Without votes, nothing says that a story is not good.
        self.standing = self.fits if taste.voted_stories else np.full(len(stories), GOOD)

    def closeness(self) -> NDArray[np.floating]:  # (stories, chosen)
        return (self.topics @ self.topics[self.rows].T).clip(0, 1)

    def pick(self, worth: Scores, least_fit: float = GOOD) -> int:
        free = np.ones(len(worth), bool)
        free[self.rows] = False
        domains = np.array([self.by_domain[domain] for domain in self.domains])
        # Any one of a story's sources may carry it.
        sources = np.array([min(map(self.by_source.__getitem__, each), default=0) for each in self.sources])
        # Each limit narrows the choice only if that leaves a story worth showing. So a desk with one source still
        # gets many domains, and the other way round.
        for share, fit in LIMITS:
            for taken in (domains, sources):
                room = free & (taken < math.ceil(share * self.size))
                if (room & (self.standing >= min(fit, least_fit))).any():
                    free = room
        row = int(np.where(free, worth, -np.inf).argmax())
        self.rows.append(row)
        if self.domains[row]:
            self.by_domain[self.domains[row]] += 1
        self.by_source.update(self.sources[row])
        return row
