"""Says which of a desk's events concern each watched company, and with what label."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import Connection

from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.emoji import correction_of
from core.domain.english import listed
from core.domain.story import Story
from core.ranking.prior import PER_DOUBLING_OF_VOICES, PER_SIGNIFICANCE, voices_of
from core.store.desk.watchlist import StoryLabel, labels_since, watched
from core.store.posts import reactions
from models.sentiment.labels import OFF_TOPIC, POLARITIES, UNSURE


@dataclass(frozen=True)
class Watchlist:
    """Holds a desk's companies, with the model's labels and the members' corrections."""

    companies: Sequence[Company]
    labels: Sequence[StoryLabel]
    corrections: Mapping[tuple[str, str], str]  # by the company's folded name and the headline

    @cached_property
    def story_ids(self) -> frozenset[int]:
        return frozenset(each.story_id for each in self.labels)


@dataclass(frozen=True)
class Mention:
    """Holds one event that names a company, however many outlets told it."""

    story: Story
    telling: Story  # the event itself if its lead names the company, or else the biggest telling that does
    label: str
    seen_at: datetime  # of the first telling that names the company
    corrected: bool = False
    disputed: bool = False  # No label has most of its tellings.

    @property
    def weight(self) -> tuple[float, int, bool, datetime]:
        """Orders events by how big the news is for the company. A mention in passing does not make it its own."""
        size = PER_SIGNIFICANCE * self.telling.significance + PER_DOUBLING_OF_VOICES * math.log2(
            voices_of(self.telling)
        )
        decisive = self.label in ("positive", "negative")
        return size, len(self.story.tellings), decisive, self.story.dated_at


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

    def before(self, moment: datetime) -> "Coverage":
        return Coverage(self.company, [mention for mention in self.mentions if mention.seen_at < moment])

    def labelled(self, *labels: str) -> list[Mention]:
        return [mention for mention in self.mentions if mention.label in labels]

    def doubtful(self) -> list[Mention]:
        """Returns those on which a member's label would teach most."""
        return [mention for mention in self.mentions if mention.label == UNSURE or mention.disputed]

    def biggest_first(self) -> list[Mention]:
        """Returns all that was not set aside. News is no smaller because the model is unsure of its sentiment."""
        return sorted(self.labelled(*POLARITIES, UNSURE), key=lambda mention: mention.weight, reverse=True)

    def tally(self) -> str:
        counts = Counter(mention.label for mention in self.mentions)
        judged = listed([f"{counts[label]} {label}" for label in POLARITIES if counts[label]])
        parts = [judged] if judged else []
        if counts[UNSURE]:
            parts.append(f"{counts[UNSURE]} unsure")
        parts = parts or ["no on-topic story"]
        if counts[OFF_TOPIC]:
            parts.append(f"{counts[OFF_TOPIC]} set aside as off-topic")
        return "; ".join(parts)


def load_watchlist(connection: Connection, desk: Desk, since: datetime) -> Watchlist:
    companies = watched(connection, desk.id)
    if not companies:
        return Watchlist([], [], {})
    corrections = {
        (each.company.casefold(), each.headline): each.correction
        for each in load_shown_labels(connection, desk)
        if each.correction
    }
    return Watchlist(companies, labels_since(connection, desk.id, since), corrections)


def load_shown_labels(
    connection: Connection, desk: Desk, uncorrected_since: datetime | None = None
) -> list[ShownLabel]:
    """Loads the labels of the stories that were posted, oldest first."""
    meanings = desk.preferences.meanings
    return [
        ShownLabel(each.story.headline, each.company, each.label, correction_of(each.emoji.values(), meanings))
        for each in reactions.history(connection, desk.id, uncorrected_since)
        if each.company
    ]


def coverage(watchlist: Watchlist, events: Sequence[Story]) -> list[Coverage]:
    event_of = {telling.id: event for event in events for telling in event.tellings}
    found: dict[int, dict[Story, dict[int, StoryLabel]]] = defaultdict(lambda: defaultdict(dict))
    for each in watchlist.labels:
        if event := event_of.get(each.story_id):
            found[each.watch_id][event][each.story_id] = each

    covered = []
    for company in watchlist.companies:
        mentions = [_mention(watchlist, company, event, labels) for event, labels in found[company.id].items()]
        covered.append(Coverage(company, sorted(mentions, key=lambda mention: mention.story.dated_at, reverse=True)))
    return covered


def namesakes(covered: Sequence[Coverage], events: Sequence[Story]) -> frozenset[Story]:
    """Returns the events that have a watched name in another sense, and that concern no watched company."""
    set_aside = {mention.story for each in covered for mention in each.labelled(OFF_TOPIC)}
    for each in covered:
        if each.company.ignored:
            anywhere = replace(each.company, ignored=())
            named = (event for event in events if anywhere.named_in(event.headline))
            set_aside.update(event for event in named if not each.company.named_in(event.headline))
    return frozenset(set_aside - {mention.story for each in covered for mention in each.biggest_first()})


def _mention(watchlist: Watchlist, company: Company, event: Story, labels: Mapping[int, StoryLabel]) -> Mention:
    """Takes the members' correction, or else the label that most tellings have. The lead's wins a tie."""
    seen_at = min(each.seen_at for each in labels.values())
    naming = [telling for telling in event.tellings if telling.id in labels]
    trusted = [telling for telling in naming if not telling.from_members]
    clearest = event if event.id in labels else max(trusted, key=lambda telling: telling.significance, default=event)
    for telling in event.tellings:
        if correction := watchlist.corrections.get((company.name.casefold(), telling.headline)):
            return Mention(event, clearest, correction, seen_at, corrected=True)
    counts = Counter(labels[telling.id].label for telling in trusted or naming)
    label = max(counts, key=lambda label: (label != UNSURE, counts[label]))
    return Mention(event, clearest, label, seen_at, disputed=2 * counts[label] <= counts.total())
