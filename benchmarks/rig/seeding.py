"""Writes desks and their past straight into the store, which is quicker than living through it."""

import random
from collections.abc import Mapping
from datetime import datetime, time, timedelta

from sqlalchemy import Connection

from benchmarks.rig.news import News
from benchmarks.rig.world import World
from core.digest.cards import story_card
from core.domain.chat import say
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.digest import Edition, EditionKind, Post
from core.domain.schedule import EditionSlot, Schedule
from core.domain.story import Reading
from core.inference.serving import Models
from core.sources.arrivals import Arrival
from core.sources.types import Entry, Poll
from core.store import desks, digests, schema, sources, steering, stories, watchlist
from core.store import readings as stored
from models.frontpage.items import Item
from recipes.corpus import corpus_rows

SLOT = time(8)
INTERESTS = ("machine learning", "databases", "space exploration", "startups and funding", "computer security")
COMPANIES = ("Apple", "Google", "Microsoft")


def open_desks(world: World, feeds: int, feeds_a_desk: int, since: datetime) -> list[Desk]:
    """One in each of the world's channels. Neighbours overlap in the feeds that they follow, and each is followed."""
    opened = [world.news.open_feed() for _ in range(feeds)]

    def write(connection: Connection) -> list[Desk]:
        made = [
            desks.create(connection, p, "U1" if p.platform == "slack" else "1", Schedule((SLOT,)), since)
            for p in world.places
        ]
        for number, desk in enumerate(made):
            first = number * feeds // len(made)
            for feed in range(first, first + feeds_a_desk):
                sources.follow(connection, desk.id, opened[feed % feeds].source, Poll(), since)
        return made

    return world.db.write_now(write)


def write_stories(world: World, a_day: int, days: int, until: datetime) -> None:
    """`a_day` for each source, already read by the models."""
    models, news = Models(world.folder / "home"), world.news
    readings: dict[str, Reading] = {}
    for hours in range(24 * days - 12, -1, -12):
        moment = until - timedelta(hours=hours)
        batches = {
            source: [_arrival(news, moment) for _ in range(a_day // 2)] for source in range(1, len(news.feeds) + 1)
        }
        unread = list({a.entry.headline for batch in batches.values() for a in batch} - readings.keys())
        readings |= (
            dict(zip(unread, models.read([Item(headline) for headline in unread]), strict=True)) if unread else {}
        )
        world.db.write_now(_add_read_stories, batches, readings, moment)


def write_digests(world: World, desk: Desk, days: int, until: datetime, voters: int = 3) -> None:
    """Eight stories on each earlier day, on each of which each voter has reacted with a chance of one in three."""
    chance = random.Random(desk.id)
    old = world.db.read_now(stories.seen_since, desk.id, until - timedelta(days=365), 10**6)
    old = [each for each in old if each.dated_at < until - timedelta(days=1)]
    picked = iter(chance.sample(old, 8 * days))

    def write(connection: Connection) -> None:
        for ago in range(days, 0, -1):
            moment = desk.schedule.moment(until.date() - timedelta(days=ago), SLOT)
            chosen = [next(picked) for _ in range(8)]
            posts = [Post(story_card(story, n, "new"), story, 0.0, "ranked") for n, story in enumerate(chosen, 1)]
            key, posts = EditionSlot(moment.date(), 1).key, [Post(say("Newsdesk")), *posts]
            edition = Edition(EditionKind.SCHEDULED, key, moment.date(), moment, posts, len(posts) - 1)
            digests.record(connection, desk, edition, digests.latest_id(connection, desk.id))
            rows = schema.outbox.update().filter_by(desk_id=desk.id, state="waiting")
            sent = rows.values(state="sent", sent_at=moment, message_id=schema.outbox.c.id.cast(schema.Text))
            votes = [
                {
                    "outbox_id": row.id,
                    "voter": f"{desk.id} {n}",
                    "emoji": chance.choice("👍👍👎"),
                    "present": True,
                    "at": moment,
                }
                for row in connection.execute(sent.returning(*schema.outbox.c["id", "story_id"])).all()
                for n in range(voters)
                if row.story_id and chance.random() < 1 / 3
            ]
            if votes:
                connection.execute(schema.reactions.insert(), votes)

    world.db.write_now(write)


def steer(connection: Connection, desk: Desk, watching: bool) -> None:
    for interest in random.Random(desk.id).sample(INTERESTS, 2):
        steering.add_interest(connection, desk.id, interest)
    for name in COMPANIES if watching else ():
        watchlist.watch(connection, desk.id, Company(name))


def write_submissions(connection: Connection, most: int, until: datetime) -> None:
    """Settled Hacker News submissions, as if seen over the last weeks, for the scorer's retraining to work on."""
    rows = corpus_rows("frontpage/hn/valid")[-most:]
    connection.execute(
        schema.hn_submissions.insert(),
        [
            {"item_id": row["id"], "posted_at": until - timedelta(days=1, minutes=2 * ago), "settled": True}
            | {
                "headline": row["headline"],
                "url": row["url"],
                "sharer": row["sharer"],
                "frontpage": row["frontpage"] == "1",
            }
            for ago, row in enumerate(reversed(rows))
        ],
    )


def _arrival(news: News, moment: datetime) -> Arrival:
    headline, link = news.next_story()
    return Arrival(Entry(headline, link, link.split("/")[2]), moment)


def _add_read_stories(
    connection: Connection, batches: Mapping[int, list[Arrival]], readings: Mapping[str, Reading], moment: datetime
) -> None:
    for source_id, batch in batches.items():
        stories.add_shares(connection, source_id, batch, moment)
    reader = next(iter(readings.values())).encoder
    while unread := stored.unread_among(connection, reader, stored.next_unread(connection, reader, 5000)):
        stored.save(connection, {story.id: readings[story.headline] for story in unread})
    connection.execute(schema.sources.update().values(fetched_at=moment, last_story_at=moment))
