"""Writes desks and their past straight into the store, which is quicker than living through it."""

import random
from collections.abc import Sequence
from datetime import datetime, time, timedelta

from sqlalchemy import Connection, select

from benchmarks.rig.world import World
from core.digest.cards import story_card
from core.domain.chat import say
from core.domain.company import Company
from core.domain.desk import Desk
from core.domain.digest import Edition, EditionKind, Post
from core.domain.schedule import EditionSlot, Schedule
from core.inference.serving import Models
from core.sources.arrivals import Arrival
from core.sources.types import Entry, Poll
from core.store import schema
from core.store.desk import desks, steering, watchlist
from core.store.news import readings, sources, stories
from core.store.posts import digests
from models.frontpage.items import Item
from recipes.corpus import corpus_rows

SLOT = time(8)
APART = timedelta(seconds=7)  # between the starts of two desks
DAY = timedelta(days=1)
INTERESTS = ("machine learning", "databases", "space exploration", "startups and funding", "computer security")
COMPANIES = ("Apple", "Google", "Microsoft")


def open_desks(world: World, feeds: int, feeds_a_desk: int, since: datetime) -> list[Desk]:
    """One in each of the world's channels. Neighbours overlap in the feeds that they follow, and each is followed."""
    opened = [world.news.open_feed() for _ in range(feeds)]

    def write(connection: Connection) -> list[Desk]:
        made = [
            desks.create(connection, p, "U1" if p.platform == "slack" else "1", Schedule((SLOT,)), since - n * APART)
            for n, p in enumerate(world.places)
        ]
        for number, desk in enumerate(made):
            first = number * feeds // len(made)
            for feed in range(first, first + feeds_a_desk):
                sources.follow(connection, desk.id, opened[feed % feeds].source, Poll(), since)
        return made

    return world.db.write_now(write)


def write_stories(world: World, a_day: int, days: int, until: datetime) -> None:
    """Gives each source `a_day`, evenly spread. Each headline is read once, and its row copied under other links."""
    news, turns, chance = world.news, a_day * days, random.Random(0)
    headlines = news.headlines[: turns * len(news.feeds)]
    originals = world.db.write_now(_read_rows, Models(world.folder / "home"), headlines, until)

    def write(connection: Connection) -> None:
        for ago in range(turns, 0, -1):
            moment, rows, sightings = until - timedelta(days=(ago - 0.5) / a_day), [], []
            for source_id in chance.sample(range(1, len(news.feeds) + 1), len(news.feeds)):
                # Each source has its own run of headlines, so that no desk sees one twice.
                headline, (_, link) = headlines[(source_id * turns - ago) % len(headlines)], news.next_story()
                key = link.removeprefix("https://")
                own = {"id": news.published, "fingerprint": key.encode(), "stored_at": moment, "url": link}
                own |= {"link_key": key, "link_hash": stories.link_hash(key), "domain": key.partition("/")[0]}
                rows.append(originals[headline] | own)
                sightings.append({"story_id": news.published, "source_id": source_id})
            connection.execute(schema.stories.insert(), rows)
            common = {"account": "", "reshared_from": "", "dated_at": moment, "seen_at": moment}
            connection.execute(schema.shares.insert().values(common), sightings)
        connection.execute(schema.sources.update().values(fetched_at=until, last_story_at=until))

    world.db.write_now(write)


def write_digests(world: World, desk: Desk, days: int, until: datetime, voters: int = 3) -> None:
    """Eight stories on each earlier day, on each of which each voter has reacted with a chance of one in three."""
    chance = random.Random(desk.id)

    def write(connection: Connection) -> None:
        old = select(schema.shares.c.story_id).where(stories.of_desk(desk.id), ~stories.seen_from(until - DAY))
        ids = chance.sample(connection.scalars(old.order_by(schema.shares.c.id)).all(), 8 * days)
        picked = iter(stories.with_ids(connection, desk.id, ids)[::-1])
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


def steer(connection: Connection, desk: Desk, watching: bool, now: datetime) -> None:
    for interest in random.Random(desk.id).sample(INTERESTS, 2):
        steering.add_interest(connection, desk.id, interest)
    for name in COMPANIES if watching else ():
        watchlist.watch(connection, desk.id, Company(name))
    # Each digest has the mentions labelled that came before it.
    last_digest = desk.schedule.moment(now.date() - DAY, SLOT)
    connection.execute(schema.watches.update().filter_by(desk_id=desk.id).values(scanned_until=last_digest))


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


def _read_rows(connection: Connection, models: Models, headlines: Sequence[str], now: datetime) -> dict[str, dict]:
    """Returns the row that the product stores for each headline once it is read, and leaves none behind."""
    stories.add_shares(connection, 1, [Arrival(Entry(headline, "", ""), now) for headline in headlines], now)
    found = dict(connection.execute(select(*schema.stories.c["id", "headline"])).all())
    read = models.read([Item(headline) for headline in found.values()], [""] * len(found))
    readings.save(connection, dict(zip(found, read, strict=True)))
    rows = connection.execute(schema.stories.delete().returning(schema.stories))
    return {row.headline: row._asdict() for row in rows}
