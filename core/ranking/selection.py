"""Picks a digest from the ranked events: varied in subject and source, and with no story told twice."""

import math
import random
from collections import Counter
from collections.abc import Hashable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.domain.story import Story
from core.events.publishers import publisher_of
from core.events.turns import SAME_THREAD, centre_of, retelling, same_thread
from core.ranking.prior import Mix, beats_of
from core.ranking.reasons import reasons
from core.ranking.scores import Ranked, Scores, Taste, members_of
from models.reader.labels import USUAL_SIGNIFICANCE

REPETITION = 0.1  # what a story loses of its fit for each one on its topic that is already chosen
GOOD, DISLIKED = 0.1, -0.03  # fits
# The share of a digest that one source or domain may take, while another has a story that fits at least so well.
LIMITS = ((1 / 3, GOOD), (0.6, DISLIKED))
TURNS_OF_A_STORY = 2  # One running story takes no more slots than this.
RETELLING = 0.7  # A further turn loses this share of its score if it only tells a chosen or shown one again.
BEAT_ALLOWANCE = 2.0  # Unless the desk's taste wants more, a beat gets at most so many times its share of the sources.
CLEAR_BEAT = 0.3  # A story with no beat as likely as this, such as one in another language, belongs to none.
LOSES_SLOT = 2  # A member whose shares have this many more dislikes than likes gets no slot for them.
SMALLEST_EXPLORING_DIGEST = 3
SAME_TOPIC = 0.8  # a cosine
LUCK = 0.1  # lets a story that is like nothing the desk has seen be explored too
EXPLORED_WORTH = 0.2  # Of two stories that would teach as much, the weightier is explored.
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
    """Returns the best first, then the exploring slot, if any story is left over for it."""
    ranked = [each for each in ranked if not _forfeited(each.story, taste)]
    if not ranked:
        return []
    exploring = explore and len(ranked) > size >= SMALLEST_EXPLORING_DIGEST
    picker = _Picker(taste, ranked, size)
    scores = np.array([each.score for each in ranked])
    promise = picker.fits.clip(0)
    worth = np.array([max(0.0, each.prior.significance) + each.prior.coverage for each in ranked])
    # Minor stories that share a name, such as two guides to one tool, have a subject in common and no running story.
    running = np.array([each.story.significance >= USUAL_SIGNIFICANCE for each in ranked])
    while len(picker.rows) < size - exploring and picker.free.any():
        kept = np.prod(1 - REPETITION * picker.closeness() ** 2, axis=1)
        at_stake = worth + promise * (running | (picker.retold == 1))
        picker.pick(scores - promise * (1 - kept) - RETELLING * picker.retold * at_stake)
    chosen = [ranked[row] for row in sorted(picker.rows)]
    slots = [
        Slot(each.story, each.score, reason, exploring=False)
        for each, reason in zip(chosen, reasons(taste, chosen), strict=True)
    ]
    if exploring and picker.free.any():
        # A vote teaches most on a story that might be liked, on a topic that the digest lacks.
        luck = random.Random(seed)
        hope = picker.fits + LUCK * np.array([luck.random() for _ in ranked])
        news = np.array([1 - each.story.junk for each in ranked]) * (1 - picker.retold)
        lacking = (SAME_TOPIC - picker.closeness().max(1)).clip(1e-3)
        found = ranked[picker.pick(hope * lacking - (1 - news) + EXPLORED_WORTH * worth, least_fit=DISLIKED)]
        slots.append(Slot(found.story, found.score, EXPLORING_REASON, exploring=True))
    return slots


def _forfeited(story: Story, taste: Taste) -> bool:
    members = members_of(story)
    return bool(members) and all(taste.disfavour.get(member, 0) >= LOSES_SLOT for member in members)


