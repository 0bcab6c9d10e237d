"""A year of three desks on a clock that skips: does memory or the database grow, and does any story come twice?

python -m benchmarks.year
"""

import asyncio
import gc
import os
import random
from collections import Counter
from datetime import timedelta
from tempfile import TemporaryDirectory

import psutil

from benchmarks.rig.news import real_headlines
from benchmarks.rig.world import table, table_row
from bot.runtime import before_loading
from core.domain.chat import Place
from tests.support.office import Office, cards, open_office

DAYS = 365
REPORTED = (15, 30, 90, 120, 180, 270, 365)
FEEDS, STORIES_A_FEED = 4, 25
PLACES = [Place("fake", "team", f"desk{n}") for n in range(3)]
RETURNING = 3  # stories a day that were shown long ago, and that a feed lists again under today's date


async def live(office: Office) -> None:
    chance, headlines = random.Random(0), iter(enumerate(real_headlines()))
    shown: Counter[tuple[Place, str]] = Counter()
    past: list[tuple[str, str]] = []
    digests = returned = 0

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
    await office.say("watch Google", place=PLACES[0])

    print(table(("Day", "Memory, MB", "Database, MB", "Stories", "Messages", "Shown", "Reactions"), []))
    for day in range(1, DAYS + 1):
        posted = await office.wait(hours=2 if day == 1 else 0)
        digests += len({sent.place for sent in posted})
        for sent in cards(posted):
            shown[sent.place, sent.content.url] += 1
            past.append((sent.content.headline, sent.content.url))
            if chance.random() < 1 / 3:
                await office.react(sent, chance.choice("👍👍👎"), member=f"member{chance.randrange(3)}")
        await office.say(f"score {next(headlines)[1]}", place=chance.choice(PLACES))
        await office.newsroom.tidy()
        office.site.requests.clear()
        if day in REPORTED:
            print(table_row((day, *_sizes(office))), flush=True)
        office.now += timedelta(days=1)
        publish()

    print(f"\n{digests:,} of {DAYS * len(PLACES):,} digests, with {shown.total():,} stories.")
    print(f"Repeats: {shown.total() - len(shown)}, though feeds listed {returned:,} long-shown stories again.")


def _sizes(office: Office) -> tuple[object, ...]:
    gc.collect()
    counts = office.row_counts()
    with office.db.engine.connect() as connection:
        pages, page_size = (connection.exec_driver_sql(f"PRAGMA {n}").scalar_one() for n in ("page_count", "page_size"))
    return (
        round(psutil.Process().memory_info().rss / 2**20),
        f"{pages * page_size / 2**20:.1f}",
        *(f"{counts[name]:,}" for name in ("stories", "outbox", "shown", "reactions")),
    )


async def main() -> None:
    before_loading()
    with TemporaryDirectory() as folder:
        os.environ["NEWSDESK_HOME"] = folder
        async with open_office() as office:
            await live(office)


if __name__ == "__main__":
    asyncio.run(main())
