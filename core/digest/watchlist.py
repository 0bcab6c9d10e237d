"""Finds a desk's stories that name a watched company, and labels them: by the model, or as members corrected it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from core.digest.pool import OVERLAP, Archive
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.emoji import correction_of
from core.domain.english import listed
from core.domain.mutes import Mutes
from core.domain.story import Story
from core.events.grouping import merge
from core.store import reactions, steering, stories, watchlist
from core.store.retention import KEEP_MENTIONS

if TYPE_CHECKING:
    from models.sentiment.judge import Judgement

ON_TOPIC = ("positive", "negative", "neutral")


@dataclass(frozen=True)
class Mention:
    story: Story  # an event, however many outlets told it
    label: str
    confidence: float
    seen_at: datetime
    corrected: bool = False


@dataclass(frozen=True)
class ShownLabel:
    headline: str
    company: str
    label: str | None
    correction: str | None  # the members'


@dataclass(frozen=True)
class Coverage:
    company: Company
    mentions: Sequence[Mention]  # the newest first

    def since(self, moment: datetime) -> "Coverage":
        return Coverage(self.company, [mention for mention in self.mentions if mention.seen_at > moment])

    def labelled(self, *labels: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.label in labels]

    def strongest(self) -> list[Mention]:
        """On-topic stories: the surest good or bad news first."""
        return sorted(self.labelled(*ON_TOPIC), key=lambda mention: (mention.label == "neutral", -mention.confidence))

    def tally(self) -> str:
        counts = Counter(mention.label for mention in self.mentions)
        parts = [listed([f"{counts[label]} {label}" for label in ON_TOPIC if counts[label]]) or "no on-topic story"]
        if counts["unsure"]:
            parts.append(f"{counts['unsure']} unsure")
        if counts["off-topic"]:
            parts.append(f"{counts['off-topic']} set aside as off-topic")
        return "; ".join(parts)


def coverage(archive: Archive, desk: Desk, since: datetime, now: datetime) -> list[Coverage]:
    db = archive.db
    companies = db.read_now(watchlist.watched, desk.id)
    if not companies:
        return []
    _scan(archive, desk, companies, now)
    rows = db.read_now(watchlist.mentions_since, desk.id, since)
    mutes = Mutes(db.read_now(steering.mutes_of, desk.id))
    found = archive.stories(db.read_now(stories.with_ids, desk.id, sorted({row.story_id for row in rows})))
    by_id = {story.id: story for story in found if not mutes.hiding(story)}
    corrected = {
        (each.company.casefold(), each.headline): each.correction
        for each in shown_labels(archive, desk)
        if each.correction
    }

    covered = []
    for company in companies:
        own = {row.story_id: row for row in rows if row.watch_id == company.id and row.story_id in by_id}
        mentions = []
        for event in merge([by_id[story_id] for story_id in own]):
            row = own[event.id]
            fixes = (corrected.get((company.name.casefold(), telling.headline)) for telling in (event, *event.merged))
            fix = next(filter(None, fixes), None)
            mentions.append(Mention(event, fix or row.label, 1.0 if fix else row.confidence, row.seen_at, bool(fix)))
        covered.append(Coverage(company, sorted(mentions, key=lambda mention: mention.story.dated_at, reverse=True)))
    return covered


def shown_labels(archive: Archive, desk: Desk, uncorrected_since: datetime | None = None) -> list[ShownLabel]:
    """For the labelled stories that were posted, oldest first."""
    return [
        ShownLabel(
            each.sighted.row.headline,
            each.company,
            each.label,
            correction_of(each.emoji.values(), desk.preferences.meanings),
        )
        for each in archive.db.read_now(reactions.history, desk.id, uncorrected_since)
        if each.company
    ]


def judge_for(archive: Archive, desk: Desk | None, pairs: Sequence[tuple[str, str]]) -> list["Judgement"]:
    from models.sentiment.head import Head

    return archive.models.judge().judge(pairs, Head.from_bytes(desk.sentiment_head) if desk else None)


def _scan(archive: Archive, desk: Desk, companies: Sequence[Company], now: datetime) -> None:
    starts = [(company.scanned_until or now - KEEP_MENTIONS) - OVERLAP for company in companies]
    texts = archive.db.read_now(stories.texts_since, desk.id, min(starts))
    for company, start in zip(companies, starts, strict=True):
        named = [(row, name) for row in texts if row.seen_at >= start and (name := company.named_in(row.headline))]
        judgements = judge_for(archive, desk, [(row.headline, name) for row, name in named]) if named else []
        found = [
            {"story_id": row.id, "label": j.label, "confidence": j.scores.get(j.label, 0.0), "seen_at": row.seen_at}
            for (row, _), j in zip(named, judgements, strict=True)
            if j.readable
        ]
        archive.db.write_now(watchlist.record_scan, company.id, found, now)
