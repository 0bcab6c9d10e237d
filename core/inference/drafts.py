"""Ranks with nothing stored, for `newsdesk preview` and `newsdesk rank`, and for a headline given to `/score`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from pathlib import Path

from core.domain.bylines import split_byline
from core.domain.links import domain_of
from core.domain.story import Share, Story, Vote
from core.events.grouping import group_events
from core.inference.serving import Models, scorer_item
from core.ranking.reasons import reasons
from core.ranking.scores import BACKGROUND_SIZE, Ranked, fit_taste, rank
from core.ranking.selection import select_digest
from core.sources.types import HACKER_NEWS, Entry
from core.tables.table import Row, read_table

OPTIONAL_COLUMNS = ("url", "sharer", "summary", "authors")


@dataclass(frozen=True)
class Draft:
    """Holds a story that the models have yet to read."""

    entry: Entry
    dated_at: datetime
    shares: tuple[Share, ...] = ()


def read_drafts(models: Models, drafts: Sequence[Draft], for_hacker_news: bool = False) -> list[Story]:
    entries = [draft.entry for draft in drafts]
    items = [scorer_item(entry.headline, entry.url, entry.domain) for entry in entries]
    readings = models.read(items, [entry.summary for entry in entries], for_hacker_news)
    return [
        Story(
            id=0,
            headline=draft.entry.headline,
            url=draft.entry.url,
            link_key=draft.entry.link_key,
            domain=draft.entry.domain,
            dated_at=draft.dated_at,
            vector=reading.vector,
            chance=reading.chance,
            summary=draft.entry.summary,
            english=reading.english,
            shares=draft.shares,
            significance=reading.significance,
            profile=reading.profile,
            authors=draft.entry.authors,
            discussion=draft.entry.discussion,
        )
        for draft, reading in zip(drafts, readings, strict=True)
    ]


def rank_feeds(
    models: Models, feeds: Sequence[tuple[str, Sequence[Entry]]], top: int | None, now: datetime
) -> list[tuple[Ranked, str]]:
    """Returns stories with their reasons, best first. Without `top` it returns all, however many a source has."""
    dates = [date for _, entries in feeds for entry in entries if (date := entry.date_as_of(now)) and date <= now]
    # Age counts from the newest entry, so that a saved feed ranks as it did on its day.
    latest, earliest = max(dates, default=now), min(dates, default=now)
    drafts = [
        Draft(
            entry,
            earliest if entry.date_unreadable else min(entry.date_as_of(now) or latest, latest),
            (Share(title, number),),
        )
        for number, (title, entries) in enumerate(feeds, 1)
        for entry in entries
    ]
    hacker_news = any(domain_of(draft.entry.discussion) == HACKER_NEWS.host for draft in drafts)
    stories = read_drafts(models, drafts, hacker_news)
    taste = fit_taste([], [], stories, latest, usual_chance=models.usual_chance(hacker_news))
    ranked = rank(taste, group_events(stories), latest)
    if top is not None:
        chosen = {slot.story for slot in select_digest(taste, ranked, top, seed=0, explore=False)}
        ranked = [each for each in ranked if each.story in chosen]
    return list(zip(ranked, reasons(taste, ranked), strict=True))


def rank_file(models: Models, votes_file: Path, file: Path, now: datetime) -> Iterator[Ranked]:
    """Scores each row, in the file's order. Its first rows stand for the desk's unvoted stories."""
    voted = list(read_table(votes_file, ["headline", "vote"], [*OPTIONAL_COLUMNS, "posted_at"]))
    values = [row.vote("vote") for row in voted]
    drafts = [_draft(row, row.date("posted_at") if row["posted_at"] else now) for row in voted]
    unranked = (_draft(row, now) for row in read_table(file, ["headline"], OPTIONAL_COLUMNS))
    chunks = (read_drafts(models, chunk) for chunk in iter(lambda: list(islice(unranked, BACKGROUND_SIZE)), []))
    first = next(chunks, [])
    votes = [Vote(s, "", value, s.dated_at) for s, value in zip(read_drafts(models, drafts), values, strict=True)]
    taste = fit_taste(votes, [], first, now, usual_chance=models.usual_chance(follows_hacker_news=False))
    for stories in chain([first], chunks):
        ranked = {each.story: each for each in rank(taste, stories, now)}
        yield from (ranked[story] for story in stories)


def _draft(row: Row, dated_at: datetime) -> Draft:
    authors = _distinct(split_byline(row["authors"]))
    entry = Entry(row.text("headline"), row["url"], domain_of(row["url"]), row["summary"], authors=authors)
    return Draft(entry, dated_at, tuple(map(Share, _distinct(row["sharer"].split("|")))))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))
