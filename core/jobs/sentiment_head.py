"""Keeps a desk's sentiment head fitted to its corrections, and to the model that serves."""

import logging
from datetime import datetime

from core.digest.watchlist import load_shown_labels
from core.domain.company import Company
from core.domain.desk import Desk
from core.inference.company_sentiment import CompanySentiment
from core.store.database import Database
from core.store.desk import desks, watchlist
from core.store.news import stories
from core.store.retention import KEEP_MESSAGES
from models.sentiment.corrections import fit_corrections
from models.sentiment.head import Head
from models.sentiment.labels import LABELS, LabelledText
from models.sentiment.model import SentimentModel

log = logging.getLogger(__name__)


def sentiment_for(db: Database, model: SentimentModel, desk: Desk | None, now: datetime) -> CompanySentiment:
    """Returns what judges a typed text as that desk's watchlist would."""
    if desk is None:
        return CompanySentiment(model)
    watched, titles = db.read_now(watchlist.watched, desk.id), db.read_now(stories.source_titles, desk.id)
    return CompanySentiment(model, watched, current_head(db, model, desk.id, now), list(titles.values()))


def current_head(db: Database, model: SentimentModel, desk_id: int, now: datetime) -> Head | None:
    """Returns the desk's head. One that was fitted on another model is refitted first, so no correction lapses."""
    desk = db.read_now(desks.get, desk_id)
    head = Head.from_bytes(desk.sentiment_head)
    return refit_head(db, model, desk, now) if head and head.model != model.identity else head


def refit_head(db: Database, model: SentimentModel, desk: Desk, now: datetime) -> Head | None:
    """Returns the head that serves from now on."""
    companies = {company.name.casefold(): company for company in db.read_now(watchlist.watched, desk.id)}
    corrections: list[LabelledText] = []
    # Members correct only mistakes, so the labels that they let stand are what holds the right answers in place.
    standing: list[LabelledText] = []
    for each in db.read_now(load_shown_labels, desk, now - KEEP_MESSAGES):
        names = companies.get(each.company.casefold(), Company(each.company)).names_for(each.headline) or each.company
        if (label := each.correction or each.label) in LABELS:
            (corrections if each.correction else standing).append(LabelledText(each.headline, names, label))
    champion = Head.from_bytes(desk.sentiment_head)
    if champion and not champion.rests_on(corrections):
        champion = None
    head = fit_corrections(model, corrections, champion, standing)
    if head is None and champion and champion.model == model.identity:
        return champion
    if head or desk.sentiment_head:
        db.write_now(desks.update, desk.id, sentiment_head=head and head.to_bytes())
        db.write_now(watchlist.rescan, desk.id)
        log.info("Desk %d has %s sentiment head.", desk.id, "a new" if head else "lost the grounds for its")
    return head
