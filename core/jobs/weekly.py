"""Runs the weekly round of challengers: each desk's tuning and sentiment head, then the shared scorer."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from core.digest.feedback import load_background, load_feedback
from core.domain.desk import Desk
from core.inference.frontpage import item_of
from core.inference.serving import Models
from core.jobs.reading import SLICE, StoryReader
from core.jobs.sentiment_head import refit_head
from core.ranking.retuning import FEWEST_VOTES, retune
from core.store.database import Database, in_chunks
from core.store.desk import desks, watchlist
from core.store.news import hacker_news
from models.frontpage import items
from models.frontpage.train.retraining import MOST_ROWS, challenge

log = logging.getLogger(__name__)


def retrain_everything(db: Database, models: Models, now: datetime) -> bool:
    """Returns False if a step failed. The scorer comes last, since it is the one that may run out of memory or time."""
    steps: list[Callable[[], None]] = []
    for desk in db.read_now(desks.active):
        steps += [partial(retune_taste, db, models, desk, now), partial(refit_sentiment, db, models, desk, now)]
    steps.append(partial(retrain_scorer, db, models))
    complete = True
    for step in steps:
        try:
            step()
        except Exception:  # One desk's odd data must not cost the others their turn.
            log.exception("A step of retraining failed, and changed nothing.")
            complete = False
    return complete


def retrain_scorer(db: Database, models: Models) -> None:
    examples = [
        items.Example(item_of(row.headline, row.url, row.sharer), row.frontpage, row.posted_at)
        for row in db.read_now(hacker_news.settled, MOST_ROWS)
    ]
    if examples:
        log.info("The front-page scorer: %s", challenge(models.versions, examples).reason)


def retune_taste(db: Database, models: Models, desk: Desk, now: datetime) -> None:
    story_reader, reader = StoryReader(db, models), models.reader_identity()
    for story_ids in in_chunks(db.read_now(story_reader.remembered, desk), SLICE):
        story_reader.read(story_ids)
    feedback = db.read_now(load_feedback, desk, now, reader)
    background = db.read_now(load_background, desk, now, reader) if len(feedback.votes) >= FEWEST_VOTES else []
    if won := retune(feedback.votes, feedback.interests(models), background, feedback.tuning):
        tuning, figures = won
        db.write_now(desks.update, desk.id, tuning=tuning.to_json())
        log.info("Desk %d has a new tuning: %s", desk.id, figures)


def refit_sentiment(db: Database, models: Models, desk: Desk, now: datetime) -> None:
    if desk.sentiment_head or db.read_now(watchlist.watched, desk.id):
        refit_head(db, models.judge(), desk, now)
