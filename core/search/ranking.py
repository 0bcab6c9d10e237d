"""Finds the stories that a few words describe, by their meaning and by the very words.

scan every story's sketch -> load the likeliest -> score them exactly -> group them into events
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from core.domain.desk import Desk
from core.domain.period import Period
from core.domain.phrases import has_phrase
from core.domain.story import Story, Vector
from core.events.grouping import group_events
from core.events.sketch import having_terms, rough_cosines, story_terms, terms_of
from core.inference.serving import Models, scorer_item
from core.store.news import archive
from models.events.model import event_model
from models.events.terms import NAME

LOADED, GROUPED = 120, 50  # stories
MOST_TERMS = 16
PER_WORDS = 0.3  # Having all the words adds this to a story's cosine.
OUTSIDE_HEADLINE = 0.75  # A word counts for this much in a summary, a byline or a site's name.
AS_TYPED = 0.5  # A name such as AT&T is several terms, and a story that has it whole gains this.
PER_SIGNIFICANCE, PER_SIGNIFICANCE_FOR_A_NAME = 0.05, 0.6  # Whoever types just a name wants its big news.
COSINE_FOR_A_NAME = 0.5  # Nearness to a bare name mostly says how often a story repeats it.
# A story is found if it has this share of the words, by their rarity, or if its cosine and words add up to this.
ENOUGH_WORDS, ENOUGH = 0.7, 0.38
# A match by meaning that is this far below the best only distracts from it, unless it is a good one in itself.
NEAR_THE_BEST, GOOD = 0.25, 0.6
PRIOR_STORIES = 2000  # On a small desk, the lexicon says how rare a word is.

_QUOTATION = re.compile(r'["“„]([^"“”]+)["”“]')


@dataclass(frozen=True)
class Query:
    text: str
    terms: Sequence[str]
    phrases: Sequence[str]  # They were in quotation marks, so a story must have them as they stand.
    vector: Vector

    @classmethod
    def read(cls, models: Models, text: str) -> "Query":
        [reading] = models.read([scorer_item(text, "", "")], [""])
        return cls(text, terms_of(text)[:MOST_TERMS], _QUOTATION.findall(text), reading.vector)

    @property
    def is_name(self) -> bool:
        """Tells whether it has only names. By meaning, a name would find its rivals, or words that look like it."""
        return all(event_model().lexicon.usage(term).capital > NAME for term in self.terms)


@dataclass(frozen=True)
class Hit:
    story: Story  # This is the telling that fits the words best.
    event: Story


class _Fit(NamedTuple):
    story: Story
    score: float
    by_words: bool


def search(
    connection: Connection,
    desk: Desk,
    query: Query,
    now: datetime,
    reader: str,
    period: Period | None = None,
    among: Collection[int] | None = None,
) -> list[Hit]:
    """Returns each event once, the best first."""
    ids, sketches = archive.sketches(connection, desk.id, period, among)
    if not (len(ids) and query.terms):
        return []
    in_headline, elsewhere = (having_terms(sketches, part, query.terms) for part in ("headline", "other"))
    weights = _rarities(query.terms, in_headline | elsewhere)
    rough = rough_cosines(sketches, query.vector) + PER_WORDS * _share_of_words(weights, in_headline, elsewhere)
    for phrase in query.phrases:
        rows = [query.terms.index(term) for term in terms_of(phrase) if term in query.terms]
        rough += (in_headline | elsewhere)[rows].all(0)
    likeliest = np.argpartition(-rough, min(LOADED, len(ids)) - 1)[:LOADED]
    stories = archive.load(connection, desk, sorted(ids[likeliest].tolist()), now, reader)

    fits = [fit for story in stories if (fit := _fit(query, weights, story))]
    fits.sort(key=lambda fit: (fit.score, fit.story.dated_at), reverse=True)
    best = [each.story for each in fits if each.by_words or each.score >= min(GOOD, fits[0].score - NEAR_THE_BEST)]
    best = best[:GROUPED]
    places = {story.id: place for place, story in enumerate(best)}
    return [Hit(best[min(places[each.id] for each in event.tellings)], event) for event in group_events(best)]


def words_of(story: Story) -> str:
    """Returns all the text in which a name is looked for."""
    return " | ".join([story.headline, story.summary, *story.authors, story.domain])


def _rarities(terms: Sequence[str], having: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Returns each term's share of the query, which grows with its rarity on this desk."""
    usual = np.array([event_model().lexicon.usage(term).share for term in terms])
    shares = (having.sum(1) + PRIOR_STORIES * usual) / (having.shape[1] + PRIOR_STORIES)
    rarities = -np.log(shares.clip(max=0.9), dtype=np.float32)
    return rarities / rarities.sum()


def _share_of_words(
    weights: NDArray[np.float32], in_headline: NDArray[np.bool_], elsewhere: NDArray[np.bool_]
) -> NDArray[np.float32]:
    return weights @ np.maximum(in_headline, np.float32(OUTSIDE_HEADLINE) * elsewhere)


def _fit(query: Query, weights: NDArray[np.float32], story: Story) -> _Fit | None:
    """Returns None for a story that the words do not describe."""
    if not all(has_phrase(words_of(story), phrase.strip()) for phrase in query.phrases):
        return None
    parts = story_terms(story.headline, story.summary, story.authors, story.domain)
    words = float(_share_of_words(weights, *(np.array([term in part for term in query.terms]) for part in parts)))
    if query.is_name and not words:
        return None
    # The reader knows only English, and puts all other text close together.
    cosine = max(0.0, float(story.vector @ query.vector)) if story.english else 0.6 * words
    score = cosine * (COSINE_FOR_A_NAME if query.is_name else 1) + PER_WORDS * words
    if len(query.terms) > 1 and " " not in query.text and has_phrase(words_of(story), query.text):
        score += AS_TYPED
    by_words = words >= ENOUGH_WORDS or bool(query.phrases)
    weight = PER_SIGNIFICANCE_FOR_A_NAME if query.is_name else PER_SIGNIFICANCE
    return _Fit(story, score + weight * story.significance, by_words) if by_words or score >= ENOUGH else None
