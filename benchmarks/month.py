"""Replays November 2023 through one desk, and scores its digests or its alerts.

python -m benchmarks.month --digests | --alerts [--tuning] [--days 16 20] [--cache FOLDER]
"""

import asyncio
import csv
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.rig.replay import open_desk, replay
from bot.runtime import before_loading
from core.domain.chat import ALERT_POSITION, StoryCard
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.links import clean_link, link_key
from core.jobs.alerting import is_listening
from core.store.desk import desks, watchlist
from core.store.posts import shown
from recipes.reader.data import (
    HELD_OUT_DAYS,
    TEST_DAYS,
    TUNING_DAYS,
    LabelledStory,
    day_stories,
    month_stories,
    training_days,
)
from tests.support.office import HERE, Office, cards

MONTH = (2, 29)
UNLABELLED_DAYS = (6, 9)
LISTED_DAYS = (6, 7, 8, 9)
GRADE_2, GRADE_3 = 4, 7  # the lowest level of each
COMPANIES = "Apple, Microsoft, Alphabet/Google, Amazon, Meta/Facebook, Nvidia, Tesla, OpenAI, Disney, General Motors/GM"
INTERESTS = (
    "mergers and acquisitions, central banks and interest rates, inflation and the economy, company earnings, banks, "
    "financial regulation, bankruptcies, stock and bond markets, chief executives"
)


@dataclass(frozen=True)
class SentAlert:
    at: datetime
    lead: str  # the key of its link
    links: frozenset[str]  # those of all its tellings


@dataclass(frozen=True)
class GradedEvent:
    """Holds the stories that the labels put into one event, the earliest first."""

    tellings: Sequence[LabelledStory]

    @property
    def level(self) -> float:
        return max(story.level for story in self.tellings)

    @property
    def links(self) -> set[str]:
        return {key_of(story.url) for story in self.tellings}

    def concerns(self, companies: Sequence[Company]) -> bool:
        """Tells whether at least half of its headlines name one of the companies."""
        named = (sum(bool(each.named_in(story.headline)) for story in self.tellings) for each in companies)
        return 2 * max(named) >= len(self.tellings)


@cache
def labelled_stories() -> dict[str, LabelledStory]:
    """Returns, by link, the stories of the days whose events are labelled."""
    days = sorted({*training_days(), *HELD_OUT_DAYS} - set(UNLABELLED_DAYS), reverse=True)
    return {key_of(story.url): story for day in days for story in day_stories(day)}


def key_of(url: str) -> str:
    return link_key(clean_link(url) or url)


class Repeats:
    """Counts the cards that repeat one of an earlier digest or alert."""

    def __init__(self) -> None:
        self._earlier: dict[tuple[str, str], str] = {}
        self._counts = Counter[str]()

    def note(self, posted: Sequence[StoryCard], now: datetime) -> None:
        marked = {}
        for card in posted:
            marks = [("link", key_of(card.url)), ("headline", card.headline.casefold())]
            story = labelled_stories().get(key_of(card.url))
            if story and story.event and not story.doubtful:
                marks.append(("event", story.event))
            self._counts.update(cards=1, labelled=story is not None)
            for mark in marks:
                if mark in self._earlier:
                    self._counts[mark[0]] += 1
                    print(f"REPEAT by {mark[0]}: {card.headline}\n  of {self._earlier[mark]}")
                marked[mark] = f"{now:%d %b}: {card.headline}"
        self._earlier |= marked

    def __str__(self) -> str:
        return (
            "Of {cards} cards, {labelled} are from days with labelled events. "
            "Repeats: {event} by event, {link} by link, {headline} by headline."
        ).format_map(self._counts)


async def print_month(office: Office, desk: Desk, last_day: int) -> list[SentAlert]:
    """Prints all that the desk posts, and returns its alerts."""
    repeats, sent = Repeats(), []
    async for posted in replay(office, last_day):
        print(f"\n{office.now:%d %b %H:%M} UTC", *(each.text for each in posted), sep="\n", flush=True)
        shown_now = [each.content for each in cards(posted)]
        repeats.note(shown_now, office.now)
        for card in (card for card in shown_now if card.position == ALERT_POSITION):
            event = (await office.db.read(shown.with_link, desk.id, key_of(card.url))).event
            sent.append(SentAlert(office.now, event.link_key, frozenset(told.link_key for told in event.tellings)))
    print(f"\n{repeats}")
    return sent


