"""Replays November 2023 through a desk: `python -m benchmarks.month --digests [--days 16 17] [--cache FOLDER]`."""

import asyncio
from argparse import ArgumentParser
from collections import Counter
from datetime import timedelta
from functools import cache
from pathlib import Path

from benchmarks.rig.replay import open_desk, replay
from bot.runtime import before_loading
from core.domain.links import clean_link, link_key
from recipes.reader.data import HELD_OUT_DAYS, LabelledStory, day_stories, training_days
from tests.support.office import Office, cards

MONTH = (2, 29)
UNLABELLED_DAYS = (6, 9)


@cache
def labelled_stories() -> dict[str, LabelledStory]:
    """Returns, by link, the stories of the days whose events are labelled."""
    days = sorted({*training_days(), *HELD_OUT_DAYS} - set(UNLABELLED_DAYS), reverse=True)
    return {key_of(story.url): story for day in days for story in day_stories(day)}


def key_of(url: str) -> str:
    return link_key(clean_link(url) or url)


async def report_digests(office: Office, last_day: int) -> None:
    """Prints each digest, and counts the cards that repeat one of an earlier day."""
    earlier: dict[tuple[str, str], str] = {}
    counts = Counter[str]()
    async for posted in replay(office, last_day, timedelta(hours=1)):
        print("", *(sent.text for sent in posted), sep="\n", flush=True)
        today = {}
        for card in (sent.content for sent in cards(posted)):
            marks = [("link", key_of(card.url)), ("headline", card.headline.casefold())]
            story = labelled_stories().get(key_of(card.url))
            if story and story.event and not story.doubtful:
                marks.append(("event", story.event))
            counts.update(cards=1, labelled=story is not None)
            for mark in marks:
                if mark in earlier:
                    counts[mark[0]] += 1
                    print(f"REPEAT by {mark[0]}: {card.headline}\n  of {earlier[mark]}")
                today[mark] = f"{office.now:%d %b}: {card.headline}"
        counts.update(digests=1)
        earlier |= today
    print("\n{digests} digests had {cards} cards, {labelled} of them from labelled days.".format_map(counts))
    print("Repeats across days: {event} by event, {link} by link, {headline} by headline.".format_map(counts))


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--digests", action="store_true", help="print a new desk's digests, and count repeats")
    parser.add_argument("--days", nargs=2, type=int, default=MONTH, metavar=("FIRST", "LAST"))
    parser.add_argument("--cache", type=Path, help="a folder in which to keep the reader's output")
    given = parser.parse_args()
    first_day, last_day = given.days
    async with open_desk(first_day, given.cache) as office:
        await report_digests(office, last_day)


if __name__ == "__main__":
    before_loading()
    asyncio.run(main())
