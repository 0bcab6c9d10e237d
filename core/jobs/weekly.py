"""The weekly round of challengers: each desk's tuning and sentiment head, then the shared scorer."""

import logging
from collections.abc import Callable
from datetime import datetime
from functools import partial

from core.digest.pool import Archive
from core.digest.watchlist import shown_labels
from core.domain.company import Company
from core.domain.desk import Desk
from core.inference.frontpage import item_of
from core.inference.serving import Models
from core.ranking.retuning import FEWEST_VOTES, retune
from core.ranking.tuning import Tuning
from core.store import desks, hacker_news, watchlist
from core.store.database import Database
from core.store.retention import KEEP_MESSAGES
from models.frontpage import items
from models.sentiment.corrections import fit_corrections
from models.sentiment.head import Head
from models.sentiment.labels import LABELS, LabelledText

log = logging.getLogger(__name__)


def retrain_everything(db: Database, models: Models, now: datetime) -> bool:
    """False if a step failed. The scorer comes last, since it is the one that may run out of memory or time."""
    archive = Archive(db, models)
    steps: list[Callable[[], None]] = []
    for desk in db.read_now(desks.active):
        steps += [partial(retune_taste, archive, desk, now), partial(refit_sentiment, archive, desk, now)]
    steps.append(partial(retrain_scorer, archive))
    complete = True
    for step in steps:
        try:
            step()
        except Exception:  # One desk's odd data must not cost the others their turn.
            log.exception("A step of retraining failed, and changed nothing.")
            complete = False
    return complete


def retrain_scorer(archive: Archive) -> None:
    from models.frontpage.train.retraining import MOST_ROWS, challenge

    examples = [
        items.Example(item_of(row.headline, row.url, row.sharer), row.frontpage, row.posted_at)
        for row in archive.db.read_now(hacker_news.settled, MOST_ROWS)
    ]
    if examples:
        log.info("The front-page scorer: %s", challenge(archive.models.versions, examples).reason)


def retune_taste(archive: Archive, desk: Desk, now: datetime) -> None:
    evidence = archive.evidence(desk, now)
    current = Tuning.from_json(desk.tuning) if desk.tuning else None
    background = archive.background(desk, now) if len(evidence.votes) >= FEWEST_VOTES else []
    if won := retune(evidence.votes, evidence.interests, background, current):
        tuning, figures = won
        archive.db.write_now(desks.update, desk.id, tuning=tuning.to_json())
        log.info("Desk %d has a new tuning: %s", desk.id, figures)


def refit_sentiment(archive: Archive, desk: Desk, now: datetime) -> None:
    companies = {company.name.casefold(): company for company in archive.db.read_now(watchlist.watched, desk.id)}
    corrections: list[LabelledText] = []
    # Members correct only mistakes, so the labels that they let stand are what holds the right answers in place.
    standing: list[LabelledText] = []
    for each in shown_labels(archive, desk, now - KEEP_MESSAGES):
        name = companies.get(each.company.casefold(), Company(each.company)).named_in(each.headline) or each.company
        if (label := each.correction or each.label) in LABELS:
            (corrections if each.correction else standing).append(LabelledText(each.headline, name, label))
    champion = Head.from_bytes(desk.sentiment_head)
    if champion and not champion.rests_on(corrections):
        champion = None
    challenger = fit_corrections(archive.models.judge(), corrections, champion, standing) if corrections else None
    if challenger or (desk.sentiment_head and not champion):
        archive.db.write_now(desks.update, desk.id, sentiment_head=challenger and challenger.to_bytes())
        archive.db.write_now(watchlist.rescan, desk.id)
        log.info("Desk %d has %s sentiment head.", desk.id, "a new" if challenger else "lost the grounds for its")
