"""Measures search and the recap on a real month: `python -m benchmarks.search [--tuning] [--speed] [--cache FOLDER]`.

A model wrote each query as someone might half remember a story that was drawn at random.
With `--speed`, the month is copied until the desk has 50,000 stories. DATABASE_URL may name an empty PostgreSQL.
"""

import asyncio
import csv
import os
import time
import tracemalloc
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.front_page import feed_of
from benchmarks.rig.replay import NoWeb, ReadingCache, midnight
from bot.runtime import before_loading
from bot.settings import Settings
from core.domain.links import clean_link, link_key
from core.domain.schedule import Schedule
from core.inference.serving import scorer_item
from core.search.ranking import Query, search
from core.sources.arrivals import Arrival
from core.sources.syndication.feeds import parse_feed
from core.store.desk import desks
from core.store.news import readings, sources, stories
from recipes.corpus import corpus_rows
from recipes.reader.data import LabelledStory, story_of
from tests.support.office import HERE, Office

QUERIES = Path(__file__).with_name("search_queries.csv")
LARGE_DESK = 50_000
TOP = 5
TIMED = 40  # queries


@asynccontextmanager
async def open_archive(month: list[LabelledStory], size: int, cache: Path | None) -> AsyncIterator[Office]:
    """Opens a desk that has just been brought so many stories, each under its own date, and has read them."""
    with TemporaryDirectory() as home:
        os.environ.update(NEWSDESK_HOME=home)
        office = Office(Settings(), site=None)
        office.now = midnight(30)
        await office.start(NoWeb())
        _fill(office, month, size, cache or Path(home))
        try:
            yield office
        finally:
            await office.newsroom.stop()
            office.db.close()


def _fill(office: Office, month: list[LabelledStory], size: int, cache: Path) -> None:
    db, models = office.db, office.newsroom.services.models
    desk = db.write_now(desks.create, HERE, "admin", Schedule(), office.now)
    models.warm_up()
    cached = ReadingCache(models, cache)
    feeds = defaultdict(list)
    for story in month:
        feeds[story.posted_at.date(), story.source].append(story)
    arrivals = [
        (source, Arrival(entry, entry.published_at))
        for (_, source), own in sorted(feeds.items())
        for entry in parse_feed(feed_of(source, own), "https://feed.invalid/", source).entries
    ]
    for source, arrival in arrivals[: size - len(arrivals)]:  # A copy has another link, a month earlier.
        entry = replace(arrival.entry, url=f"{arrival.entry.url}/again")
        arrivals.append((source, Arrival(entry, arrival.dated_at - timedelta(days=31))))
    batches = defaultdict(list)
    for source, arrival in arrivals:
        batches[arrival.dated_at.date(), source].append(arrival)
    with db.engine.begin() as connection:
        names = {source: sources.own_source(connection, desk.id, source, source, office.now) for _, source in feeds}
        for (_, source), batch in sorted(batches.items()):
            stories.add_shares(connection, names[source], batch, office.now)
    reader = models.reader_identity()
    while unread := db.read_now(readings.unread_among, reader, db.read_now(readings.next_unread, reader, 2000)):
        items = [scorer_item(story.headline, story.url.removesuffix("/again"), story.domain) for story in unread]
        found = cached.read(items, [story.summary for story in unread])
        db.write_now(readings.save, {story.id: reading for story, reading in zip(unread, found, strict=True)})
    cached.save()
    with db.engine.begin() as connection:
        if connection.dialect.name == "postgresql":  # A running server does this by itself within a minute.
            connection.exec_driver_sql("ANALYZE")


def queries_of(name: str, month: Iterable[LabelledStory]) -> list[tuple[str, LabelledStory]]:
    by_key = {story.key: story for story in month}
    with QUERIES.open(encoding="utf-8") as file:
        return [(row["query"], by_key[row["story"]]) for row in csv.DictReader(file) if row["set"] == name]


async def report_accuracy(office: Office, queries: list[tuple[str, LabelledStory]]) -> None:
    """Goes through the command, and counts a story as found if it or another telling of its event is linked."""
    models, desk = office.newsroom.services.models, await office.db.read(desks.find, HERE)
    first = found = itself = 0
    for text, story in queries:
        lines = (await office.reply(f"search {text}", f"member {text}")).message.lines[1 : TOP + 1]
        linked = [link_key(span.url) for line in lines for span in line if hasattr(span, "url")]
        key = link_key(clean_link(story.url) or story.url)
        hits = office.db.read_now(search, desk, Query.read(models, text), office.now, models.reader_identity())
        events = [{telling.link_key for telling in hit.event.tellings} for hit in hits]
        tellings = next((event for event in events if key in event), {key})
        first += bool(linked) and linked[0] in tellings
        found += not tellings.isdisjoint(linked)
        itself += key in linked
        if tellings.isdisjoint(linked):
            print(f"Missed: {text}")
    print(f"Of {len(queries)}: {found} in the top five ({itself} by that very link), {first} first.")


async def report_speed(office: Office, queries: list[tuple[str, LabelledStory]]) -> None:
    async def timed(line: str) -> tuple[float, float]:
        """Returns milliseconds of this process's processor time, and by the clock, which includes PostgreSQL's."""
        office.db.engine.dispose()  # A new connection has nothing cached.
        used, started = time.process_time(), time.perf_counter()
        await office.say(line, f"member {line}")
        return 1000 * (time.process_time() - used), 1000 * (time.perf_counter() - started)

    print(f"{office.row_counts()['stories']:,} stories on {office.db.engine.dialect.name}; processor and clock, ms")
    times = np.array([await timed(f"search {text}") for text, _ in queries[:TIMED]])
    print("search: first", times[0].round(), "median", np.median(times, 0).round(), "slowest", times.max(0).round())
    tracemalloc.start()
    await office.say(f"search {queries[0][0]}")
    print(f"search: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at its peak")
    tracemalloc.stop()
    for line in ("recap week", "recap month"):
        print(f"{line}:", np.round(await timed(line)))


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the queries that the weights were chosen on")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the reader's output")
    given = parser.parse_args()
    month = [story_of(row) for row in corpus_rows("days/stories")]
    queries = queries_of("tuning" if given.tuning or given.speed else "test", month)
    async with open_archive(month, LARGE_DESK + 500 if given.speed else len(month), given.cache) as office:
        await (report_speed if given.speed else report_accuracy)(office, queries)


if __name__ == "__main__":
    before_loading()
    asyncio.run(main())
