"""Loads what a desk's taste is fitted to, and fits it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import compress

import numpy as np
from sqlalchemy import Connection

from core.domain.desk import Desk
from core.domain.emoji import vote_of
from core.domain.phrases import author_key, has_phrase
from core.domain.story import Interest, Story, Vector, Vote
from core.inference.serving import Models, scorer_item
from core.ranking.scores import BACKGROUND_EXAMPLES, BACKGROUND_SIZE, Solved, Taste, fit_taste
from core.ranking.tuning import Tuning
from core.sources.types import HACKER_NEWS_HOSTS
from core.store.desk import steering
from core.store.desk.steering import TypedInterest
from core.store.news import background, sources, stories
from core.store.posts import reactions
from core.store.posts.reactions import Reacted
from core.store.retention import KEEP_STORIES
from models.taste.crowd import Crowd

BACKGROUND_COVERS = KEEP_STORIES
BACKGROUND_MOVES_EVERY = timedelta(hours=1)
SILENCE_COVERS = timedelta(days=35)
TIME_TO_VOTE = timedelta(hours=12)  # Before that, no reaction to a story says nothing at all.
# Below this cosine a story is hardly ever on an interest's topic. At 0.4, a third of the topics present were missed.
MATCHES_FROM = 0.25
LONGEST_TOPIC = 4  # words


@dataclass(frozen=True)
class Feedback:
    """Holds what a desk's members have told it."""

    votes: list[Vote]
    typed_interests: tuple[TypedInterest, ...]
    history: list[Reacted]  # oldest first
    tuning: Tuning | None
    follows_hacker_news: bool

    def interests(self, models: Models) -> list[Interest]:
        return _read_interests(models, self.typed_interests)

    def passed_over(self, now: datetime) -> list[Story]:
        """Returns the stories of past digests that members have had the time to vote on, newest first."""
        return [
            each.story
            for each in reversed(self.history)
            if each.slot != "watchlist" and now - SILENCE_COVERS <= each.sent_at <= now - TIME_TO_VOTE
        ]


def load_feedback(
    connection: Connection, desk: Desk, now: datetime, reader: str, silence_covers: timedelta = SILENCE_COVERS
) -> Feedback:
    history = reactions.history(connection, desk.id, now - silence_covers, reader)
    votes = [
        Vote(each.story, voter, value, each.changed_at[voter])
        for each in history
        for voter, emoji in each.emoji.items()
        if (value := vote_of(emoji, desk.preferences.meanings))
    ]
    interests = tuple(steering.interests_of(connection, desk.id))
    tuning = Tuning.from_json(desk.tuning) if desk.tuning else None
    hosts = {each.source.host for each in sources.followed(connection, desk.id)}
    return Feedback(votes, interests, history, tuning, not hosts.isdisjoint(HACKER_NEWS_HOSTS))


def load_background(connection: Connection, desk: Desk, now: datetime, reader: str) -> list[Story]:
    """Loads the desk's recent stories that have been read."""
    recent = stories.seen_since(connection, desk.id, now - BACKGROUND_COVERS, BACKGROUND_SIZE, reader)
    return [story for story in recent if story.is_read]


def load_unvoted(
    connection: Connection, desk: Desk, now: datetime, reader: str, feedback: Feedback
) -> tuple[list[int], Crowd]:
    """Loads the desk's recent unvoted stories as ids and arrays.

    Among many, a few more change next to nothing. So they are taken in once an hour, and a taste keeps until then.
    """
    most = BACKGROUND_SIZE if feedback.votes or feedback.typed_interests else 0
    moved_at = now - (now - desk.created_at) % BACKGROUND_MOVES_EVERY
    ids, vectors = background.read(connection, desk.id, moved_at - BACKGROUND_COVERS, most, reader, before=moved_at)
    if len(ids) < min(most, BACKGROUND_EXAMPLES):
        ids, vectors = background.read(connection, desk.id, now - BACKGROUND_COVERS, most, reader)
    unvoted = ~np.isin(ids, [vote.story.id for vote in feedback.votes])
    return list(compress(ids, unvoted)), vectors.take(unvoted)


def fit(
    models: Models,
    feedback: Feedback,
    sample: Sequence[Story],
    vectors: Crowd,
    now: datetime,
    solved: Solved | None = None,
) -> Taste:
    interests, usual_chance = feedback.interests(models), models.usual_chance(feedback.follows_hacker_news)
    passed_over = feedback.passed_over(now)
    votes, tuning = feedback.votes, feedback.tuning
    return fit_taste(votes, interests, sample, now, tuning, passed_over, usual_chance, vectors, solved)


def unmatched(models: Models, typed: Sequence[TypedInterest], recent: Sequence[Story]) -> list[str]:
    """Returns the interests that no recent story matches by meaning, words or author. Without stories, none."""
    if not recent:
        return []
    vectors = np.array([story.vector for story in recent])
    texts = "\0".join(f"{story.headline}\0{story.summary}" for story in recent)
    authors = {author_key(name) for story in recent for name in story.authors}
    return [
        interest.text
        for interest in _read_interests(models, typed)
        if (vectors @ interest.vector).max() < MATCHES_FROM
        and author_key(interest.text) not in authors
        and not has_phrase(texts, interest.text.removesuffix("s"))  # That finds the singular too.
    ]


def _read_interests(models: Models, typed: Sequence[TypedInterest]) -> list[Interest]:
    vectors = _vectors_of(models, models.reader_identity(), tuple(map(_as_headline, typed))) if typed else []
    return [
        Interest(each.text, vector, each.domain, each.disliked) for each, vector in zip(typed, vectors, strict=True)
    ]


def _as_headline(typed: TypedInterest) -> str:
    """A bare topic is read as a textbook would mean it: "semiconductors" would find physics, and no chipmaker."""
    is_bare = not typed.url and len(typed.text.split()) <= LONGEST_TOPIC and not has_phrase(typed.text, "news")
    return f"{typed.text} news" if is_bare else typed.text


@lru_cache(maxsize=2048)
def _vectors_of(models: Models, reader: str, texts: tuple[str, ...]) -> list[Vector]:
    """Reads each as a headline, so that its vector lies where those of the stories do."""
    return [each.vector for each in models.read([scorer_item(text, "", "") for text in texts], [""] * len(texts))]
