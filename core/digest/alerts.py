"""Decides which events are worth an alert, and writes it. Nothing here reads the store or the clock."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from core.digest.cards import named_link, story_card
from core.digest.repeats import not_yet_shown
from core.digest.snapshot import Snapshot
from core.digest.watchlist import Coverage
from core.digest.watchlist_section import label_texts, labels_of
from core.domain.alerts import MOST_ALERTS_A_DAY, AlertMode, quiet_from
from core.domain.chat import ALERT_POSITION, Line
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.digest import Edition, EditionKind, Post
from core.domain.emoji import VOTE_MEANINGS, first_emoji
from core.domain.english import listed
from core.domain.story import Story
from core.events.grouping import as_event
from core.events.publishers import Feeds
from core.ranking.scores import Taste, own_scores
from core.store.posts.shown import ShownEvent
from models.reader.labels import MAJOR_NEWS
from models.sentiment.labels import OFF_TOPIC

# These are the least significance that an event needs.
WATCHED_BAR = 0.50
GENERAL_BAR = 0.70

FITS = 0.05  # This is the least score by the desk's own taste. Unrelated news scores about 0.
VOTES_FOR_A_TASTE = 8
NEW_FOR = timedelta(hours=3)  # An event that was big news before then is old news, whoever tells it now.
LIFE = timedelta(hours=1)  # An alert that could not be posted by then is left to the digest.


@dataclass(frozen=True)
class Alert:
    event: Story
    labels: dict[str, str]  # by each watched company that it concerns


def could_alert(desk: Desk, headline: str, significance: float, allowances: Mapping[Company, float]) -> bool:
    """Tells whether a story is worth grouping and judging."""
    return _is_major_and_wanted(desk, significance) or any(
        significance + extra >= WATCHED_BAR and company.named_in(headline) for company, extra in allowances.items()
    )


def with_allowances(story: Story, allowances: Mapping[Company, float]) -> Story:
    """Lifts a lesser-known company's news, but keeps it below the general bar, for it may be a namesake's."""
    extra = max((extra for company, extra in allowances.items() if company.named_in(story.headline)), default=0)
    return replace(
        story,
        significance=max(story.significance, min(story.significance + extra, MAJOR_NEWS)),
        merged=tuple(with_allowances(telling, allowances) for telling in story.merged),
    )


def new_events(
    events: Sequence[Story], shown: Sequence[ShownEvent], companies: Sequence[Company], now: datetime
) -> list[Story]:
    """Keeps the events that have just broken. Of an older one, a watched company's entry into it is still news."""
    shown_ids = {telling.id for each in shown for telling in each.event.tellings}
    alerted_ids = {telling.id for each in shown if _is_alert(each) for telling in each.event.tellings}

    def is_old(telling: Story) -> bool:
        # A small preview, such as one of the day's figures, does not make the news itself old.
        return telling.id in shown_ids or (now - telling.dated_at > NEW_FOR and telling.significance >= WATCHED_BAR)

    new = []
    for event in events:
        if any(telling.id in alerted_ids for telling in event.tellings):
            continue
        naming = [telling for telling in event.tellings if any(each.named_in(telling.headline) for each in companies)]
        if not any(map(is_old, event.tellings)):
            new.append(event)
        elif naming and not any(map(is_old, naming)):
            new.append(as_event([replace(telling, merged=()) for telling in naming], Feeds(event.tellings)))
    return not_yet_shown(new, [each.event for each in shown])


def choose_alert(
    desk: Desk,
    events: Sequence[Story],
    covered: Sequence[Coverage],
    taste: Callable[[], Taste],
    sent_today: int,
) -> Alert | None:
    """Picks the biggest of these unseen events that is worth an alert. The taste is fitted only if it decides."""
    is_last = sent_today == MOST_ALERTS_A_DAY - 1
    for event in sorted(events, key=lambda event: -event.significance):
        # Lesser news must not use up the day's alerts, and a running story's commentary reads like a new turn.
        bar = MAJOR_NEWS if is_last or event.update_of else WATCHED_BAR
        if event.significance < bar or event.kind != "news":
            continue
        concerned = [each for each in covered if _is_big_for(event, each.company)]
        labels = {company: label for company, label in labels_of(event, concerned).items() if label != OFF_TOPIC}
        if labels or (_is_major_and_wanted(desk, event.significance) and _fits(taste(), event)):
            return Alert(event, labels)
    return None


def alert_edition(desk: Desk, alert: Alert, now: datetime) -> Edition:
    meanings = desk.preferences.meanings
    reason = f"alert: news on {listed(list(alert.labels))}" if alert.labels else "alert: major news for this desk"
    post = Post(
        story_card(
            alert.event,
            ALERT_POSITION,
            reason,
            label_texts(alert.labels, meanings),
            now,
            summaries=desk.preferences.summaries,
        ),
        alert.event,
        slot="alert",
        company=next(iter(alert.labels), None),
        label=next(iter(alert.labels.values()), None),
        emoji=first_emoji(VOTE_MEANINGS, meanings),
    )
    quiet = quiet_from(desk.preferences.quiet_hours, desk.schedule, now)
    expires_at = min(now + LIFE, quiet) if quiet else now + LIFE
    return Edition(EditionKind.ALERT, None, desk.schedule.local(now).date(), now, [post], expires_at=expires_at)


def recent_alerts(snapshot: Snapshot) -> list[ShownEvent]:
    since = snapshot.window.track.last_edition_at or snapshot.desk.created_at
    return [each for each in snapshot.shown if _is_alert(each) and each.at > since]


def alert_lines(snapshot: Snapshot) -> list[Line]:
    """Gives each alert since the last digest one line."""
    local = snapshot.desk.schedule.local
    return [[f"🚨 Alerted {local(each.at):%a %H:%M}: ", *named_link(each.event)] for each in recent_alerts(snapshot)]


def _is_alert(shown: ShownEvent) -> bool:
    return shown.card is not None and shown.card.position == ALERT_POSITION


def _is_big_for(event: Story, company: Company) -> bool:
    """A passing mention in some commentary does not make another's news the company's."""
    return any(each.significance >= WATCHED_BAR and company.named_in(each.headline) for each in event.tellings)


def _is_major_and_wanted(desk: Desk, significance: float) -> bool:
    return desk.preferences.alerts == AlertMode.ON and significance >= GENERAL_BAR


def _fits(taste: Taste, event: Story) -> bool:
    """Until a desk has interests or some votes, its choice of sources speaks for it."""
    has_interests = len(taste.judged) > taste.voted_stories
    if not has_interests and taste.voted_stories < VOTES_FOR_A_TASTE:
        return True
    return bool(own_scores(taste, [event])[0] >= FITS)
