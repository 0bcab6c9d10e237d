"""The order of a desk's stories: its own taste, plus a shared score that gives way as votes arrive."""

import math
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.domain.story import Interest, Story, Vector, Vote
from core.ranking.tuning import Tuning
from core.ranking.vote_weights import Verdict, identity, verdicts
from models.language import is_english
from models.taste.crowd import Crowd
from models.taste.model import TasteExample, TasteModel
from models.taste.traits import TasteInput

BACKGROUND_SIZE = 2500

# A like is an example with target 1 and weight 1. An unvoted story has target 0.
DISLIKE_TARGET, DISLIKE_WEIGHT = -0.18, 0.65
INTEREST_WEIGHT = 1.5
BACKGROUND_EXAMPLES, BACKGROUND_WEIGHT = 300, 0.09
SILENCES, SILENCE_WEIGHT = 200, 0.12
DISLIKING = 0.2  # On a desk where this share of the votes are dislikes, silence adds nothing to them.

# On the same scale, where a story that fits a desk well scores about 0.5.
PER_DOUBLING_OF_SHARERS = 0.08
WHEN_NEW, FRESHNESS_HALF_LIFE_HOURS = 0.06, 24
PER_CHANCE, USUAL_CHANCE = 0.4, 0.12
HALF_WAY_VOTES = 5

Scores = NDArray[np.floating]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Ranked:
    story: Story
    score: float
    fit: float  # the part of the score that is the desk's own
    topic: Vector = field(compare=False, repr=False)  # where the story lies for this desk


@dataclass(frozen=True, eq=False)
class Taste:
    model: TasteModel | None  # None with neither votes nor interests
    lessons: Sequence[Interest | Verdict]  # in the order of the model's landmarks
    voted_stories: int
    sampled: int  # unvoted stories, which follow the lessons among the model's examples
    now: datetime
    tuning: Tuning
    usual_chance: float


class SharedParts(NamedTuple):
    """The parts of a score that are the same for every desk."""

    sharers: float
    freshness: float
    chance: float


def fit_taste(
    votes: Sequence[Vote],
    interests: Sequence[Interest],
    background: Sequence[Story],
    now: datetime,
    tuning: Tuning | None = None,
    shown: Sequence[Story] = (),
    usual_chance: float = USUAL_CHANCE,
    crowd: Crowd | None = None,
) -> Taste:
    """`background` is the desk's recent stories and `shown` those of its past digests, both newest first.

    Where `crowd` has all the unvoted ones, a sample will do for `background`.
    """
    tuning = tuning or Tuning()
    judged = sorted(verdicts(votes, tuning.memory), key=_landmark_order)
    voted = {identity(verdict.story) for verdict in judged}
    unvoted = [story for story in background if identity(story) not in voted][:BACKGROUND_SIZE]
    lessons: list[Interest | Verdict] = [*interests, *judged]
    if not lessons:
        return Taste(None, [], 0, 0, now, tuning, usual_chance)

    unjudged = [TasteExample(item_of(story), 0.0, BACKGROUND_WEIGHT) for story in spread(unvoted, BACKGROUND_EXAMPLES)]
    sampled = len(unjudged)
    if votes and (silence := 1 - sum(vote.value < 0 for vote in votes) / len(votes) / DISLIKING) > 0:
        ignored = [story for story in shown if identity(story) not in voted][:SILENCES]
        unjudged += [TasteExample(item_of(story), 0.0, silence * SILENCE_WEIGHT) for story in ignored]
    examples = [_example(lesson, tuning.trust) for lesson in lessons]
    model = TasteModel(examples, unjudged, crowd or Crowd.of(unvoted), {"words": tuning.words, "origin": tuning.origin})
    return Taste(model, lessons, len(judged), sampled, now, tuning, usual_chance)


def rank(taste: Taste, stories: Sequence[Story], now: datetime) -> list[Ranked]:
    fits, topics = _read(taste, stories)
    ranked = (
        Ranked(story, fit + sum(shared_parts(taste, story, now)), fit, topic)
        for story, fit, topic in zip(stories, fits.tolist(), topics, strict=True)
    )
    return sorted(ranked, key=lambda each: -each.score)


def scores_at(taste: Taste, stories: Sequence[Story], moments: Sequence[datetime]) -> Scores:
    shared = [sum(shared_parts(taste, story, at)) for story, at in zip(stories, moments, strict=True)]
    return own_scores(taste, stories) + np.array(shared)


def own_scores(taste: Taste, stories: Sequence[Story]) -> Scores:
    return _read(taste, stories)[0]


def shared_parts(taste: Taste, story: Story, now: datetime) -> SharedParts:
    """Another site's front page comes to mean nothing to a desk. Wide and fresh news keeps half its worth."""
    left = 1 / (1 + taste.voted_stories / HALF_WAY_VOTES)
    kept = (1 + left) / 2
    hours = max(0.0, (now - story.dated_at).total_seconds() / 3600)
    return SharedParts(
        kept * PER_DOUBLING_OF_SHARERS * math.log2(max(1.0, sum(sharers_of(story).values()))),
        kept * WHEN_NEW * (0.5 ** (hours / FRESHNESS_HALF_LIFE_HOURS) - 0.5),
        left * PER_CHANCE * (story.chance - taste.usual_chance) if story.english else 0.0,
    )


def sharers_of(story: Story) -> dict[tuple[int, str] | str, float]:
    """Each source or account counts once, however often it passes a story on."""
    return {share.account or (share.source_id, share.source): share.weight for share in story.shares}


def item_of(story: Story) -> TasteInput:
    text = f"{story.headline} {story.summary}" if story.summary else story.headline
    if not story.shares:
        return TasteInput(story.vector, text, story.english, story.url, story.domain)
    sources = tuple(dict.fromkeys([share.source for share in story.shares if share.source]))
    accounts = tuple(dict.fromkeys([share.account for share in story.shares if share.account]))
    return TasteInput(story.vector, text, story.english, story.url, story.domain, sources, accounts)


def spread(rows: Sequence[T], count: int) -> list[T]:
    """At most `count`, evenly spaced."""
    return list(rows) if len(rows) <= count else [rows[n * len(rows) // count] for n in range(count)]


def _read(taste: Taste, stories: Sequence[Story]) -> tuple[Scores, Iterable[Vector]]:
    """Each story's fit and topic."""
    if taste.model is None or not stories:
        return np.zeros(len(stories)), [story.vector for story in stories]
    reading = taste.model.read([item_of(story) for story in stories])
    return reading.scores.double().numpy(), reading.places.topic.numpy()


def _example(lesson: Interest | Verdict, trust: float) -> TasteExample:
    if isinstance(lesson, Interest):
        item = TasteInput(lesson.vector, lesson.text, is_english(lesson.text), domain=lesson.domain)
        return TasteExample(item, 1.0, INTEREST_WEIGHT)
    # The likes and the dislikes of one story, as the single example that they amount to.
    liked, disliked = lesson.approval, (1 - lesson.approval) * DISLIKE_WEIGHT
    target = (liked + disliked * DISLIKE_TARGET) / (liked + disliked)
    weight = trust * lesson.weight * (liked + disliked)
    return TasteExample(item_of(lesson.story), target, weight, lesson.weight, lesson.at.toordinal())


def _landmark_order(verdict: Verdict) -> float:
    """A weighted draw that favours likes, and does not depend on the order of the votes."""
    draw = (zlib.crc32(verdict.story.headline.encode(errors="replace")) + 1) / 2**32
    return -math.log(draw) / (verdict.weight * (1 + 2 * verdict.approval))
