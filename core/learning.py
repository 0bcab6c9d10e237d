"""The weekly round of challengers: the shared scorer, then each desk's tuning and sentiment head."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from core.companies import Company
from core.desk import Desk
from core.inference import Models
from core.items import item_of
from core.pool import Archive
from core.retuning import retune
from core.store import desks, hacker_news, watchlist
from core.store.database import Database
from core.store.upkeep import KEEP_MESSAGES
from core.tuning import Tuning
from core.watchlist import shown_labels
from models.frontpage.items import Example
from models.sentiment.corrections import fit_corrections
from models.sentiment.head import Head

log = logging.getLogger(__name__)


def retrain_everything(db: Database, models: Models, now: datetime) -> None:
    archive = Archive(db, models)
    steps: list[Callable[[], None]] = [partial(retrain_scorer, archive)]
    for desk in db.read_now(desks.active):
        steps += [partial(retune_taste, archive, desk, now), partial(refit_sentiment, archive, desk, now)]
    for step in steps:
        try:
            step()
        except Exception:  # One desk's odd data must not cost the others their turn.
            log.exception("A step of retraining failed, and changed nothing.")


def retrain_scorer(archive: Archive) -> None:
    from models.frontpage.retraining import challenge

    examples = [
        Example(item_of(row.headline, row.url, row.sharer), row.frontpage, row.posted_at)
        for row in archive.db.read_now(hacker_news.settled)
    ]
    if examples:
        log.info("The front-page scorer: %s", challenge(archive.models.versions, examples).reason)


def retune_taste(archive: Archive, desk: Desk, now: datetime) -> None:
    evidence = archive.evidence(desk, now)
    current = Tuning.from_json(desk.tuning) if desk.tuning else None
    if won := retune(evidence.votes, evidence.interests, evidence.background, current):
        tuning, figures = won
        archive.db.write_now(desks.update, desk.id, tuning=tuning.to_json())
        log.info("Desk %d has a new tuning: %s", desk.id, figures)


def refit_sentiment(archive: Archive, desk: Desk, now: datetime) -> None:
    companies = {company.name.casefold(): company for company in archive.db.read_now(watchlist.watched, desk.id)}
    shown = [
        (headline, companies.get(name.casefold(), Company(name)).named_in(headline) or name, label)
        for headline, name, label in shown_labels(archive, desk, now - KEEP_MESSAGES)
    ]
    examples = [(headline, name, label) for headline, name, label in shown if label]
    # Members correct only mistakes, so the labels that they let stand are what holds the right answers in place.
    uncorrected = [(headline, name) for headline, name, label in shown if not label]
    current = Head.from_bytes(desk.sentiment_head) if desk.sentiment_head else None
    if examples and (head := fit_corrections(archive.models.judge(), examples, current, uncorrected)):
        archive.db.write_now(desks.update, desk.id, sentiment_head=head.to_bytes())
        archive.db.write_now(watchlist.rescan, desk.id)
        log.info("Desk %d has a new sentiment head, from %d corrections.", desk.id, len(examples))