async def report_alerts(office: Office, last_day: int, scored_days: Sequence[int]) -> None:
    for command in (f"watch {COMPANIES}", f"like {INTERESTS}", "set alerts on"):
        await office.say(command)
    desk = await office.db.read(desks.find, HERE)
    with patch("core.jobs.alerting.MOST_ALERTS_A_DAY", 1000), patch("core.digest.alerts.MOST_ALERTS_A_DAY", 1000):
        sent = await print_month(office, desk, last_day)
    daily = Counter(desk.schedule.local(alert.at).date() for alert in sent)
    print(f"\n{len(sent)} alerts before the cap, on {len(daily)} days: {sorted(daily.values())}\n")
    score_alerts(sent, graded_events(scored_days), desk, await office.db.read(watchlist.watched, desk.id))


def graded_events(days: Sequence[int]) -> list[GradedEvent]:
    by_event = defaultdict(list)
    for story in (story for day in days for story in graded_day(day)):
        by_event[story.event or key_of(story.url)].append(story)
    return [GradedEvent(tellings) for tellings in by_event.values()]


def graded_day(day: int) -> list[LabelledStory]:
    """For the days that the reader's labels lack, a file lists the events that would make a right alert."""
    if day not in LISTED_DAYS:
        return day_stories(day)
    with Path(__file__).with_name("month_events.csv").open(encoding="utf-8") as file:
        labels = {
            key: {"level": int(row["level"]), "event": f"listed {number}"}
            for number, row in enumerate(csv.DictReader(file))
            for key in row["stories"].split()
        }
    stories = sorted(month_stories()[day], key=lambda story: story.posted_at)
    return [replace(story, **labels.get(story.key, {"level": 0})) for story in stories]


def score_alerts(
    sent: Sequence[SentAlert], events: Sequence[GradedEvent], desk: Desk, companies: Sequence[Company]
) -> None:
    """Judges an alert by the event of the story that it links to. An event is alerted if any telling was in one."""
    event_of = {link: event for event in events for link in event.links}
    scored = [(alert, event_of[alert.lead]) for alert in sent if alert.lead in event_of]
    right, delays, seen = 0, [], []
    for alert, event in scored:
        is_right = event.level >= (GRADE_2 if event.concerns(companies) else GRADE_3)
        right += is_right
        if event not in seen:
            delays.append((alert.at - event.tellings[0].posted_at) / timedelta(minutes=1))
        verdict = "REPEAT" if event in seen else "right" if is_right else "WRONG"
        print(
            f"{verdict:6} level {event.level}, {alert.at - event.tellings[0].posted_at}: {event.tellings[0].headline}"
        )
        seen.append(event)

    alerted = {link for alert in sent for link in alert.links}
    major = [event for event in events if event.level >= GRADE_3 and event.concerns(companies)]
    owed = [event for event in major if is_listening(desk, event.tellings[0].posted_at)]
    missed = [event for event in owed if alerted.isdisjoint(event.links)]
    for event in missed:
        print(f"MISSED level {event.level}, {event.tellings[0].posted_at:%d %b %H:%M}: {event.tellings[0].headline}")

    print(f"\nGrade 3, or grade 2 on a watched company: {right} of {len(scored)} alerts, {right / len(scored):.0%}.")
    print(f"Watched companies' grade 3 events alerted: {len(owed) - len(missed)} of {len(owed)}.")
    print(f"Median delay from the first telling: {median(delays):.0f} minutes.")
    print(f"Second alerts for one event: {len(scored) - len(delays)}.")


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--digests", action="store_true", help="print a new desk's digests, and count repeats")
    mode.add_argument("--alerts", action="store_true", help="print a finance desk's posts, and score its alerts")
    parser.add_argument("--tuning", action="store_true", help="score the tuning days in place of the test days")
    parser.add_argument("--days", nargs=2, type=int, default=MONTH, metavar=("FIRST", "LAST"))
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the reader's output")
    given = parser.parse_args()
    first_day, last_day = given.days
    async with open_desk(first_day, given.cache) as office:
        if given.digests:
            await print_month(office, await office.db.read(desks.find, HERE), last_day)
        else:
            await report_alerts(office, last_day, TUNING_DAYS if given.tuning else sorted(TEST_DAYS + LISTED_DAYS))


if __name__ == "__main__":
    before_loading()
    asyncio.run(main())
