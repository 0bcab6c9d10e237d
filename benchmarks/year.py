"""A year of three desks on a clock that skips: does memory or the database grow, and does any story come twice?

python -m benchmarks.year
"""

import asyncio
import gc
import os
import random
import sys
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from math import ceil
from tempfile import TemporaryDirectory

import psutil

from benchmarks.rig.news import real_headlines
from benchmarks.rig.world import table, table_row
from bot.runtime import after_loading, before_loading, release_memory
from core.digest import alerts
from core.domain.chat import Header, Place, StoryCard
from core.domain.emoji import number_emoji
from tests.support.office import Office, Sent, open_office

DAYS = 365
REPORTED = (15, 30, 60, 90, 120, 180, 240, 300, 365)
ALERTING = 0.5  # The bar is lowered to this, since few of these headlines are major news.
COLUMNS = (
    *("Day", "Memory, MB", "Python objects", "Database, MB", "Stories", "Messages", "Shown", "Reactions"),
    *("Digests", "Recaps", "Alerts", "Direct messages", "Repeats, of the stories listed again"),
)
FEEDS, STORIES_A_FEED = 4, 25
PLACES = [Place("fake", "team", f"desk{n}") for n in range(3)]
TYPED = (
    ("watch Google", "set alerts on", "set quiet off"),
    ("schedule 08:00 and 17:00", "set layout compact"),
    ("schedule recap monday 17:00", "follow AI"),
)
EDITIONS_A_DAY = 4
KINDS = {"Newsdesk, ": "digest", "Recap": "recap", "🚨": "alert"}  # by how a message starts
RETURNING = 3  # stories a day that were shown long ago, and that a feed lists again under today's date


async def live(office: Office, news: Sequence[str]) -> None:
    chance, headlines = random.Random(0), iter(enumerate(news))
    shown: Counter[tuple[Place, str]] = Counter()
    past: list[tuple[str, str]] = []
    posts: Counter[str] = Counter()
    returned = 0

    def publish() -> list[str]:
        nonlocal returned
        addresses = []
        for feed in range(FEEDS):
            fresh = [next(headlines) for _ in range(STORIES_A_FEED)]
            items = [(headline, f"https://outlet{n % 97}.example/{n}") for n, headline in fresh]
            if feed == 0 and len(long_ago := past[: -20 * 8 * len(PLACES)]) > RETURNING:
                items += chance.sample(long_ago, RETURNING)
                returned += RETURNING
            addresses.append(office.feed([(*item, office.now) for item in items], f"wire{feed}", keep=False))
        return addresses

    addresses = publish()
    for number, place in enumerate(PLACES):
        for address in (addresses[0], *addresses[1 + number :][:2]):
            await office.say(f"add {address}", place=place)
        for line in TYPED[number]:
            await office.say(line, place=place)

    print(table(COLUMNS, []))
    for day in range(1, DAYS + 1):
        for sent in [*await office.wait(hours=2 if day == 1 else 0), *await office.wait(hours=9)]:
            posts[_kind(sent)] += 1
            for card, emoji in _votable(sent):
                shown[sent.place, card.url] += 1
                past.append((card.headline, card.url))
                if chance.random() < 1 / 3:
                    await office.react(sent, chance.choice(emoji), member=f"member{chance.randrange(3)}")
            sent.content = None  # The channel's copy is none of the bot's memory.
        assert len(office.chat.told) <= 1, office.chat.told
        posts["direct"] += len(office.chat.told)
        office.chat.told.clear()
        await office.say(f"score {next(headlines)[1]}", place=chance.choice(PLACES))
        await office.newsroom.tidy()
        release_memory()  # The bot's scheduler does both of these.
        office.site.requests.clear()
        office.chat.seeded.clear()
        if day in REPORTED:
            owed = (f"{posts['digest']} of {day * EDITIONS_A_DAY}", f"{posts['recap']} of {ceil(day / 7)}")
            repeats = f"{shown.total() - len(shown)} of {returned}"
            print(table_row((day, *_sizes(office), *owed, posts["alert"], posts["direct"], repeats)), flush=True)
        office.now = office.now.replace(hour=8, minute=0, second=0) + timedelta(days=1)
        publish()


def _kind(sent: Sent) -> str:
    return next((kind for start, kind in KINDS.items() if sent.text.lstrip().startswith(start)), "other")


def _votable(sent: Sent) -> list[tuple[StoryCard, Sequence[str]]]:
    """Lists a message's stories, each with the emoji that a member picks from."""
    if isinstance(sent.content, Header) and sent.content.compact:
        return [(card, [number_emoji(card.position)]) for card in sent.content.stories]
    return [(sent.content, "👍👍👎")] if isinstance(sent.content, StoryCard) else []


def _sizes(office: Office) -> tuple[object, ...]:
    gc.collect()
    counts = office.row_counts()
    with office.db.engine.connect() as connection:
        pages, page_size = (connection.exec_driver_sql(f"PRAGMA {n}").scalar_one() for n in ("page_count", "page_size"))
    return (
        round(psutil.Process().memory_info().rss / 2**20),
        f"{sys.getallocatedblocks():,}",
        f"{pages * page_size / 2**20:.1f}",
        *(f"{counts[name]:,}" for name in ("stories", "outbox", "shown", "reactions")),
    )


def _years_headlines() -> list[str]:
    return real_headlines()[: (DAYS + 1) * (FEEDS * STORIES_A_FEED + 1)]


async def main() -> None:
    before_loading()
    with ProcessPoolExecutor(1) as apart:  # Reading the corpus here would leave gaps in the heap that hide growth.
        news = apart.submit(_years_headlines).result()
    alerts.GENERAL_BAR = ALERTING
    with TemporaryDirectory() as folder:
        os.environ["NEWSDESK_HOME"] = folder
        async with open_office() as office:
            office.newsroom.services.models.warm_up()
            after_loading()
            await live(office, news)


if __name__ == "__main__":
    asyncio.run(main())