class _Picker:
    """Keeps count of what has been picked, and applies the limits to the next pick."""

    def __init__(self, taste: Taste, ranked: Sequence[Ranked], size: int) -> None:
        self.stories = stories = [each.story for each in ranked]
        self.size = size
        self.rows: list[int] = []
        self.free = np.ones(len(stories), bool)
        self.fits, self.topics = np.array([each.fit for each in ranked]), np.array([each.topic for each in ranked])
        self.centres = np.array([centre_of(story) for story in stories])
        self.retold = np.array([story.retold for story in stories])
        self.turns: list[set[int]] = [set() for _ in stories]  # for each story, the picked rows of its running story
        # Without votes, nothing says that a story is not good. A limit never makes room for junk, though.
        standing = self.fits if taste.voted_stories else np.full(len(stories), GOOD)
        self.standing = np.where([story.junk > 0.5 for story in stories] & (self.fits < GOOD), -np.inf, standing)

        # Any one of an event's publishers, sources or sharing members may carry it.
        self.publishers = [{publisher_of(telling) for telling in story.tellings} - {""} for story in stories]
        self.sources = [{(share.source_id, share.source) for share in story.shares} for story in stories]
        self.members = {row: members for row, story in enumerate(stories) if (members := members_of(story))}
        self.taken: Counter[Hashable] = Counter()
        beats = np.array([beats_of(story) for story in stories])
        self.beats = beats.argmax(1)
        self.beyond_beats = (self.fits >= GOOD) | (beats.max(1) < CLEAR_BEAT)
        self.beat_room = (BEAT_ALLOWANCE * size * Mix(stories).beats).round().clip(1)

    def closeness(self) -> NDArray[np.floating]:  # (stories, chosen)
        return (self.topics @ self.topics[self.rows].T).clip(0, 1)

    def pick(self, worth: Scores, least_fit: float = GOOD) -> int:
        counts = [self._least_taken(self.publishers), self._least_taken(self.sources)]
        limits = [(taken < math.ceil(share * self.size), fit) for share, fit in LIMITS for taken in counts]
        limits.append(((self.beat_room[self.beats] > 0) | self.beyond_beats, GOOD))
        # Each limit narrows the choice only if that leaves a story worth showing. So a desk with one source still
        # gets many publishers, and the other way round.
        allowed = self.free
        for within, fit in limits:
            if (allowed & within & (self.standing >= min(fit, least_fit))).any():
                allowed = allowed & within
        row = int(np.where(allowed, worth, -np.inf).argmax())
        self._record(row)
        return row

    def _least_taken(self, carriers: Sequence[AbstractSet[Hashable]]) -> NDArray[np.integer]:
        taken = set(self.taken)
        return np.array(
            [min(map(self.taken.__getitem__, each), default=0) if each <= taken else 0 for each in carriers]
        )

    def _record(self, row: int) -> None:
        self.rows.append(row)
        self.free[row] = False
        self.beat_room[self.beats[row]] -= 1
        for carriers in (self.publishers[row], self.sources[row]):
            if carriers:
                self.taken[min(carriers, key=lambda carrier: (self.taken[carrier], str(carrier)))] += 1
        if members := self.members.get(row):
            for other, others in self.members.items():
                self.members[other] = others - members
                self.free[other] &= bool(self.members[other])

        cosines = self.centres @ self.centres[row]
        for other in np.flatnonzero(self.free & (cosines >= SAME_THREAD)).tolist():
            if same_thread(self.stories[row], self.stories[other]):
                # One publisher's series, such as a company's filings, is held back but never shut out.
                if len(self.publishers[row] | self.publishers[other]) != 1:
                    self.turns[other] |= {row} | self.turns[row]
                self.retold[other] = max(self.retold[other], retelling(cosines[other]))
        for turns in self.turns:  # What is a turn of an earlier pick in this running story now has two before it.
            if not turns.isdisjoint(self.turns[row]):
                turns.add(row)
        self.free &= np.array([len(turns) < TURNS_OF_A_STORY for turns in self.turns])
