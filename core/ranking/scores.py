"""Orders a desk's events by its own taste, plus a prior that gives way as votes arrive."""

import math
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.domain.phrases import author_key
from core.domain.story import Interest, Story, Vector, Vote
from core.ranking.prior import Mix, Prior, prior_of
from core.ranking.tuning import Tuning
from core.ranking.vote_weights import Tally, identity, tallies
from models.language import is_english
from models.reader.labels import MAJOR_NEWS, SOLID_NEWS
from models.taste.crowd import Crowd
from models.taste.model import Solution, TasteExample, TasteModel
from models.taste.traits import TasteInput

BACKGROUND_SIZE = 2500

# A like is an example with target 1 and weight 1. An unvoted story has target 0.
DISLIKE_TARGET, DISLIKE_WEIGHT = -0.18, 0.65
INTEREST_WEIGHT = 1.5
PER_TYPED_AUTHOR = 0.4  # This is added whole, so that it counts as much on a paper with twenty authors.
BACKGROUND_EXAMPLES, BACKGROUND_WEIGHT = 500, 0.13
SILENCES, SILENCE_WEIGHT = 200, 0.12
DISLIKING = 0.2  # On a desk where this share of the votes are dislikes, silence adds nothing to them.
# Likes that outweighed all else would make every topic seem liked. These powers of their excess restore the balance.
CROWDED_VOTES, CROWDED_BACKGROUND = -0.7, 0.3

# The prior is halfway to what it keeps for good after so many voted stories. The front-page chance keeps nothing.
PRIOR_HALF_WAY, PRIOR_KEPT = 3, 0.12
CHANCE_HALF_WAY = 5
PER_DISLIKED_SHARE = 0.1  # A member's next share loses this for each dislike of their shares, less the likes.
DISFAVOUR_LASTS = timedelta(days=30)

Scores = NDArray[np.floating]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Ranked:
    story: Story
    score: float
    fit: float  # the part of the score that is the desk's own
    prior: Prior
    topic: Vector = field(compare=False, repr=False)  # where the story lies for this desk


class Solved(NamedTuple):
    """Holds all that a taste needs from an earlier fit to the same inputs."""

    solution: Solution
    sample_ids: NDArray[np.int64]
    landmarks: Crowd  # the first stories of that sample


@dataclass(frozen=True, eq=False)
class Taste:
    """Holds a desk's fitted model, and what else of its feedback a score needs."""

    model: TasteModel | None  # None with neither votes nor interests
    judged: Sequence[Interest | Tally]  # in the order of the model's first examples
    voted_stories: int
    sample_ids: NDArray[np.int64]  # of the unvoted stories that follow those among the model's examples
    now: datetime
    tuning: Tuning
    usual_chance: float | None  # None where the front-page chance does not count
    disfavour: Mapping[str, int] = field(default_factory=dict)  # by sharing member, dislikes less likes
    typed_authors: Mapping[str, Interest] = field(default_factory=dict)  # Any interest may be an author's name.


def fit_taste(
    votes: Sequence[Vote],
    interests: Sequence[Interest],
    background: Sequence[Story],
    now: datetime,
    tuning: Tuning | None = None,
    shown: Sequence[Story] = (),
    usual_chance: float | None = None,
    vectors: Crowd | None = None,
    solved: Solved | None = None,
) -> Taste:
    """Fits a desk's taste. `background` is the desk's recent stories and `shown` its past digests', newest first.

    Where `vectors` has all the unvoted ones, a sample will do for `background`. A taste that has been `solved`
    needs none.
    """
    tuning = tuning or Tuning()
    voted_on = sorted(tallies(votes, tuning.memory, interests), key=_landmark_order)
    voted = {identity(tally.story) for tally in voted_on}
    unvoted = [story for story in background if identity(story) not in voted][:BACKGROUND_SIZE]
    judged: list[Interest | Tally] = [*interests, *voted_on]
    if not judged:
        return Taste(None, [], 0, np.empty(0, np.int64), now, tuning, usual_chance)

    if solved:
        solution, sample_ids, landmarks = solved
        usual = [TasteInput(vector, "", english, domain=name) for vector, english, name in zip(*landmarks, strict=True)]
    else:
        sample = spread(unvoted, BACKGROUND_EXAMPLES)
        solution, sample_ids, usual = None, np.array([story.id for story in sample], np.int64), [*map(item_of, sample)]
    silences = []
    if votes and (silence := 1 - sum(vote.value < 0 for vote in votes) / len(votes) / DISLIKING) > 0:
        ignored = [story for story in shown if identity(story) not in voted][:SILENCES]
        silences = [TasteExample(item_of(story), 0.0, silence * SILENCE_WEIGHT) for story in ignored]
    excess = _excess_of_likes(voted_on, silences)
    examples = [_example(each, tuning.trust * excess**CROWDED_VOTES) for each in judged]
    weight = BACKGROUND_WEIGHT * excess**CROWDED_BACKGROUND
    unjudged = [*(TasteExample(item, 0.0, weight, sampled=True) for item in usual), *silences]
    multipliers = {"words": tuning.words, "origin": tuning.origin}
    model = TasteModel(examples, unjudged, vectors or Crowd.of(unvoted), multipliers, solution)
    authors = {author_key(interest.text): interest for interest in interests}
    return Taste(model, judged, len(voted_on), sample_ids, now, tuning, usual_chance, _disfavour(votes, now), authors)


