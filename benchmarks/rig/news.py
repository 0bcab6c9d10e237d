"""Feeds on loopback that publish real headlines under invented links."""

import random
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from core.sources.types import Source
from recipes.corpus import corpus_rows
from tests.support.web import Reply, Request, Site, rss

SECRET = "feedkey0123456789"
LISTED = 50  # items in a feed


@cache
def real_headlines() -> list[str]:
    """Hacker News titles, each once, in a fixed random order."""
    titles = sorted({row["headline"] for row in corpus_rows("frontpage/hn/train")})
    random.Random(0).shuffle(titles)
    return titles


@dataclass(frozen=True)
class Feed:
    source: Source
    items: deque[tuple[str, str, datetime]]


class News:
    def __init__(self, site: Site, headlines: Sequence[str]) -> None:
        self.site, self.feeds = site, list[Feed]()
        self.faults: deque[Reply] = deque()  # for the next fetches
        self.published = 0
        self.headlines = headlines

    def open_feed(self) -> Feed:
        title, items = f"Wire {len(self.feeds)}", deque[tuple[str, str, datetime]](maxlen=LISTED)

        def serve(request: Request) -> Reply:
            if self.faults:
                return self.faults.popleft()
            listed = list(items)
            version = f'"{listed[0][1]}"' if listed else '""'
            if request.headers.get("If-None-Match") == version:
                return Reply(status=304)
            return Reply(rss(listed, title), headers={"ETag": version})

        address = f"{self.site.serve(f'/feeds/{len(self.feeds)}', serve)}?key={SECRET}"
        self.feeds.append(Feed(Source("feed", address, title), items))
        return self.feeds[-1]

    def next_story(self) -> tuple[str, str]:
        self.published += 1
        link = f"https://outlet{self.published % 499}.example/news/{self.published}"
        return self.headlines[self.published % len(self.headlines)], link

    def publish(self, feed: Feed, stories: int, now: datetime) -> None:
        feed.items.extendleft((*self.next_story(), now) for _ in range(stories))
