"""Sums up a period: its biggest and best-liked events, each once at its latest turn, and each watched company."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import Connection

from core.digest.watchlist import Coverage
from core.domain.chat import Bold, Line, Message, Span
from core.domain.desk import Desk
from core.domain.english import listed, quoted
from core.domain.mutes import Mutes
from core.domain.period import Period
from core.domain.story import Story
from core.events.grouping import group_events
from core.events.turns import SAME_THREAD, centre_of, follows
from core.ranking.prior import Mix, prior_of
from core.search.lines import event_line, headline_of, length_of
from core.store.desk import steering
from core.store.news import archive
from core.store.news.archive import Record
from models.reader.labels import JUNK_KINDS

MOST_STORIES, MOST_LIKED_STORIES, MOST_TURNS = 600, 30, 80
A_REAL_TURN = 0.6  # A later event stands for its thread if it has this share of the biggest one's size.
A_LATER_TURN = timedelta(hours=6)
# The first of these that fits one message is used: so many biggest events, liked events and companies' stories.
LAYOUTS = ((7, 3, 25), (6, 3, 10), (5, 2, 5), (4, 2, 2), (4, 1, 0), (3, 1, 0), (2, 0, 0), (1, 0, 0))


@dataclass(frozen=True)
class Thread:
    """Holds the events of one running story."""

    turns: list[Story]  # the biggest first
    latest: Story

    @property
    def story_ids(self) -> set[int]:
        return {telling.id for turn in self.turns for telling in turn.tellings}


@dataclass(frozen=True)
class Recap:
    desk: Desk
    period: Period
    now: datetime
    threads: Sequence[Thread]  # the biggest first
    covered: Sequence[Coverage]
    record: Record


def load_recap(
    connection: Connection, desk: Desk, period: Period, now: datetime, reader: str, covered: Sequence[Coverage]
) -> Recap:
    weighty = {
        *archive.most_significant(connection, desk.id, period, MOST_STORIES),
        *archive.liked(connection, desk, period)[:MOST_LIKED_STORIES],
    }
    mutes = Mutes(steering.mutes_of(connection, desk.id))
    stories = archive.load(connection, desk, sorted(weighty), now, reader)
    events = group_events([story for story in stories if not mutes.hiding(story)])
    record = archive.record_of(connection, desk, [story.id for story in stories])
    return Recap(desk, period, now, _threads(events, record, now), covered, record)


def write_recap(recap: Recap, room: int) -> Message:
    """Writes as much as fits into `room` characters."""
    for layout in LAYOUTS:
        lines = _lines(recap, *layout)
        if length_of(lines) <= room:
            break
    return Message(lines)


def latest_telling(event: Story) -> Story:
    """An outcome is often grouped with the talks or the preview before it, and then it is the news to recall."""
    later = [each for each in event.merged if each.dated_at > event.dated_at + A_LATER_TURN and not each.from_members]
    bigger = [each for each in later if each.significance >= event.significance]
    return max(bigger, key=lambda each: each.significance, default=event)


def _threads(events: Sequence[Story], record: Record, now: datetime) -> list[Thread]:
    mix = Mix(events)
    priors = {event: prior_of(event, mix, now, usual_chance=None) for event in events}
    sizes = {event: prior.significance + prior.coverage + prior.kind for event, prior in priors.items()}
    by_size = sorted(events, key=sizes.__getitem__, reverse=True)
    # What only a member shared, or the desk voted down, or is an advertisement, has to be liked to be recalled.
    fit = [each for each in by_size if not each.from_members and each.kind not in JUNK_KINDS]
    biggest = [event for event in fit if record.votes_on(event).balance >= 0][:MOST_TURNS]
    turns = [event for event in by_size if event in biggest or record.votes_on(event).balance > 0]

    threads = []
    while turns:
        own = _thread_of(turns[0], turns[1:])
        real = [turn for turn in own if turn is own[0] or sizes[turn] >= A_REAL_TURN * sizes[own[0]]]
        threads.append(Thread(own, max(real, key=lambda turn: turn.dated_at)))
        turns = [turn for turn in turns if turn not in own]
    return threads


def _thread_of(first: Story, others: Sequence[Story]) -> list[Story]:
    """Follows a story from turn to turn. Each must stay close to the first, or one name would chain all its news."""
    near = [other for other in others if np.dot(centre_of(first), centre_of(other)) >= SAME_THREAD]
    turns = [first]
    for turn in turns:
        turns += [other for other in near if other not in turns and follows(turn, other)]
    return turns


def _lines(recap: Recap, most_biggest: int, most_liked: int, most_company_stories: int) -> list[Line]:
    def likes(thread: Thread) -> int:
        return sum(recap.record.votes_on(turn).balance for turn in thread.turns)

    biggest = [thread for thread in recap.threads if not thread.latest.from_members][:most_biggest]
    others = [thread for thread in recap.threads if thread not in biggest and likes(thread) > 0]
    liked = sorted(others, key=likes, reverse=True)[:most_liked]
    lines: list[Line] = [[Bold("Recap"), f", {recap.period}"]]
    lines += [_thread_line(recap, thread) for thread in biggest]
    if liked:
        lines += [[], [Bold("Best liked")], *(_thread_line(recap, thread) for thread in liked)]
    if len(lines) == 1:
        lines.append(["This desk has no stories from that time."])
    if recap.covered:
        told = {story_id for thread in (*biggest, *liked) for story_id in thread.story_ids}
        lines += [[], [Bold("Watchlist")], *_company_lines(recap.covered, told, most_company_stories)]
    return lines


def _thread_line(recap: Recap, thread: Thread) -> Line:
    latest = thread.latest
    notes = [f"after {quoted(turn.headline, 70)}" for turn in thread.turns if turn.dated_at < latest.dated_at][:1]
    return event_line(
        latest_telling(latest), latest, recap.record.votes_on(*thread.turns), recap.desk, recap.now, notes
    )


def _company_lines(covered: Sequence[Coverage], told: set[int], most_stories: int) -> list[Line]:
    """Gives each company its tally, and its biggest event unless the recap has that already."""
    lines: list[Line] = []
    for each in sorted(covered, key=lambda each: -len(each.biggest_first())):
        if not each.mentions:
            continue
        line: list[Span] = ["• ", Bold(each.company.name), f": {each.tally()}."]
        events = [mention.telling for mention in each.biggest_first()]
        event = next((one for one in events if not one.from_members and one.kind not in JUNK_KINDS), None)
        if event and event.id in told:
            line.append(" Its biggest is above.")
        elif event and len(lines) < most_stories:
            told.add(event.id)
            line += [" Biggest: ", headline_of(event), f" ({event.publisher})"]
        lines.append(line)
    if quiet := [each.company.name for each in covered if not each.mentions]:
        lines.append([f"Nothing on {listed(quiet, 10)}."])
    return lines