def rank(taste: Taste, stories: Sequence[Story], now: datetime) -> list[Ranked]:
    return sorted(_scored(taste, stories, [now] * len(stories)), key=lambda each: -each.score)


def scores_at(taste: Taste, stories: Sequence[Story], moments: Sequence[datetime]) -> Scores:
    return np.array([each.score for each in _scored(taste, stories, moments)])


def own_scores(taste: Taste, stories: Sequence[Story]) -> Scores:
    return _read(taste, stories)[0]


def members_of(story: Story) -> set[str]:
    """Returns who is answerable for a story that no source brought."""
    return {share.member for share in story.shares} if story.from_members else set()


def typed_author_lifts(taste: Taste, story: Story) -> dict[str, float]:
    """Returns what each author of a story adds to its fit for having been liked or disliked by name."""
    names = (name for telling in story.tellings for name in telling.authors)
    interests = {name: taste.typed_authors.get(author_key(name)) for name in names}
    return {name: PER_TYPED_AUTHOR * _target(interest) for name, interest in interests.items() if interest}


def item_of(story: Story) -> TasteInput:
    text = f"{story.headline} {story.summary}" if story.summary else story.headline
    sources = tuple(dict.fromkeys([share.source for share in story.shares if share.source]))
    accounts = tuple(dict.fromkeys([share.account for share in story.shares if share.account]))
    sorts = sorts_of(story.kind, story.significance) if story.english else ()
    authors = tuple(dict.fromkeys(map(author_key, story.authors)))
    return TasteInput(story.vector, text, story.english, story.url, story.domain, sources, accounts, sorts, authors)


def sorts_of(kind: str, significance: float) -> tuple[str, ...]:
    """Names the sorts of story that a desk may care for more or less than others, whatever their subject."""
    if kind != "news":
        return (kind,)
    return tuple(
        name for name, least in (("big news", SOLID_NEWS), ("major news", MAJOR_NEWS)) if significance >= least
    )


def spread(rows: Sequence[T], count: int) -> list[T]:
    """Returns at most `count` rows, evenly spaced."""
    return list(rows) if len(rows) <= count else [rows[n * len(rows) // count] for n in range(count)]


def _scored(taste: Taste, stories: Sequence[Story], moments: Sequence[datetime]) -> Iterator[Ranked]:
    fits, topics = _read(taste, stories)
    mix = Mix(stories)
    kept = PRIOR_KEPT + (1 - PRIOR_KEPT) / (1 + taste.voted_stories / PRIOR_HALF_WAY)
    chance_kept = 1 / (1 + taste.voted_stories / CHANCE_HALF_WAY)
    for story, fit, topic, moment in zip(stories, fits.tolist(), topics, moments, strict=True):
        prior = prior_of(story, mix, moment, taste.usual_chance, kept)
        prior = prior._replace(chance=chance_kept * prior.chance)
        fit -= PER_DISLIKED_SHARE * min((taste.disfavour.get(member, 0) for member in members_of(story)), default=0)
        yield Ranked(story, fit + sum(prior), fit, prior, topic)


def _disfavour(votes: Sequence[Vote], now: datetime) -> dict[str, int]:
    """Counts the recent dislikes of each member's shares, less the likes, where those are fewer."""
    balance: Counter[str] = Counter()
    for vote in votes:
        if now - vote.at < DISFAVOUR_LASTS:
            for member in members_of(vote.story) - {vote.voter}:
                balance[member] -= vote.value
    return dict(+balance)


def _read(taste: Taste, stories: Sequence[Story]) -> tuple[Scores, Iterable[Vector]]:
    """Returns each story's fit and topic."""
    if taste.model is None or not stories:
        return np.zeros(len(stories)), [story.vector for story in stories]
    prediction = taste.model.predict([item_of(story) for story in stories])
    for_authors = [sum(set(typed_author_lifts(taste, story).values())) for story in stories]
    return prediction.scores.double().numpy() + for_authors, prediction.positions.topic.numpy()


def _excess_of_likes(voted_on: Sequence[Tally], silences: Sequence[TasteExample]) -> float:
    """Returns how many times the likes outweigh the dislikes, silences and a full sample, and at least 1."""
    likes = sum(tally.weight * tally.approval for tally in voted_on)
    against = sum(tally.weight for tally in voted_on) - likes + sum(silence.weight for silence in silences)
    return max(1.0, likes / (BACKGROUND_EXAMPLES * BACKGROUND_WEIGHT + against))


def _target(interest: Interest) -> float:
    return -1.0 if interest.disliked else 1.0


def _example(judged: Interest | Tally, trust: float) -> TasteExample:
    if isinstance(judged, Interest):
        item = TasteInput(judged.vector, judged.text, is_english(judged.text), domain=judged.domain)
        return TasteExample(item, _target(judged), INTEREST_WEIGHT)
    # The likes and the dislikes of one story amount to a single example.
    liked, disliked = judged.approval, (1 - judged.approval) * DISLIKE_WEIGHT
    target = (liked + disliked * DISLIKE_TARGET) / (liked + disliked)
    weight = trust * judged.weight * (liked + disliked)
    return TasteExample(item_of(judged.story), target, weight, judged.weight, judged.at.toordinal())


def _landmark_order(tally: Tally) -> float:
    """Makes a weighted draw that favours likes, and does not depend on the order of the votes."""
    draw = (zlib.crc32(tally.story.headline.encode(errors="replace")) + 1) / 2**32
    return -math.log(draw) / (tally.weight * (1 + 2 * tally.approval))
